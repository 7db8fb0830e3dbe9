#pragma once

#include <ucontext.h>

#include <array>
#include <cstdint>
#include <span>

#include "profiler/collectors/common/modules.hpp"

// libunwind is given our own ways to find modules and read memory. With its usual ones, a signal handler
// could deadlock in the loader, or crash on a bad frame.
namespace rankfit::collectors {

/// A module's number and an offset in its file, or a name, in one word.
class Frame {
 public:
  Frame() = default;
  explicit Frame(std::uint64_t word) : word_(word) {}
  Frame(const Module& module, Address address)
      : word_(std::uint64_t{module.number} << offset_bits | (address - module.bias)) {}

  /// The text must last as long as the process.
  static Frame named(const char* name) { return Frame(name_flag | reinterpret_cast<Address>(name)); }

  bool is_in(const Module& module) const { return word_ >> offset_bits == module.number; }
  std::uint64_t word() const { return word_; }

  /// `MODULE,OFFSET` or `"NAME"`.
  void write(runtime::PartFile& out) const;

 private:
  static constexpr int offset_bits = 48;
  static constexpr std::uint64_t name_flag = std::uint64_t{1} << 63;

  std::uint64_t word_;
};

/// Innermost first, without our own frames. The offset of a caller is within its call instruction.
struct Stack {
  std::span<const Frame> frames() const { return {room.data(), size}; }

  std::array<Frame, 256> room;
  std::size_t size = 0;
};

/// The call that a thread is in, if its frames are of no use: all below it is replaced by its name.
struct OpenCall {
  const char* name = nullptr;
  bool is_mpi = false;
};

/// Where a stack keeps its return addresses, innermost first.
struct ReturnSlots {
  std::array<Address, 256> room;
  std::size_t size = 0;
  bool has_all = true;
  std::optional<std::uint32_t> frames_under_python{};  // the slots then end at the interpreter's loop
};

/// Loads libunwind. Without it, a stack has only its innermost frame.
bool load_unwinder();

/// Gives the calling thread a cache of its own, unless its number has one already.
void prepare_unwinding(std::uint32_t thread);

Address instruction_in(const ucontext_t& context);

/// These may be called by a signal handler, unless it has interrupted one of them. They change errno.
void unwind(const ucontext_t& context, OpenCall call, Stack& stack, ReturnSlots* slots = nullptr);

/// For a thread that waits in the kernel, which tells only these two registers.
void unwind_blocked(Address stack_pointer, Address instruction, OpenCall call, Stack& stack);

}  // namespace rankfit::collectors
