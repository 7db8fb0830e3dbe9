#include "profiler/runtime/system/process.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <utility>

#include "profiler/runtime/counting/call_timer.hpp"
#include "profiler/runtime/system/folder_entries.hpp"

namespace rankfit::runtime {
namespace {

std::int64_t nanoseconds(const timeval& time) { return time.tv_sec * 1'000'000'000 + time.tv_usec * 1000; }

ssize_t read_memory(const void* address, void* copy, std::size_t size) {
  const int memory = ::open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
  const ssize_t count = ::pread(memory, copy, size, reinterpret_cast<off_t>(address));
  ::close(memory);
  return count;
}

/// Containers often forbid the first way, and older kernels lack the second.
bool unshare_descriptors() {
  constexpr long close_range = 436;  // on every architecture
  constexpr unsigned unshare_first = 2;
  return ::unshare(CLONE_FILES) == 0 || ::syscall(close_range, ~0U, ~0U, unshare_first) == 0;
}

/// All of Hydra's proxies are told where their mpiexec listens. The proxy made the rank's PMI socket.
std::string hydra_control_port() {
  ucred proxy{};
  socklen_t size = sizeof proxy;
  const std::string socket = environment("PMI_FD");
  if (socket.empty() || ::getsockopt(std::atoi(socket.c_str()), SOL_SOCKET, SO_PEERCRED, &proxy, &size) != 0)
    return "";
  const std::string words = read_start("/proc/" + std::to_string(proxy.pid) + "/cmdline");
  constexpr std::string_view flag = "--control-port";
  const std::size_t at = words.find(flag);
  if (at == std::string::npos) return "";
  const std::string address = words.c_str() + std::min(words.size(), at + flag.size() + 1);
  return address.substr(address.rfind(':') + 1);
}

}  // namespace

// A search by name would wait for the loader, which the program holds while a library's constructor runs.
extern "C" [[gnu::weak, gnu::visibility("default")]] void start_thread_sanitizer() __asm__("__tsan_init");

bool has_thread_sanitizer() { return &start_thread_sanitizer != nullptr; }

bool has_children() {
  siginfo_t child{};
  return ::waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
}

void keep_only_descriptors(const std::set<int>& kept) {
  if (has_thread_sanitizer()) return;  // it knows of one table only, and would report races

  // The thread that waits for this may hold the loader, which a wrapper needs for its first call.
  constexpr const char* listing = "/proc/thread-self/fd";
  if (::syscall(SYS_faccessat, AT_FDCWD, listing, R_OK) != 0 || !unshare_descriptors()) return;
  for_each_entry(listing, [&](const dirent64& entry, int folder) {
    const int descriptor = std::atoi(entry.d_name);
    if (entry.d_name[0] != '.' && descriptor != folder && !kept.contains(descriptor))
      ::syscall(SYS_close, descriptor);
    return true;
  });
}

std::string beside_runtime(std::string_view name) {
  Dl_info info{};
  ::dladdr(reinterpret_cast<void*>(&beside_runtime), &info);
  const std::string_view library = info.dli_fname;
  return std::string(library.substr(0, library.rfind('/') + 1)).append(name);
}

int thread_id() { return static_cast<int>(::syscall(SYS_gettid)); }

bool copy_from(const void* address, void* copy, std::size_t size) {
  return read_memory(address, copy, size) == static_cast<ssize_t>(size);
}

std::optional<std::string> text_at(const char* address) {
  std::array<char, 256> buffer{};
  const ssize_t count = read_memory(address, buffer.data(), buffer.size() - 1);
  const std::string text = buffer.data();
  if (count <= 0 || std::ranges::any_of(text, [](unsigned char c) { return c < ' '; })) return std::nullopt;
  return text;
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

SplitPreload split_preload() {
  SplitPreload split;
  const std::string value = environment("LD_PRELOAD");
  for (std::string_view rest = value; !rest.empty();) {
    const std::string_view library = rest.substr(0, rest.find_first_of(": "));
    std::string& list = library.find("librankfit-") == std::string_view::npos ? split.others : split.ours;
    list.append(list.empty() ? "" : ":").append(library);
    rest.remove_prefix(std::min(rest.size(), library.size() + 1));
  }
  return split;
}

void keep_preload_from_children() {
  char* const value = std::getenv("LD_PRELOAD");
  if (value == nullptr || std::strstr(value, "librankfit-") == nullptr) return;
  std::string others = split_preload().others;
  // In place, since setenv is not safe beside the threads that MPI has started.
  others.resize(std::string_view(value).size(), '\0');
  std::ranges::copy(others, value);
}

std::string host_name() {
  utsname names{};
  ::uname(&names);
  return names.nodename;
}

std::string cpu_ranges(const std::set<int>& cpus) {
  std::string ranges;
  for (const int cpu : cpus) {
    if (!cpus.contains(cpu - 1)) {
      ranges.append(ranges.empty() ? "" : ",").append(std::to_string(cpu));
    } else if (!cpus.contains(cpu + 1)) {
      ranges.append("-").append(std::to_string(cpu));
    }
  }
  return ranges;
}

std::set<int> allowed_cpus(int thread) {
  std::array<cpu_set_t, 8> sets{};
  std::set<int> cpus;
  const std::size_t count =
      ::sched_getaffinity(thread, sizeof sets, sets.data()) == 0 ? CPU_COUNT_S(sizeof sets, sets.data()) : 0;
  for (int cpu = 0; cpus.size() < count; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof sets, sets.data())) cpus.insert(cpu);
  }
  return cpus;
}

std::vector<std::string> command_line() {
  const std::string text = read_start("/proc/self/cmdline", SIZE_MAX);
  std::vector<std::string> words;
  for (std::size_t at = 0; at < text.size(); at += words.back().size() + 1)
    words.emplace_back(text.c_str() + at);
  return words;
}

std::string launch_name() {
  std::string name;
  for (const char* variable : {"PMIX_NAMESPACE", "I_MPI_HYDRA_UUID", "PALS_APID"}) {
    if (name.empty()) name = environment(variable);
  }
  // Hydra starts its proxies with srun, so its ranks on the first node may see another step than the rest.
  const bool started_by_hydra = !environment("MPI_LOCALNRANKS").empty();
  if (name.empty() && !started_by_hydra) name = environment("FLUX_JOB_ID");
  if (name.empty())
    name = started_by_hydra ? hydra_control_port()
                            : environment("SLURM_JOB_ID") + "-" + environment("SLURM_STEP_ID");
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
  constexpr std::size_t longest = 100;
  return "job" + name.substr(name.size() - std::min(name.size(), longest));
}

bool is_first_by(std::initializer_list<const char*> variables) {
  for (const char* variable : variables) {
    if (const std::string value = environment(variable); !value.empty()) return value == "0";
  }
  return true;
}

/// It is the second figure of the file. A signal handler may ask, so it passes by our own wrapper of open.
static std::int64_t run_queue_time() {
  std::array<char, 64> text{};
  const int file =
      static_cast<int>(::syscall(SYS_openat, AT_FDCWD, "/proc/self/schedstat", O_RDONLY | O_CLOEXEC));
  if (file < 0) return 0;
  const char* const end = text.data() + std::max<ssize_t>(0, ::read(file, text.data(), text.size()));
  ::close(file);
  const char* const space = std::find(std::as_const(text).data(), end, ' ');
  std::int64_t wait = 0;
  if (space != end) std::from_chars(space + 1, end, wait);
  return wait;
}

Usage Usage::now() {
  rusage used{};
  rusage of_children{};  // which need cores as threads do
  ::getrusage(RUSAGE_SELF, &used);
  ::getrusage(RUSAGE_CHILDREN, &of_children);
  return {precise_now(),
          nanoseconds(used.ru_utime) + nanoseconds(of_children.ru_utime),
          nanoseconds(used.ru_stime) + nanoseconds(of_children.ru_stime),
          used.ru_maxrss * 1024,
          used.ru_minflt,
          used.ru_majflt,
          used.ru_nvcsw,
          used.ru_nivcsw,
          run_queue_time()};
}

}  // namespace rankfit::runtime
