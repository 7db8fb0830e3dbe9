#include "profiler/runtime/process.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <utility>

#include "profiler/runtime/call_timer.hpp"

namespace rankfit::runtime {
namespace {

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::int64_t nanoseconds(const timeval& time) { return time.tv_sec * 1'000'000'000 + time.tv_usec * 1000; }

}  // namespace

std::string host_name() {
  utsname names{};
  ::uname(&names);
  return names.nodename;
}

std::string allowed_cpus() {
  std::array<cpu_set_t, 8> sets{};
  if (::sched_getaffinity(0, sizeof sets, sets.data()) != 0) return "";
  const auto allowed = [&](std::size_t cpu) { return CPU_ISSET_S(cpu, sizeof sets, sets.data()); };
  std::string ranges;
  for (std::size_t cpu = 0; cpu < sets.size() * CPU_SETSIZE; ++cpu) {
    if (!allowed(cpu)) continue;
    ranges += (ranges.empty() ? "" : ",") + std::to_string(cpu);
    const std::size_t first = cpu;
    while (allowed(cpu + 1)) ++cpu;
    if (cpu > first) ranges += "-" + std::to_string(cpu);
  }
  return ranges;
}

std::vector<std::string> command_line() {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen("/proc/self/cmdline", "re"),
                                                             std::fclose);
  std::vector<std::string> words;
  std::string word;
  for (int c = 0; file && (c = std::fgetc(file.get())) != EOF;) {
    if (c == '\0') {
      words.push_back(std::exchange(word, {}));
    } else {
      word += static_cast<char>(c);
    }
  }
  return words;
}

std::string launch_name() {
  std::string name = environment("PMIX_NAMESPACE");
  // Hydra starts its proxies with srun, so its ranks on the first node may see another step than the rest.
  const bool started_by_hydra = !environment("MPI_LOCALNRANKS").empty();
  if (name.empty() && !started_by_hydra)
    name = environment("SLURM_JOB_ID") + "-" + environment("SLURM_STEP_ID");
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

Usage Usage::now() {
  rusage used{};
  ::getrusage(RUSAGE_SELF, &used);
  return {precise_now(),
          nanoseconds(used.ru_utime),
          nanoseconds(used.ru_stime),
          used.ru_maxrss * 1024,
          used.ru_minflt,
          used.ru_majflt,
          used.ru_nvcsw,
          used.ru_nivcsw};
}

}  // namespace rankfit::runtime
