#include "analysis/call_tree.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "core/text.hpp"
#include "profiler/format/schema.hpp"
#include "profiler/parts/parts.hpp"

namespace rankfit {
namespace {

using Origin = CodeFrame::Origin;

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return text.starts_with(start); });
}

bool is_c_library(std::string_view module) {
  return starts_with_any(module, {"libc.so", "libc-2", "libpthread", "ld-linux", "ld-2"});
}

/// nvcc links CUDA's runtime into the program, without lines, and wraps each launch in code of its own.
bool is_cudas(std::string_view module, const SourceLine& line) {
  const auto is_in = [&](std::string_view text) { return line.file.find(text) != std::string::npos; };
  return starts_with_any(module, {"libcuda", "libcupti", "libcublas", "libcufft", "libcusparse",
                                  "libcusolver", "libcurand", "libcudnn", "libnccl"}) ||
         is_in(".cudafe1.stub.c") || is_in("/include/crt/") || is_in("/include/cuda_runtime") ||
         is_in("/thrust/") || is_in("/cub/") ||
         (line.line == 0 &&
          starts_with_any(line.function, {"cuda", "__cuda", "libcudart_", "__device_stub"}));
}

/// Python's own modules, and the packages that have been installed for it.
bool is_pythons(std::string_view path) {
  return path.starts_with("<frozen ") ||
         std::ranges::any_of(
             std::array{"/lib/python3", "/lib64/python3", "/site-packages/", "/dist-packages/"},
             [&](std::string_view piece) { return path.find(piece) != path.npos; });
}

/// Among the names that the runtime gives to frames.
bool is_io_function(std::string_view name) {
  name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
  return schema::is_mpi_io(name) ||
         starts_with_any(name,
                         {"open",      "creat", "close",   "read",    "pread",  "write", "pwrite",  "fsync",
                          "fdatasync", "fopen", "freopen", "fclose",  "fread",  "fget",  "getline", "fscanf",
                          "fwrite",    "fput",  "puts",    "fprintf", "printf", "fflush"});
}

CodeFrame frame_named(const std::string& name) {
  const std::vector<std::string_view> fields = split(name, parts::source_frame_separator);
  const std::optional<std::uint64_t> line = fields.size() == 3 ? parse_digits(fields[2]) : std::nullopt;
  if (!line) return {.function = name, .origin = name.starts_with("MPI") ? Origin::mpi_call : Origin::name};
  const std::string file(fields[1]);
  const std::string module = std::filesystem::path(file).filename();
  return {.function = fields[0] == "<module>" ? fmt::format("<module {}>", module) : std::string(fields[0]),
          .module = module,
          .file = file,
          .line = static_cast<std::uint32_t>(*line),
          .origin = is_pythons(file) ? Origin::support : Origin::program,
          .is_python = true};
}

Origin origin_of(std::string_view module, const SourceLine& line) {
  const std::string_view file = line.file;
  if (is_cudas(module, line)) return Origin::support;
  if (starts_with_any(module, {"libgomp", "libomp", "libiomp"})) return Origin::openmp;
  if (starts_with_any(module, {"libmpi", "libopen-", "mca_", "libpmi", "libucp", "libucs", "libuct", "libucm",
                               "libfabric", "libevent", "libhwloc"}))
    return Origin::mpi_library;
  const bool is_header =
      file.starts_with("/usr/include/") || file.find("/include/c++/") != std::string_view::npos ||
      file.find("/lib/gcc/") != std::string_view::npos || file.find("/lib/clang/") != std::string_view::npos;
  const bool is_library =
      starts_with_any(module, {"linux-vdso", "libm.so", "libm-2", "libmvec", "librt", "libdl", "libstdc++",
                               "libc++", "libgcc_s", "libgfortran"});
  return is_header || is_library || is_c_library(module) ? Origin::support : Origin::program;
}

bool awaits_thread(std::string_view function) {
  function.remove_prefix(std::min(function.find_first_not_of('_'), function.size()));
  if (function.starts_with("GI_")) return awaits_thread(function.substr(3));
  return starts_with_any(
      function, {"pthread_join", "pthread_cond_wait", "pthread_cond_timedwait", "pthread_cond_clockwait",
                 "pthread_barrier_wait", "sem_wait", "sem_timedwait", "sem_clockwait",
                 "std::__atomic_futex_unsigned_base::_M_futex_wait", "std::__detail::__platform_wait"});
}

/// Arithmetic and small objects, unlike a wait or a large copy.
bool serves_interpreter(const CodeFrame& frame) {
  const auto has = [&](std::string_view piece) { return frame.function.find(piece) != std::string::npos; };
  return starts_with_any(frame.module, {"libm.so", "libm-2"}) ||
         (is_c_library(frame.module) && (has("alloc") || has("free")));
}

/// The stub's name has the kernel's in it. An optimised program may call the stub without the wrapper.
bool is_kernel_wrapper(const CodeFrame& caller, const CodeFrame& stub) {
  std::string_view name = std::string_view(caller.function).substr(0, caller.function.find('<'));
  name.remove_prefix(name.find_last_of(": ") + 1);
  return stub.function.find(fmt::format("{}{}", name.size(), name)) != std::string::npos ||
         stub.function.find(fmt::format("__device_stub_{}", name)) != std::string::npos;
}

std::vector<CodeFrame> frames_of(const CodePaths::Step& step) {
  if (step.module == nullptr) return {frame_named(step.lines.front().function)};
  const std::string module = std::filesystem::path(step.module->path).filename();
  std::vector<CodeFrame> frames;
  for (const SourceLine& line : step.lines.empty() ? std::vector<SourceLine>(1) : step.lines) {
    const bool is_kernels = module.starts_with("linux-vdso");
    const std::string unnamed = is_kernels ? module : fmt::format("{}+{:#x}", module, step.offset);
    frames.push_back({line.function.empty() ? unnamed : line.function, module, line.file, line.line,
                      line.line == 0 ? step.offset : 0, origin_of(module, line)});
    if (frames.back().origin == Origin::program && is_pythons(step.module->path))
      frames.back().origin = Origin::support;
  }
  return frames;
}

}  // namespace

std::string CodeFrame::location() const {
  if (line != 0) return fmt::format("{}:{}", file, line);
  return module.empty() ? "" : fmt::format("{}+{:#x}", module, offset);
}

std::string CodeFrame::text() const {
  const std::string place = location();
  return place.empty() || place == function ? function : fmt::format("{} ({})", function, place);
}

CallTree::CallTree() { number_of({.function = "(no frames)", .origin = Origin::name}); }

std::vector<CallTree::Node> CallTree::add(const CodePaths& paths) {
  std::vector<Node> nodes(paths.tree().size(), root);
  for (Node raw = 1; raw < nodes.size(); ++raw) {
    Node node = nodes[paths.tree().parent(raw)];
    for (const CodeFrame& frame : frames_of(paths.step(raw))) {
      // Every thread starts alike. In a stripped program, the entry point has no name.
      const bool is_entry = paths.tree().depth(raw) == 1 && frame.function == "_start";
      if (node == root && (is_entry || is_c_library(frame.module))) continue;
      node = child(node, number_of(frame));
    }
    nodes[raw] = node;
  }
  return nodes;
}

std::uint32_t CallTree::number_of(const CodeFrame& frame) {
  const std::uint32_t number = frames_.of(frame);
  if (number == functions_of_frames_.size())
    functions_of_frames_.push_back(functions_.of({frame.function, frame.module}));
  return number;
}

void CallTree::add_facts(Node node) {
  const Node parent = tree_.parent(node);
  Facts facts = facts_[parent];
  const CodeFrame& last = frame(node);
  if (parent == root) facts.outermost = node;
  facts.awaits_thread =
      last.origin != Origin::program && (facts.awaits_thread || awaits_thread(last.function));
  facts.is_in_io = last.module.empty() && is_io_function(last.function);
  facts.is_interpreting = last.is_python || (facts.is_interpreting && serves_interpreter(last));
  if (last.file.starts_with("<frozen importlib")) facts.is_importing = true;
  if (last.origin == Origin::program) {
    facts.program = node;
    facts.is_inside_openmp = false;
    if (last.line != 0) facts.with_line = node;
  }
  // The function that calls a kernel's stub is nvcc's too, though it has the kernel's own name and line.
  if (last.function.find("__device_stub_") != std::string::npos && facts.program == parent &&
      is_kernel_wrapper(frame(parent), last)) {
    facts.program = facts_[tree_.parent(parent)].program;
    facts.with_line = facts_[tree_.parent(parent)].with_line;
  }
  if (last.origin == Origin::openmp) facts.is_under_openmp = facts.is_inside_openmp = true;
  if (last.origin == Origin::mpi_library) facts.is_under_mpi = true;
  facts_.push_back(facts);
}

CallTree::Node CallTree::owner(Node node) const {
  const Facts& facts = facts_[node];
  return facts.with_line != root ? facts.with_line : facts.program != root ? facts.program : node;
}

std::string CallTree::callee(Node node) const {
  if (is_in_mpi(node)) return frame(node).function;
  const Node from = owner(node);
  if (from == node) return "";
  while (tree_.parent(node) != from) node = tree_.parent(node);
  return frame(node).function;
}

std::string CallTree::path_text(Node node) const {
  constexpr std::size_t most_frames = 4;
  std::vector<std::string> frames;
  for (const Node step : tree_.path_to(owner(node))) {
    if (frame(step).origin == Origin::program || step == node) {
      CodeFrame brief = frame(step);
      brief.file = std::filesystem::path(brief.file).filename();
      frames.push_back(brief.line != 0 ? brief.text() : brief.function);
    }
  }
  const std::size_t left_out = frames.size() - std::min(frames.size(), most_frames);
  return fmt::format("{}{}", left_out > 0 ? "... > " : "",
                     fmt::join(std::span(frames).subspan(left_out), " > "));
}

}  // namespace rankfit
