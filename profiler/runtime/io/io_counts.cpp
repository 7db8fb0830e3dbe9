#include "profiler/runtime/io/io_counts.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "profiler/runtime/counting/call_timer.hpp"
#include "profiler/runtime/io/descriptor_path.hpp"

namespace rankfit::runtime::io {
namespace {

bool has_been_on = false;

File describe(std::string_view name, int flags) {
  if (name.starts_with("/proc/") || name.starts_with("/sys/")) return {File::Kind::none};
  return {(flags & O_DSYNC) != 0 ? File::Kind::synchronous : File::Kind::plain,
          static_cast<std::uint16_t>(*hooks != nullptr ? (*hooks)->number_of_file(name) : 0)};
}

/// Named as the program most likely names it. It takes more stack than a signal handler may have.
[[gnu::noinline]] File describe_by_path(int descriptor, int flags) {
  std::array<PathBuffer, 2> buffers;
  std::string_view path = path_of(descriptor, buffers[0]);
  const std::string_view folder = path_of(AT_FDCWD, buffers[1]);
  if (folder.size() > 1 && path.starts_with(folder) && path.substr(folder.size()).starts_with('/'))
    path.remove_prefix(folder.size() + 1);
  return describe(path, flags);
}

template <class Visit>
void for_each_entry(const Phase& phase, Visit visit) {
  for (std::size_t interface = 0; interface < phase.io.size(); ++interface) {
    for (std::size_t operation = 0; operation < phase.io[interface].size(); ++operation) {
      if (const IoTotals& totals = phase.io[interface][operation]; totals.calls.get() > 0)
        visit(static_cast<Interface>(interface), static_cast<Operation>(operation), totals);
    }
  }
}

}  // namespace

void start(const CollectorHooks* collectors) {
  // Those that were closed since an earlier recording have not been seen.
  if (std::exchange(has_been_on, true)) std::ranges::fill(descriptors, File{});
  if (collectors != nullptr) hooks = collectors->io;
  this_thread.is_main = true;
  is_on = true;
}

void stop() {
  is_on = false;
  main_call_began = 0;  // the program may have jumped out of one
}

File examine(int descriptor) {
  constexpr std::array streams{"(standard input)", "(standard output)", "(standard error)"};
  const int error = errno;
  File file{File::Kind::none};
  if (struct stat status{}; ::fstat(descriptor, &status) != 0) {
    file = {};
  } else if (S_ISREG(status.st_mode)) {
    const int flags = ::fcntl(descriptor, F_GETFL);
    file = *hooks != nullptr ? describe_by_path(descriptor, flags) : describe("", flags);
  } else if (descriptor < std::ssize(streams)) {
    file = describe(streams[descriptor], 0);
  }
  descriptors[descriptor].store(file, std::memory_order_relaxed);
  errno = error;
  return file;
}

File file_named(const char* path, int flags) {
  return path != nullptr && is_watched() && !is_within_mpi ? describe(path, flags) : File{};
}

File mpi_file_named(const char* name) { return is_watched() ? describe(name, 0) : File{}; }

File mpi_file_numbered(std::uint16_t number) {
  return is_watched() ? File{File::Kind::plain, number} : File{};
}

void review_clock() {
  constexpr std::int64_t nanoseconds_per_precise_call = 10'000;
  const std::int64_t time = precise_now();
  this_thread.is_clock_coarse =
      time - std::exchange(this_thread.reviewed_at, time) < 256 * nanoseconds_per_precise_call;
}

std::int64_t nanoseconds_in(const Phase& phase) {
  const std::int64_t began = main_call_began;
  std::int64_t sum = began != 0 && &phase == &current_phase() ? precise_now() - began : 0;
  for_each_entry(phase, [&](Interface interface, Operation, const IoTotals& totals) {
    if (interface != Interface::mpi) sum += static_cast<std::int64_t>(totals.nanoseconds.get());
  });
  return sum;
}

bool has_calls(const Phase& phase) {
  bool found = false;
  for_each_entry(phase, [&](Interface, Operation, const IoTotals&) { found = true; });
  return found;
}

void write_entries(PartFile& out, const Phase& phase) {
  out << R"("entries":[)";
  std::string_view comma;
  for_each_entry(phase, [&](Interface interface, Operation operation, const IoTotals& totals) {
    out << std::exchange(comma, ",") << "[\"" << name_of(interface) << "\",\"" << name_of(operation) << "\","
        << totals.calls.get() << "," << totals.bytes.get() << "," << totals.nanoseconds.get() << "]";
  });
  out << "]";
}

}  // namespace rankfit::runtime::io
