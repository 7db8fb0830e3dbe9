#pragma once

#include <array>
#include <cstdint>

// Where CPython keeps things on 64-bit machines, in bytes from the start of each structure. A minor version
// keeps its layout. Builds without the global lock have others.
namespace rankfit::collectors::python {

struct Layout {
  static constexpr std::uint8_t none = 255;

  int minor_version;
  struct {
    std::uint8_t c_frame;  // of the innermost loop, on the machine's stack
    std::uint8_t frame;    // in the thread, or else in its C frame
    bool is_in_c_frame;
  } thread;
  struct {
    std::uint8_t caller;
    std::uint8_t code;
    std::uint8_t instruction;  // an address; in 3.10, a number
    std::uint8_t owner;
  } frame;
  struct {
    std::uint8_t name;
    std::uint8_t file;
    std::uint8_t first_line;
    std::uint8_t lines;
    std::uint8_t instructions;
  } code;
  struct {
    std::uint8_t ascii;
    std::uint8_t others;
  } letters;
};

inline constexpr std::array layouts{
    Layout{10, {48, 24, false}, {24, 32, 96, Layout::none}, {112, 104, 40, 120, Layout::none}, {48, 72}},
    Layout{11, {56, 8, true}, {48, 32, 56, 69}, {128, 112, 72, 136, 184}, {48, 72}},
    Layout{12, {56, 0, true}, {8, 0, 56, 70}, {128, 112, 68, 136, 192}, {40, 56}},
    Layout{13, {Layout::none, 72, false}, {8, 0, 56, 70}, {128, 112, 68, 136, 200}, {40, 56}},
    Layout{14, {Layout::none, 72, false}, {8, 0, 56, 74}, {128, 112, 68, 136, 208}, {40, 56}},
    Layout{15, {Layout::none, 72, false}, {8, 0, 56, 74}, {128, 112, 68, 136, 208}, {40, 56}}};

// The same in all of them.
inline constexpr std::uint8_t next_thread_at = 8;
inline constexpr std::uint8_t type_at = 8;
inline constexpr std::uint8_t size_at = 16;
inline constexpr std::uint8_t bytes_at = 32;
inline constexpr std::uint8_t text_state_at = 32;
/// A frame with this owner, or a higher one, lies on the machine's stack and runs no code.
inline constexpr std::uint8_t owned_by_interpreter = 3;

}  // namespace rankfit::collectors::python
