#include "profiler/collectors/common/python_frames.hpp"

#include <dlfcn.h>

#include <charconv>
#include <cstdio>

#include "profiler/collectors/common/python_layout.hpp"
#include "profiler/collectors/common/text_table.hpp"
#include "profiler/parts/parts.hpp"

namespace rankfit::collectors::python {
namespace {

constexpr std::size_t most_frames = 4096;

const Layout* layout = nullptr;
const Module* interpreter_module = nullptr;
Address code_type = 0;
/// Each only reads a field.
Address (*main_interpreter)() = nullptr;
Address (*first_thread)(Address interpreter) = nullptr;
std::array<char, 48> version{};

constinit TextTable<1 << 15, 4 << 20> frame_names;
/// By the code and the instruction.
constinit SharedTable<std::atomic<const char*>, 1 << 17> known_frames;

Address word_at(Address address, SafeMemory& memory) { return memory.read<Address>(address).value_or(0); }

bool is_entry_frame(Address frame, SafeMemory& memory) {
  return layout->frame.owner != Layout::none &&
         memory.read<std::uint8_t>(frame + layout->frame.owner).value_or(0) >= owned_by_interpreter;
}

Activation activation_of(Address thread, SafeMemory& memory) {
  const Address c_frame =
      layout->thread.c_frame != Layout::none ? word_at(thread + layout->thread.c_frame, memory) : 0;
  Activation found{c_frame,
                   word_at((layout->thread.is_in_c_frame ? c_frame : thread) + layout->thread.frame, memory)};
  Address frame = found.frame;
  for (std::size_t i = 0; found.anchor == 0 && frame != 0 && i < most_frames; ++i) {
    if (is_entry_frame(frame, memory)) found.anchor = frame;
    frame = word_at(frame + layout->frame.caller, memory);
  }
  return found;
}

/// The bytes of a code object's table of lines, in order.
class LineTable {
 public:
  LineTable(Address object, SafeMemory& memory)
      : memory_(memory),
        at_(object + bytes_at),
        end_(at_ + std::min<Address>(word_at(object + size_at, memory), 1 << 20)) {}

  /// An instruction without a line of its own gets that of the one before.
  int lines_before(std::int64_t instruction) {
    return layout->minor_version == 10 ? by_pairs(instruction) : by_locations(instruction);
  }

 private:
  std::uint8_t next() { return memory_.read<std::uint8_t>(at_++).value_or(0); }

  int by_pairs(std::int64_t instruction) {
    constexpr int no_line = -128;
    int lines = 0;
    for (std::int64_t end = 0; at_ < end_ && end <= 2 * instruction;) {
      end += next();
      const int byte = next();
      if (const int step = byte < 128 ? byte : byte - 256; step != no_line) lines += step;
    }
    return lines;
  }

  /// An entry starts with a byte whose top bit is set, and which has its form and its number of instructions.
  int by_locations(std::int64_t instruction) {
    int lines = 0;
    for (std::int64_t end = 0; at_ < end_ && end <= instruction;) {
      const std::uint8_t start = next();
      if (start < 128) continue;
      end += start % 8 + 1;
      const int form = start / 8 % 16;
      if (form == 11 || form == 12) lines += form - 10;
      if (form == 13 || form == 14) lines += signed_number();
    }
    return lines;
  }

  int signed_number() {
    int number = 0;
    for (int shift = 0, byte = 64; (byte & 64) != 0 && shift < 24; shift += 6)
      number |= ((byte = next()) & 63) << shift;
    return number % 2 != 0 ? -(number / 2) : number / 2;
  }

  SafeMemory& memory_;
  Address at_;
  Address end_;
};

/// As UTF-8, as far as it fits. Returns the end.
char* copy_text(Address text, char* to, const char* end, SafeMemory& memory) {
  const std::uint8_t state = memory.read<std::uint8_t>(text + text_state_at).value_or(0);
  const Address width = state / 4 % 8;
  const bool is_compact = (state & 32) != 0;
  const Address letters = text + ((state & 64) != 0 ? layout->letters.ascii : layout->letters.others);
  const Address size = is_compact ? word_at(text + size_at, memory) : 0;
  for (Address i = 0; i < size && to + 4 <= end; ++i) {
    const Address at = letters + i * width;
    const std::uint32_t letter = width == 1   ? memory.read<std::uint8_t>(at).value_or('?')
                                 : width == 2 ? memory.read<std::uint16_t>(at).value_or('?')
                                              : memory.read<std::uint32_t>(at).value_or('?');
    const int more = letter < 0x80 ? 0 : letter < 0x800 ? 1 : letter < 0x10000 ? 2 : 3;
    *to++ = static_cast<char>(more == 0 ? letter : 0xff80U >> more | letter >> 6 * more);
    for (int left = more; left-- > 0;) *to++ = static_cast<char>(0x80 | (letter >> 6 * left & 63));
  }
  return to;
}

struct Code {
  Address name;
  Address file;
  Address lines;
  int first_line;
};

[[gnu::noinline]] const char* describe(const Code& code, std::int64_t instruction, SafeMemory& memory) {
  std::array<char, 1024> text;
  char* end = copy_text(code.name, text.data(), &text[200], memory);
  *end++ = parts::source_frame_separator;
  end = copy_text(code.file, end, &text[1000], memory);
  *end++ = parts::source_frame_separator;
  end = std::to_chars(end, text.end(),
                      code.first_line + LineTable(code.lines, memory).lines_before(instruction))
            .ptr;
  return frame_names[frame_names.number_of({text.data(), end})];
}

/// Null for a frame that runs none of the program's code.
const char* name_of(Address frame, SafeMemory& memory) {
  constexpr Address tag = 3;
  const Address object = word_at(frame + layout->frame.code, memory) & ~tag;
  if (is_entry_frame(frame, memory) || word_at(object + type_at, memory) != code_type) return nullptr;
  const Code code{word_at(object + layout->code.name, memory), word_at(object + layout->code.file, memory),
                  word_at(object + layout->code.lines, memory),
                  memory.read<int>(object + layout->code.first_line).value_or(0)};
  if (code.first_line <= 0) return nullptr;
  const Address position = frame + layout->frame.instruction;
  const std::int64_t instruction =
      layout->code.instructions == Layout::none
          ? memory.read<int>(position).value_or(0)
          : static_cast<std::int64_t>(word_at(position, memory) - object - layout->code.instructions) / 2;
  // Code that has been freed gives its address to other code, but hardly with all its parts.
  std::uint64_t identity = code.first_line;
  for (const Address part : {object, code.name, code.file, code.lines, word_at(object + size_at, memory)})
    identity = (identity ^ part) * 0x9e3779b97f4a7c15U;
  const std::uint32_t number = known_frames.find(identity, instruction);
  const char* name = number != 0 ? known_frames[number].value.load() : nullptr;
  if (name == nullptr) known_frames[number].value = name = describe(code, instruction, memory);
  return name != nullptr ? name : "(further Python code)";
}

}  // namespace

void find_interpreter() {
  const auto symbol = [](const char* name) {
    void* address = ::dlsym(RTLD_DEFAULT, name);
    ::dlerror();
    return address;
  };
  const auto get_version = reinterpret_cast<const char* (*)()>(symbol("Py_GetVersion"));
  if (get_version == nullptr) return;
  const std::string_view text = get_version();
  const bool is_free_threaded = text.find("free-threading") != text.npos;
  std::snprintf(version.data(), version.size(), "%.*s%s",
                static_cast<int>(std::min(text.find(' '), text.size())), text.data(),
                is_free_threaded ? " (free-threading)" : "");
  int minor_version = 0;
  if (text.starts_with("3.")) std::from_chars(text.begin() + 2, text.end(), minor_version);
  const auto known = std::ranges::find(layouts, minor_version, &Layout::minor_version);
  code_type = reinterpret_cast<Address>(symbol("PyCode_Type"));
  main_interpreter = reinterpret_cast<Address (*)()>(symbol("PyInterpreterState_Main"));
  first_thread = reinterpret_cast<Address (*)(Address)>(symbol("PyInterpreterState_ThreadHead"));
  if (known == layouts.end() || is_free_threaded || main_interpreter == nullptr || first_thread == nullptr)
    return;
  layout = &*known;
  SafeMemory memory;
  interpreter_module = module_at(reinterpret_cast<Address>(symbol("PyEval_EvalCode")), memory);
}

const Module* interpreter() { return interpreter_module; }

const char* unknown_version() {
  return interpreter_module == nullptr && version[0] != '\0' ? version.data() : nullptr;
}

Activation activation_above(Address stack_pointer, SafeMemory& memory) {
  constexpr std::size_t most_threads_seen = 1024;
  // Since 3.11 it is static; before, it is freed as the interpreter ends.
  const Address state = main_interpreter();
  Address thread = memory.read<std::array<Address, 4>>(state) ? first_thread(state) : 0;
  Activation nearest;
  for (std::size_t i = 0; thread != 0 && i < most_threads_seen; ++i) {
    const Activation found = activation_of(thread, memory);
    if (found.anchor >= stack_pointer && (nearest.anchor == 0 || found.anchor < nearest.anchor))
      nearest = found;
    thread = word_at(thread + next_thread_at, memory);
  }
  return nearest;
}

bool add_frames(const Activation& activation, SafeMemory& memory, Stack& stack) {
  const std::size_t size = stack.size;
  Address frame = activation.frame;
  for (std::size_t i = 0; frame != 0 && i < most_frames && stack.size + 1 < stack.room.size(); ++i) {
    if (const char* name = name_of(frame, memory)) stack.room[stack.size++] = Frame::named(name);
    frame = word_at(frame + layout->frame.caller, memory);
  }
  if (stack.size == size) return false;
  if (frame != 0) stack.room[stack.size++] = Frame::named(parts::incomplete_frame);
  return true;
}

}  // namespace rankfit::collectors::python
