#include "profiler/collectors/common/unwinder.hpp"

#include <dlfcn.h>
#include <libunwind.h>

#include <algorithm>

#include "profiler/collectors/common/python_frames.hpp"
#include "profiler/collectors/common/threads.hpp"
#include "profiler/parts/parts.hpp"

// It has this for debuggers and profilers, but does not declare it.
extern "C" int UNW_OBJ(dwarf_search_unwind_table)(unw_addr_space_t, unw_word_t, unw_dyn_info_t*,
                                                  unw_proc_info_t*, int, void*);

namespace rankfit::collectors {
namespace {

#define RANKFIT_TEXT(name) #name
#define RANKFIT_LOAD(library, function) \
  reinterpret_cast<decltype(&(function))>(::dlsym(library, RANKFIT_TEXT(function)))

/// It is loaded in a scope of its own, since it would replace the functions that throw the program's
/// exceptions.
struct Libunwind {
  decltype(&unw_create_addr_space) create_space;
  decltype(&unw_set_caching_policy) set_caching;
  decltype(&unw_flush_cache) flush;
  decltype(&unw_init_remote) start;
  decltype(&unw_step) step;
  decltype(&unw_get_reg) get_register;
  decltype(&unw_is_signal_frame) is_signal_frame;
  decltype(&UNW_OBJ(dwarf_search_unwind_table)) search;
} libunwind;

struct Cache {
  unw_addr_space_t space;
  std::atomic<std::uint32_t> unloaded_modules;
};
constinit Cache common_cache{};
constinit std::array<Cache, most_threads> thread_caches{};

/// By libunwind's numbers.
using Registers = std::array<std::optional<unw_word_t>, 33>;

#if defined(__x86_64__)
constexpr const char* library_name = "libunwind-x86_64.so.8";
constexpr int instruction_register = UNW_X86_64_RIP;

Registers registers_of(const ucontext_t& context) {
  Registers registers;
  std::size_t number = 0;
  for (const int saved : {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
                          REG_R9, REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP})
    registers[number++] = context.uc_mcontext.gregs[saved];
  return registers;
}
#elif defined(__aarch64__)
constexpr const char* library_name = "libunwind-aarch64.so.8";
constexpr int instruction_register = UNW_AARCH64_PC;

Registers registers_of(const ucontext_t& context) {
  Registers registers;
  std::copy_n(context.uc_mcontext.regs, UNW_AARCH64_SP, registers.begin());
  registers[UNW_AARCH64_SP] = context.uc_mcontext.sp;
  registers[UNW_AARCH64_PC] = context.uc_mcontext.pc;
  return registers;
}
#endif

/// One attempt at a stack.
struct Walk {
  Registers registers;
  SafeMemory memory{};
  bool lacks_rules = false;  // for the last frame
  bool lacks_register = false;
  Address stack_pointer = 0;  // of the last frame
  Address function = 0;       // the start of the last one that was looked up
  ReturnSlots* slots = nullptr;
  std::optional<python::Activation> python{};  // once it has been looked for
};

int find_rules(unw_addr_space_t space, unw_word_t address, unw_proc_info_t* info, int wants_rules,
               void* data) {
  // Every linker writes this form of the index: 32-bit offsets from its start.
  struct IndexHeader {
    std::array<std::uint8_t, 4> encodings;
    std::int32_t frames;
    std::uint32_t count;
  };
  constexpr std::array<std::uint8_t, 4> usual_encodings{1, 0x1b, 0x03, 0x3b};
  Walk& walk = *static_cast<Walk*>(data);
  const Module* module = module_at(address, walk.memory);
  const auto header = walk.memory.read<IndexHeader>(module != nullptr ? module->unwind_index : 0);
  walk.lacks_rules = true;
  if (module == nullptr || !header || header->encodings != usual_encodings) return -UNW_ENOINFO;
  unw_dyn_info_t table{};
  table.format = UNW_INFO_FORMAT_REMOTE_TABLE;
  table.end_ip = UINTPTR_MAX;
  table.u.rti = {0, module->unwind_index, header->count, module->unwind_index + sizeof(IndexHeader)};
  const int result = libunwind.search(space, address, &table, info, wants_rules, data);
  walk.lacks_rules = result < 0;
  walk.function = info->start_ip;
  return result;
}

int read_word(unw_addr_space_t /*space*/, unw_word_t address, unw_word_t* value, int writes, void* data) {
  const auto word = static_cast<Walk*>(data)->memory.read<unw_word_t>(address);
  *value = word.value_or(0);
  return word && writes == 0 ? 0 : -UNW_EINVAL;
}

int read_register(unw_addr_space_t /*space*/, unw_regnum_t number, unw_word_t* value, int /*writes*/,
                  void* data) {
  Walk& walk = *static_cast<Walk*>(data);
  walk.lacks_register = number < 0 || number > instruction_register || !walk.registers[number];
  if (walk.lacks_register) return -UNW_EBADREG;
  *value = *walk.registers[number];
  return 0;
}

unw_addr_space_t new_space() {
  unw_accessors_t accessors{};
  accessors.find_proc_info = find_rules;
  accessors.put_unwind_info = [](unw_addr_space_t, unw_proc_info_t*, void*) {};
  accessors.get_dyn_info_list_addr = [](unw_addr_space_t, unw_word_t*, void*) -> int { return -UNW_ENOINFO; };
  accessors.access_mem = read_word;
  accessors.access_reg = read_register;
  accessors.access_fpreg = [](unw_addr_space_t, unw_regnum_t, unw_fpreg_t*, int, void*) -> int {
    return -UNW_EBADREG;
  };
  unw_addr_space_t space = libunwind.create_space(&accessors, 0);
  if (space != nullptr) libunwind.set_caching(space, UNW_CACHE_GLOBAL);
  return space;
}

Cache& own_cache() {
  const Thread* thread = thread_context.thread;
  return thread != nullptr && thread_caches[thread->number].space != nullptr ? thread_caches[thread->number]
                                                                             : common_cache;
}

/// Leaves out our own frames, and all that an open call has called.
void add_frame(const Module* module, Address address, OpenCall call, bool& has_left_ours, Stack& stack) {
  using enum Module::Owner;
  if (module == nullptr) {
    stack.room[stack.size++] = Frame::named("(unknown code)");
  } else if (module->owner == program) {
    stack.room[stack.size++] = Frame(*module, address);
  } else if (call.name != nullptr && (call.is_mpi ? module->owner == mpi_runtime : !has_left_ours)) {
    stack.room[0] = Frame::named(call.name);
    stack.size = 1;
    has_left_ours = true;
  }
}

/// After a step. The address is near the top of the frame that has just been left, unless it is signed.
void note_return_slot(Walk& walk, unw_cursor_t& cursor, Address return_address) {
  ReturnSlots& slots = *walk.slots;
  unw_word_t slot = 0;
  libunwind.get_register(&cursor, UNW_REG_SP, &slot);
  while ((slot -= sizeof(Address)) >= walk.stack_pointer && slots.size < slots.room.size()) {
    const std::optional<Address> word = walk.memory.read<Address>(slot);
    if (word == return_address) return void(slots.room[slots.size++] = slot);
    if (!word) break;
  }
  slots.has_all = false;
}

/// If the interpreter's loop has its variables below `end`, Python's frames take the place of the
/// interpreter's, and of all further ones.
bool switch_to_python(Walk& walk, Address end, Stack& stack) {
  if (!walk.python) walk.python = python::activation_above(walk.stack_pointer, walk.memory);
  if (walk.python->anchor < walk.stack_pointer || walk.python->anchor >= end) return false;
  const std::size_t machine_frames = stack.size;
  if (!python::add_frames(*walk.python, walk.memory, stack)) return false;
  const auto end_of_frames = stack.room.begin() + stack.size;
  const std::size_t removed =
      end_of_frames - std::remove_if(stack.room.begin(), end_of_frames,
                                     [](Frame frame) { return frame.is_in(*python::interpreter()); });
  stack.size -= removed;
  if (walk.slots != nullptr)
    walk.slots->frames_under_python = static_cast<std::uint32_t>(machine_frames - removed);
  return true;
}

/// Whether it reached the start of the thread.
bool follow(Walk& walk, OpenCall call, Stack& stack) {
  Cache& cache = own_cache();
  unw_cursor_t cursor;
  const bool can_step = cache.space != nullptr && libunwind.start(&cursor, cache.space, &walk) == 0;
  unw_word_t address = *walk.registers[instruction_register];
  walk.stack_pointer = *walk.registers[UNW_REG_SP];
  bool has_left_ours = false;
  bool came_from_ours = false;
  stack.size = 0;
  for (std::size_t steps = 0; stack.size + 2 < stack.room.size() && steps < 4 * stack.room.size(); ++steps) {
    const Module* module = module_at(address, walk.memory);
    add_frame(module, address, call, has_left_ours, stack);
    if (!can_step || module == nullptr) break;
    if (const std::uint32_t unloaded = unloaded_modules();
        cache.unloaded_modules.exchange(unloaded) != unloaded)
      libunwind.flush(cache.space, 0, 0);
    libunwind.get_register(&cursor, UNW_REG_SP, &walk.stack_pointer);
    const int result = libunwind.step(&cursor);
    // Without rules, libunwind guesses, and a wrong caller is worse than none.
    if (result < 0 || walk.lacks_rules || walk.lacks_register) break;
    if (result == 0) return true;
    if (unw_word_t end = 0; module == python::interpreter() &&
                            libunwind.get_register(&cursor, UNW_REG_SP, &end) == 0 &&
                            switch_to_python(walk, end, stack))
      return true;
    libunwind.get_register(&cursor, UNW_REG_IP, &address);
    if (walk.slots != nullptr) note_return_slot(walk, cursor, address);
    const bool was_interrupted = libunwind.is_signal_frame(&cursor) > 0;
    if (!was_interrupted) --address;
    // The time goes to the code that a handler of ours has interrupted.
    if (was_interrupted && came_from_ours && call.name == nullptr) stack.size = 0;
    came_from_ours = module->owner != Module::Owner::program;
  }
  if (call.name != nullptr && !has_left_ours) stack.room[0] = Frame::named(call.name), stack.size = 1;
  // Compiled code without rules, such as Numba's, still has Python's frames above it.
  if (python::interpreter() != nullptr && walk.stack_pointer > thread_context.stack_bottom &&
      switch_to_python(walk, thread_context.stack_top, stack))
    return true;
  stack.room[stack.size++] = Frame::named(parts::incomplete_frame);
  return false;
}

#if defined(__x86_64__)
/// A function with a frame pointer keeps its return address right above where that points. So each word on
/// the stack that follows a call is a candidate: first those that call this very function, then any.
void guess_frame_pointer(Walk& failed, OpenCall call, Stack& stack) {
  constexpr Address farthest = 1 << 20;
  constexpr std::uint8_t direct_call = 0xe8;
  constexpr std::size_t direct_call_size = 5;
  for (const bool must_be_direct : {true, false}) {
    const Address start = failed.stack_pointer & ~Address{15};
    for (Address at = start; at < start + farthest; at += 16) {
      const auto returns_to = failed.memory.read<Address>(at + 8);
      if (!returns_to) break;
      if (module_at(*returns_to, failed.memory) == nullptr) continue;
      const bool is_direct = failed.memory.read<std::uint8_t>(*returns_to - direct_call_size) == direct_call;
      const Address target = *returns_to + failed.memory.read<std::int32_t>(*returns_to - 4).value_or(0);
      constexpr std::uint16_t jump_through_table = 0x25ff;
      const bool calls_another = is_direct && target != failed.function &&
                                 failed.memory.read<std::uint16_t>(target) != jump_through_table &&
                                 failed.memory.read<std::uint16_t>(target + 4) != jump_through_table;
      if (calls_another || (must_be_direct && (!is_direct || target != failed.function))) continue;
      Walk walk{failed.registers};
      walk.registers[UNW_X86_64_RBP] = at;
      if (Stack whole; follow(walk, call, whole)) return void(stack = whole);
    }
  }
}
#endif

}  // namespace

void Frame::write(runtime::PartFile& out) const {
  if ((word_ & name_flag) != 0) {
    write_text(out, reinterpret_cast<const char*>(word_ & ~name_flag));  // NOLINT(*-int-to-ptr)
  } else {
    out << (word_ >> offset_bits) << "," << (word_ & ((std::uint64_t{1} << offset_bits) - 1));
  }
}

bool load_unwinder() {
  void* library = ::dlopen(library_name, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) library = ::dlopen(RANKFIT_LIBUNWIND, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return ::dlerror(), false;
  libunwind = {RANKFIT_LOAD(library, unw_create_addr_space),
               RANKFIT_LOAD(library, unw_set_caching_policy),
               RANKFIT_LOAD(library, unw_flush_cache),
               RANKFIT_LOAD(library, unw_init_remote),
               RANKFIT_LOAD(library, unw_step),
               RANKFIT_LOAD(library, unw_get_reg),
               RANKFIT_LOAD(library, unw_is_signal_frame),
               RANKFIT_LOAD(library, UNW_OBJ(dwarf_search_unwind_table))};
  if (libunwind.search != nullptr) common_cache.space = new_space();
  return common_cache.space != nullptr;
}

void prepare_unwinding(std::uint32_t thread) {
  if (common_cache.space != nullptr && thread_caches[thread].space == nullptr)
    thread_caches[thread].space = new_space();
}

Address instruction_in(const ucontext_t& context) { return *registers_of(context)[instruction_register]; }

void unwind(const ucontext_t& context, OpenCall call, Stack& stack, ReturnSlots* slots) {
  const ReentryGuard reentry_guard;
  Walk walk{.registers = registers_of(context), .slots = slots};
  follow(walk, call, stack);
}

void unwind_blocked(Address stack_pointer, Address instruction, OpenCall call, Stack& stack) {
  const ReentryGuard reentry_guard;
  Walk walk{};
  walk.registers[UNW_REG_SP] = stack_pointer;
  walk.registers[instruction_register] = instruction;
  // A cached rule would not tell where its function starts.
  if (own_cache().space != nullptr) libunwind.flush(own_cache().space, 0, 0);
  [[maybe_unused]] const bool is_whole = follow(walk, call, stack);
#if defined(__x86_64__)
  if (!is_whole && walk.lacks_register) guess_frame_pointer(walk, call, stack);
#endif
}

}  // namespace rankfit::collectors
