#include "profiler/collectors/common/paths.hpp"

#include "profiler/collectors/common/collector.hpp"
#include "profiler/collectors/common/python_frames.hpp"
#include "profiler/collectors/common/shared_table.hpp"
#include "profiler/parts/parts.hpp"

namespace rankfit::collectors {
namespace {

struct Nothing {};

/// By parent and frame.
constinit SharedTable<Nothing, 1 << 17> nodes;

Path path_of(const Stack& stack) {
  Path path = 0;
  for (std::size_t i = stack.size; i-- > 0;) {
    if ((path = nodes.find(path, stack.room[i].word())) == 0) break;
  }
  return path;
}

/// Apart from its callers, since it takes much of the stack.
[[gnu::noinline]] Path unwound(const ucontext_t& context, OpenCall call, ReturnSlots* slots) {
  Stack stack;
  unwind(context, call, stack, slots);
  return path_of(stack);
}

Path child_at(Path parent, Address address) {
  SafeMemory memory;
  const Module* module = module_at(address, memory);
  return nodes.find(parent,
                    (module != nullptr ? Frame(*module, address) : Frame::named("(unknown code)")).word());
}

}  // namespace

Path path_to_call(Path parent, const void* return_address) {
  return child_at(parent, reinterpret_cast<Address>(return_address) - 1);
}

Path path_at(const ucontext_t& context, OpenCall call, ReturnSlots* slots) {
  if (has_room_to_unwind()) return unwound(context, call, slots);
  const Path unknown = nodes.find(0, Frame::named(parts::incomplete_frame).word());
  return call.name != nullptr ? nodes.find(unknown, Frame::named(call.name).word())
                              : child_at(unknown, instruction_in(context));
}

Path path_of_caller() {
  const int error = errno;
  ucontext_t context;
  ::getcontext(&context);
  const Path path = path_at(context, current_mpi_call());
  errno = error;
  return path;
}

Path path_under_python(Path like, std::size_t inner_frames) {
  Stack stack;
  for (; stack.size < inner_frames; like = static_cast<Path>(nodes[like].first))
    stack.room[stack.size++] = Frame(nodes[like].second);
  const int error = errno;
  SafeMemory memory;
  python::add_frames(python::activation_above(reinterpret_cast<Address>(&stack), memory), memory, stack);
  errno = error;
  return path_of(stack);
}

void write_paths(runtime::PartFile& out) {
  out << R"("paths":[)";
  for (Path path = 1, count = nodes.size(); path <= count; ++path) {
    // One that another thread is just making may still be empty.
    out << (path == 1 ? "[" : ",[") << nodes[path].first << ",";
    Frame(nodes[path].second).write(out);
    out << "]";
  }
  out << "]";
}

}  // namespace rankfit::collectors
