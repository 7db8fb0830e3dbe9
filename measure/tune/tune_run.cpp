#include "measure/tune/tune_run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>

#include "core/io/output_file.hpp"
#include "core/parallel.hpp"
#include "core/process/linked_libraries.hpp"
#include "core/text.hpp"
#include "launch/profiling/parts_folder.hpp"
#include "launch/profiling/preload.hpp"
#include "measure/trial/trial_launch.hpp"
#include "measure/trial/trial_run.hpp"
#include "planner/evidence/measured_runs.hpp"
#include "planner/layout/threads.hpp"
#include "planner/run/plan_files.hpp"
#include "profiler/parts/parts.hpp"

namespace rankfit {
namespace {

using TuneClock = std::chrono::steady_clock;

/// With the counts of the fullest host.
RankLayout layout_of_processes(std::span<const Process> processes, std::uint32_t threads) {
  std::map<std::string_view, std::uint32_t> counts;
  std::uint32_t most = 0;
  for (const Process& process : processes) most = std::max(most, ++counts[process.host]);
  return {static_cast<std::uint32_t>(counts.size()), most, threads};
}

bool is_same_result(const std::string& first, const std::string& later, double tolerance) {
  const std::optional<double> a = printed_number(first);
  const std::optional<double> b = printed_number(later);
  return a && b ? std::abs(*a - *b) <= tolerance * std::abs(*a) : first == later;
}

void fail_run(TimedRun& run, std::string reason) {
  run.seconds.reset();
  run.failure = std::move(reason);
}

class Tuner {
 public:
  Tuner(const Command& launch, const TuneSetup& setup)
      : setup_(setup), launcher_(launch), tuning_{.search = {space(), launcher_.typed_layout(), limits()}} {
    tuning_.has_timer = setup.stopwatch.has_timer();
    tuning_.notes = launcher_.notes();
  }

  Tuning run() && {
    LayoutSearch& search = tuning_.search;
    search.play([&](std::size_t entry, double limit) { return run_layout(entry, limit); },
                [&](std::size_t entry, const TimedRun& run) {
                  const std::optional<double> ended_after = search.entries[entry].ended_after;
                  tell(layout_name(search, entry), run, ended_after);
                });
    const std::optional<std::size_t> best = Standings(search.entries).choice();
    if (!best || search.stopped_by != 0) return std::move(tuning_);
    try {
      try_order(*best);
    } catch (const TrialInterrupted& interrupt) {
      search.stopped_by = interrupt.signal;
    } catch (const std::runtime_error& error) {
      tuning_.order_remark = fmt::format("not tried: {}", error.what());
    }
    return std::move(tuning_);
  }

 private:
  LayoutSpace space() const {
    LayoutSpace space = launcher_.space();
    space.fewest_nodes = setup_.fewest_nodes.value_or(space.nodes);
    require_within(space.fewest_nodes, 1, space.nodes, "number of nodes", {name_of(Parameter::min_nodes)});
    return space;
  }

  SearchLimits limits() const {
    SearchLimits limits{.has_timer = setup_.stopwatch.has_timer(),
                        .node_memory_bytes = launcher_.node_memory_bytes()};
    limits.most_runs = setup_.most_runs.value_or(limits.most_runs);
    if (const auto deadline = setup_.deadline)
      limits.seconds_left = [deadline] {
        return std::chrono::duration<double>(*deadline - TuneClock::now()).count();
      };
    return limits;
  }

  void tell(const std::string& name, const TimedRun& run, std::optional<double> ended_after) const {
    setup_.after_run(tuning_, name,
                     ended_after ? fmt::format("ended after {}, as it had lost", duration_text(*ended_after))
                                 : timed_run_text(run));
  }

  std::string log_for(std::string name, std::size_t run) const {
    std::ranges::replace(name, ' ', '-');
    return setup_.logs ? fmt::format("{}/{}.{}.log", *setup_.logs, name, run) : "";
  }

  std::string profile_path(std::size_t entry) const {
    return files_.shared_path(fmt::format("{}.profile", entry));
  }

  LayoutRun run_layout(std::size_t entry, double limit) {
    std::vector<LayoutLaunch>& launches = tuning_.launches;
    const RankLayout layout = tuning_.search.entries[entry].layout;
    const std::string name = layout_name(tuning_.search, entry);
    setup_.before_run(name);
    const bool is_first = entry == launches.size();
    if (is_first) {
      LayoutLaunch launch = entry == 0 ? launcher_.as_typed() : launcher_.launch_for(layout);
      const auto same =
          std::ranges::find_if(launches, [&](const LayoutLaunch& one) { return one.is_like(launch); });
      if (same != launches.end()) return {.same_as = same - launches.begin()};
      launches.push_back(std::move(launch));
      runs_.push_back(0);
      if (entry > 0 && !launcher_.keeps_to_own_cpus(launches.back()))
        return {.run = {.seconds = {},
                        .failure = "the launcher would put it on CPUs that the job does not own",
                        .last_output = "",
                        .result = {}}};
    }

    // Every run has the profiler, so that all pay for it alike.
    files_.write({{files_.shared_path(""), ""}});
    const Command& command = launches[entry].command;
    const PartsFolder parts = PartsFolder::create(profile_path(entry), command);
    TrialDeadline deadline = setup_.deadline;
    const Launch launch = with_profiler(command, parts);
    if (std::isfinite(limit)) {
      const auto end = TuneClock::now() +
                       std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(limit));
      deadline = std::min(end, deadline.value_or(end));
    }
    LayoutRun result{setup_.stopwatch.time(launch, log_for(name, ++runs_[entry]), deadline)};
    // A job that is told to stop may well exit with 0.
    if (result.run.stopped_by == 0 && !result.run.ran_out_of_time) {
      check_output(result.run);
      if (is_first && result.run.seconds) study(entry, parts, result);
    }
    parts.remove();
    return result;
  }

  static Launch with_profiler(const Command& command, const PartsFolder& folder) try {
    return with_preload(
        {command, {}}, command,
        {.variables = {{parts::folder_variable, folder.path()}, {parts::counters_variable, "none"}}});
  } catch (const InputError&) {
    return {command, {}};
  }

  void check_output(TimedRun& run) {
    const bool is_first = !std::ranges::any_of(tuning_.search.entries,
                                               [](const TuneEntry& one) { return !one.seconds.empty(); });
    if (run.lacks_timer && is_first)
      throw InputError(
          {name_of(Parameter::timer)}, "the first run has no usable time: " + run.failure,
          "make the first group match all of the seconds in the program's output:" + run.last_output);
    if (!run.seconds || !setup_.stopwatch.reads_result()) return;
    if (!run.result && !first_result_)
      throw InputError({name_of(Parameter::result)}, "it matches no line of the first run's output",
                       "check the pattern");
    if (!first_result_) first_result_ = run.result;
    if (!run.result) return fail_run(run, fmt::format("{} matches no line of its output", Parameter::result));
    if (!is_same_result(*first_result_, *run.result, setup_.tolerance))
      fail_run(run, fmt::format("its result is {}, not {}", quote(*run.result), quote(*first_result_)));
  }

  std::optional<Profile> profile_of(std::size_t entry, const PartsFolder& parts) const try {
    if (!parts.assemble(profile_path(entry))) return std::nullopt;
    LineReader lines(profile_path(entry));
    Profile profile = read_profile(lines, {.wants_threads = true});
    return profile.missing_ranks == 0 && !profile.loads.empty() ? std::optional(std::move(profile))
                                                                : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }

  /// What the first run of a layout shows of the launcher and of the program.
  void study(std::size_t entry, const PartsFolder& parts, LayoutRun& result) {
    LayoutLaunch& launch = tuning_.launches[entry];
    const RankLayout& layout = tuning_.search.entries[entry].layout;
    const std::optional<Profile> profile = profile_of(entry, parts);
    const std::vector<Process> seen =
        launch.processes.empty() && profile ? recorded_processes(*profile) : launch.processes;
    if (profile) {
      for (const RankLoad& load : profile->loads)
        result.peak_memory_bytes += static_cast<double>(load.peak_memory_bytes) / profile->traffic.ranks;
    }
    if (entry == 0) {
      result.lacks_threads = !may_have_threads(launch.command, profile);
      if (result.lacks_threads) launch.threads = 1;
      const std::uint32_t threads =
          launch.threads > 0 ? launch.threads : std::max(1U, profile ? profile->busy_threads : 1);
      result.seen_layout = seen.empty() ? RankLayout{layout.nodes, layout.ranks_per_node, threads}
                                        : layout_of_processes(seen, threads);
    } else if (const RankLayout real = layout_of_processes(seen, layout.threads);
               !seen.empty() && (seen.size() != layout.ranks() || real.nodes != layout.nodes ||
                                 real.ranks_per_node != layout.ranks_per_node)) {
      fail_run(result.run, fmt::format("the launcher has started {} on {} instead",
                                       counted(seen.size(), "rank"), counted(real.nodes, "node")));
    } else if (!launch.processes.empty() && !launcher_.is_bound_as_asked(launch, layout)) {
      tuning_.notes.push_back(fmt::format("the launcher has bound the ranks of {} otherwise than asked",
                                          layout_name(tuning_.search, entry)));
    }
    if (profile && !launcher_.passes_threads()) check_threads(entry, *profile, result);
  }

  bool may_have_threads(const Command& command, const std::optional<Profile>& profile) const {
    const Command program = profile ? profile->program : StartingJob(command).program;
    const bool is_unseen = program.empty() || !linked_mpi(program);
    return launcher_.passes_threads() || is_unseen || may_start_threads(program) ||
           (profile && profile->busy_threads > 1);
  }

  /// Many programs link OpenMP for a library's sake, and start as many threads whatever they are told.
  void check_threads(std::size_t entry, const Profile& profile, LayoutRun& result) {
    // A library's own threads may come and go, so the doubt is in favour of the program's.
    const auto [fewest, most] =
        std::ranges::minmax(profile.loads, {}, [](const RankLoad& load) { return load.threads.size(); });
    const std::uint32_t asked = tuning_.launches[entry].threads;
    if (asked == 1)
      threads_without_openmp_ = std::min(fewest.threads.size(), threads_without_openmp_.value_or(SIZE_MAX));
    if (asked <= 1 || entry == 0 || most.threads.size() > threads_without_openmp_.value_or(0) ||
        profile.busy_threads > 1)
      return;
    result.lacks_threads = true;
    fail_run(
        result.run,
        "the program has started no threads; if it takes their number as an argument, put {threads} there");
  }

  void try_order(std::size_t best) {
    constexpr std::uint32_t rounds = 3;
    const TuneEntry& entry = tuning_.search.entries[best];
    if (entry.layout.ranks() == 1) return;
    if (!std::filesystem::exists(profile_path(best)))
      throw std::runtime_error("the runs have left no profile");
    const double left = limits().seconds_left();
    if (left < 2 * rounds * entry.wall_seconds)
      throw std::runtime_error(fmt::format("the time of {} is used up", Parameter::minutes));
    setup_.before_run("mapping");
    RunOptions options{.launch = tuning_.launches[best].command, .input = {.file = profile_path(best)}};
    options.plan.search.time_limit = std::min(longest_search_seconds, left / 10);
    options.plan.search.threads = default_threads();
    const JobLayout layout = trial_layout(options, setup_.stopwatch, setup_.deadline);
    const std::vector<Proposal> proposals = propose(layout, options.plan, 1);
    if (const Verdict& verdict = proposals.front().plan.verdict; !verdict.use_it) {
      tuning_.order_remark = "keep the default: " + verdict.reason;
      return;
    }
    const auto name = [&](const TrialEntry& one) {
      return fmt::format("{}, {}", layout_name(tuning_.search, best),
                         one.name == "default" ? "in the default order" : "mapped");
    };
    tuning_.order =
        run_trial(layout, options, proposals,
                  {{std::min(rounds, setup_.most_runs.value_or(rounds)), setup_.deadline},
                   setup_.stopwatch,
                   setup_.logs,
                   [&](const TrialEntry& one, std::uint32_t /*round*/) { setup_.before_run(name(one)); },
                   [&](const TrialEntry& one, std::uint32_t /*round*/, const TimedRun& run) {
                     tell(name(one), run, std::nullopt);
                   },
                   [](const Trial& /*so_far*/) {}});
    tuning_.search.stopped_by = tuning_.order->stopped_by;
    if (tuning_.order->outcome != Trial::Outcome::winner) return;
    // The real job has another input, and without this would have to run once as typed.
    const std::string kept =
        fmt::format("{}-{}.tuned.profile", program_name(layout.profile), layout.job.ranks);
    write_output(kept, [&](std::ostream& out) { out << std::ifstream(profile_path(best)).rdbuf(); });
    tuning_.order_profile = std::filesystem::absolute(kept);
  }

  const TuneSetup& setup_;
  LayoutLauncher launcher_;
  Tuning tuning_;
  PlanFiles files_;
  std::vector<std::size_t> runs_;  // of each entry
  std::optional<std::string> first_result_;
  std::optional<std::size_t> threads_without_openmp_;  // the first, and the MPI library's own
};

}  // namespace

std::size_t ranks_of(const Tuning& tuning, std::size_t entry) {
  const bool is_seen = entry == 0 && !tuning.launches.empty() && !tuning.launches.front().processes.empty();
  return is_seen ? tuning.launches.front().processes.size() : tuning.search.entries[entry].layout.ranks();
}

std::string layout_name(const LayoutSearch& search, std::size_t entry) {
  if (entry == 0) return "as typed";
  const RankLayout& layout = search.entries[entry].layout;
  const LayoutSpace& space = search.space;
  return fmt::format("{}x{}{}{}{}", layout.ranks_per_node, layout.threads,
                     space.uses_hardware_threads(layout) ? " SMT" : "",
                     !space.has_spare_cores(layout) ? ""
                     : layout.is_spread             ? " spread"
                                                    : " compact",
                     layout.nodes == space.nodes ? "" : " on " + counted(layout.nodes, "node"));
}

Tuning tune(const Command& launch, const TuneSetup& setup) { return Tuner(launch, setup).run(); }

}  // namespace rankfit
