#include "profiler/runtime/resources/affinity.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <utility>

#include "profiler/format/schema.hpp"
#include "profiler/parts/parts.hpp"
#include "profiler/runtime/recording/periodic_thread.hpp"
#include "profiler/runtime/system/folder_entries.hpp"
#include "profiler/runtime/system/process.hpp"

namespace rankfit::runtime {
namespace {

constexpr std::size_t most_threads = 1024;

/// The number after `count` blanks.
std::uint64_t field(std::string_view text, int count) {
  for (; count > 0; --count) text.remove_prefix(text.find(' ') + 1);
  return std::strtoull(text.data(), nullptr, 10);
}

std::string or_null(const std::optional<std::uint64_t>& number) {
  return number ? std::to_string(*number) : "null";
}

}  // namespace

void AffinityTracker::sample_threads(bool is_last) {
  for_each_entry("/proc/self/task", [&](const dirent64& entry, int /*folder*/) {
    const int id = std::atoi(entry.d_name);
    if (id > 0 && (threads_.size() < most_threads || threads_.contains(id))) sample_thread(id, is_last);
    return true;
  });
}

void AffinityTracker::sample_thread(int id, bool is_last) {
  const std::string folder = "/proc/self/task/" + std::to_string(id);
  const std::string status = read_start(folder + "/stat");
  const std::size_t name_start = status.find('(') + 1;
  const std::size_t name_end = status.rfind(')');
  if (name_end == std::string::npos) return;  // it has just ended
  // proc(5) numbers the fields from 1, and the name is the second.
  const auto status_field = [&](int number) {
    return field(std::string_view(status).substr(name_end), number - 2);
  };
  const auto [entry, is_new] = threads_.try_emplace(id);
  Thread& thread = entry->second;
  thread.name = status.substr(name_start, name_end - name_start);
  if (thread.name == own_thread_name) return;
  thread.seen_on.insert(static_cast<int>(status_field(39)));
  thread.allowed = cpu_ranges(allowed_cpus(id));
  const std::uint64_t cpu_ns =
      (status_field(14) + status_field(15)) * (1'000'000'000 / ::sysconf(_SC_CLK_TCK));
  const bool has_run = std::exchange(thread.cpu_ns, cpu_ns) != cpu_ns;
  if (!is_new && !has_run && !is_last) return;
  if (const std::string times = read_start(folder + "/schedstat"); !times.empty() && field(times, 0) > 0)
    thread.cpu_wait_ns = field(times, 1);
  const std::string scheduling = read_start(folder + "/sched");
  if (const std::size_t at = scheduling.find("se.nr_migrations"); at != std::string::npos) {
    thread.migrations = std::strtoull(scheduling.c_str() + scheduling.find(':', at) + 1, nullptr, 10);
  }
}

/// The kernel walks every page for this, so it is asked only when the process has grown by a quarter. That
/// also keeps the picture from before the program freed its memory.
void AffinityTracker::sample_memory() {
  const std::uint64_t pages = field(read_start("/proc/self/statm"), 1);
  if (pages <= pages_at_last_sample_ + pages_at_last_sample_ / 4) return;
  pages_at_last_sample_ = pages;
  bytes_by_numa_node_.clear();
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen("/proc/self/numa_maps", "re"),
                                                             std::fclose);
  std::array<char, 8192> line{};
  while (file && std::fgets(line.data(), line.size(), file.get()) != nullptr) {
    const char* page_size = std::strstr(line.data(), "kernelpagesize_kB=");
    if (page_size == nullptr || std::strstr(line.data(), " anon=") == nullptr)
      continue;  // files are not the rank's own
    for (const char* item = line.data(); (item = std::strstr(item + 1, " N")) != nullptr;) {
      int node = 0;
      unsigned long count = 0;
      if (std::sscanf(item, " N%d=%lu", &node, &count) != 2) continue;
      bytes_by_numa_node_[node] += count * 1024 * std::strtoull(std::strchr(page_size, '=') + 1, nullptr, 10);
    }
  }
}

std::string AffinityTracker::records(int rank) const {
  std::string threads;
  std::optional<std::uint64_t> migrations;
  for (const auto& [id, thread] : threads_) {
    if (thread.name == own_thread_name) continue;
    if (thread.migrations) migrations = migrations.value_or(0) + *thread.migrations;
    threads.append(threads.empty() ? "" : ",")
        .append(R"({"name":)" + parts::json_string(thread.name) + R"(,"seen_on":")" +
                cpu_ranges(thread.seen_on) + R"(","allowed":")" + thread.allowed + R"(","cpu_ns":)" +
                std::to_string(thread.cpu_ns) + R"(,"cpu_wait_ns":)" + or_null(thread.cpu_wait_ns) +
                R"(,"migrations":)" + or_null(thread.migrations) + "}");
  }
  std::string memory;
  for (const auto& [node, bytes] : bytes_by_numa_node_) {
    memory.append(memory.empty() ? "[" : ",[")
        .append(std::to_string(node) + "," + std::to_string(bytes) + "]");
  }
  return schema::record_start(schema::Kind::affinity) + R"(,"rank":)" + std::to_string(rank) +
         R"(,"migrations":)" + or_null(migrations) + R"(,"numa_memory":)" +
         (memory.empty() ? "null" : "[" + memory + "]") + R"(,"threads":[)" + threads + "]}\n";
}

void warn_of_stacked_threads() {
  void* const count_cpus = ::dlsym(RTLD_DEFAULT, "omp_get_num_procs");
  if (count_cpus == nullptr) return;
  // GNU's runtime may have bound this thread already. Asking any other would start it before its time.
  const bool is_gnu = ::dlsym(RTLD_DEFAULT, "GOMP_parallel") != nullptr &&
                      ::dlsym(RTLD_DEFAULT, "__kmpc_fork_call") == nullptr;
  const int cpus =
      is_gnu ? reinterpret_cast<int (*)()>(count_cpus)() : static_cast<int>(allowed_cpus().size());
  if (const int threads = std::atoi(environment("OMP_NUM_THREADS").c_str()); cpus > 0 && threads > cpus)
    std::fprintf(
        stderr,
        "rankfit: warning: OMP_NUM_THREADS asks for %d threads, and rank 0 is bound to %d CPU%s; if they "
        "take turns while the job has idle CPUs, the next run gets a wider binding\n",
        threads, cpus, cpus == 1 ? "" : "s");
}

}  // namespace rankfit::runtime
