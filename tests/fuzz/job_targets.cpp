#include <cstdlib>

#include "core/text.hpp"
#include "emitters/formats.hpp"
#include "emitters/launcher_queries.hpp"
#include "planner/discovery/processes.hpp"
#include "tests/fuzz/scratch.hpp"
#include "tests/fuzz/targets.hpp"
#include "topology/allocation/allocation.hpp"

namespace rankfit {
namespace {

/// Sets the input's variables and no others, and returns its other words. The input can name no path and no
/// folder of programs, and so no launcher is started to ask for its version.
Command enter_job(const std::string& text) {
  const std::size_t divide = std::min(text.find("\n--\n"), text.size());
  const std::string file = as_file(text.substr(std::min(divide + 4, text.size())));
  const std::string script = replaced(replaced(text.substr(0, divide), "/", "_"), "=FILE", "=" + file);
  ::clearenv();
  Command line;
  for (const std::string_view row : words(script, "\n")) {
    const std::size_t equals = row.find_first_of("= ");
    if (equals != std::string_view::npos && row[equals] == '=') {
      const std::string name(row.substr(0, equals));
      ::setenv(name.c_str(), std::string(row.substr(equals + 1)).c_str(), 1);
    } else {
      for (const std::string_view word : words(row))
        line.emplace_back(word == "FILE" ? file : std::string(word.substr(0, word.find('\0'))));
    }
  }
  ::setenv("PATH", "/nonexistent", 1);
  ::unsetenv("FLUX_URI");
  return line;
}

/// A refusal of one step must not hide the next.
void attempt(const std::function<void()>& step) try { step(); } catch (const InputError&) {
  return;
}

void rewrite(const StartingJob& job, const Launcher& launcher, const LaunchOptions& options) {
  static const Node node = two_hosts().parts().nodes.front();
  const Placement typed{Slot(0), Slot(1), Slot(4), Slot(5)};
  const Placement placement{Slot(0), Slot(4), Slot(1), Slot(5)};
  const std::vector<std::vector<std::uint32_t>> cores{{0}, {1}, {2}, {3}, {0}, {1}, {2}, {3}};
  const auto wrapper = [](const BindTable&) { return Command{"rankfit", "bind", "table"}; };
  const std::vector<Variable> variables{{"LD_PRELOAD", "library", true}};
  attempt([&] { pass_to_ranks(job, variables); });
  if (launcher.start_in_blocks != nullptr)
    attempt([&] { launcher.start_in_blocks(job, {2, 2, 2, false, node}); });
  if (!options.obstacle.empty() || job.program.empty()) return;  // the planner declines these
  attempt([&] { launcher.start({job, options, two_hosts(), placement, "file", wrapper}); });
  if (launcher.reorderer.reorder != nullptr)
    launcher.reorderer.reorder({job, options, two_hosts(), typed, placement, cores, "file", wrapper});
}

}  // namespace

void fuzz_batch(const std::string& text) {
  if (has_long_range(text)) return;
  enter_job(text);
  const std::optional<Allocation> allocation = present_allocation();
  if (!allocation) return;
  require(!allocation->hosts.empty() &&
          (allocation->cpus.empty() || allocation->cpus.size() == allocation->hosts.size()));
  for (const Host& host : allocation->hosts) require(host.slots != 0U && host.memory_bytes != 0U);
}

void fuzz_launch(const std::string& text) {
  constexpr std::array libraries{"Open MPI v4.1.4", "Open MPI v5.0.3", "MPICH Version: 4.0.2",
                                 "Intel(R) MPI Library 2021.11",
                                 "MPI VERSION    : CRAY MPICH version 8.1.28"};
  if (has_long_range(text)) return;
  StartingJob job({"app"}, MpiLibrary::from_version_text(libraries[text.size() % libraries.size()]));
  job.launch = enter_job(text);
  job.ranks = 4;
  const Format* format = job.launch.empty() ? nullptr : own_format(job);
  if (format == nullptr) return;
  job.program = format->launcher->own_line(job).value().sections.front().program;
  const LaunchOptions options = launch_options_of(job);
  attempt([&] { require(expected_processes(job, options).processes.size() == job.ranks); });
  attempt([&] { default_rank_count(two_hosts(), format->launcher->policy(job), options); });
  rewrite(job, *format->launcher, options);
}

}  // namespace rankfit
