#include "planner/run/run_plan.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <stdexcept>
#include <utility>

#include "core/digest.hpp"
#include "core/parameter.hpp"
#include "core/process/environment.hpp"
#include "core/process/linked_libraries.hpp"
#include "core/text.hpp"
#include "planner/evidence/flaws.hpp"
#include "planner/history/lookup.hpp"
#include "planner/layout/threads.hpp"
#include "planner/learning.hpp"
#include "planner/mending/evidence.hpp"
#include "planner/mending/mending.hpp"
#include "planner/run/job_reader.hpp"
#include "planner/run/time_budget.hpp"
#include "planner/store/job_notes.hpp"
#include "planner/store/recordings.hpp"
#include "profiler/parts/output_name.hpp"
#include "profiler/parts/variable_values.hpp"

namespace rankfit {
namespace {

constexpr std::string_view crowding_text = "busy threads took turns on some CPUs while others stood idle";

std::string without_text(std::span<const std::string> lost) {
  return lost.empty() ? "" : fmt::format(" (without {})", fmt::join(lost, " and "));
}

/// Returns why the step failed, if it did.
std::optional<std::string> failure_of(const std::function<void()>& step) try {
  step();
  return std::nullopt;
} catch (const std::runtime_error& error) {
  return error.what();
}

class RunPlanner {
 public:
  RunPlanner(const RunOptions& options, const PlanFiles& files, const RunContext& context)
      : options_(options), files_(files), context_(context), reader_(options), store_(reader_.store()) {
    plan_.start.launch = {options.launch, {}};
    plan_.lost_if_declined = options.lost_if_declined;
  }

  RunPlan run() && {
    store_ ? look_up() : take_given_input();
    RunNote& note = plan_.note;
    note.links_mpi = linked_mpi(note.identity.words).has_value();
    note.threads = openmp_threads(reader_.job());
    note.granted_cpus = cpus_granted_by_slurm();
    note.run.id = new_run_id();
    note.run.start_ns = context_.start_ns;
    note.run.user = user_name(::geteuid());
    note.run.batch_job = parts::batch_job_id();
    plan_.may_lack_mpi = note.source == RunNote::Source::none && (!note.links_mpi || note.run.ranks == 1) &&
                         options_.lost_if_declined.empty() && !context_.show;
    if (store_) plan_.store = store_->folder();
    return std::move(plan_);
  }

  RunPlan complete(RunPlan begun, const std::function<std::string()>& await_processes) && {
    plan_ = std::move(begun);
    plan_.remarks.clear();
    const DeferredPlan deferred = std::exchange(plan_.deferred, std::nullopt).value();
    clock_.restart(deferred.seconds_spent);
    if (!plan_.store.empty()) store_ = Store(plan_.store);
    if (plan_.note.source == RunNote::Source::recording) runs_ = runs_of(store_.value(), plan_.note.kin);
    keep_runs_bound_alike();
    const auto renumber = [&] {
      enforce_limit(deferred.profile);
      Profile profile = reader_.read(deferred.profile, store_);
      budget_.require_time_to_plan();
      std::vector<Process> processes = parse_processes(clock_.without_waits(await_processes));
      const JobLayout layout = reader_.layout_of(std::move(profile), std::move(processes), store_);
      place(layout, deferred.profile);
    };
    if (const auto fault = failure_of(renumber)) decline(*fault);
    return std::move(plan_);
  }

 private:
  void decline(const std::string& reason) {
    clock_.clear_alarm();
    plan_.decline(reason);
    if (skip_ && skip_->is_for_comparison) plan_.is_declined = false;
  }

  void look_up() {
    JobInputs inputs(reader_.job(), state_of_stream(context_.standard_input));
    if (context_.before_lookup) context_.before_lookup(*store_, inputs.identity());
    clock_.restart();
    StoreLookup lookup = look_up_job(*store_, inputs);
    plan_.note = std::move(lookup.note);
    runs_ = std::move(lookup.runs);
    plan_.note.binding = binding_fingerprint(reader_.job(), reader_.line());
    if (options_.fault) return decline(*options_.fault);
    mend(crowded_threads(runs_, plan_.note.binding));
    const bool is_mending_in_doubt =
        plan_.note.was_mended && !is_mending_confirmed(runs_, plan_.note.binding);
    keep_runs_bound_alike();
    if (!lookup.flaw.empty()) return decline("its profile is nothing to map by: " + lookup.flaw);
    if (is_mending_in_doubt) return decline("this run times the new binding alone");
    if (lookup.skip_reason && !options_.forces) skip_ = {*lookup.skip_reason, true};
    if (options_.mends_binding && !options_.forces && lacks_run_to_mend_by(runs_, plan_.note.binding))
      skip_ = {fmt::format("{}, and a run as typed is to show whether to mend that", crowding_text), true};
    if (lookup.profile) return try_to_map(lookup.profile->string());
    plan_.remarks = {fmt::format("{}; it runs as typed{}, and is recorded in {}", plan_.note.run.reason,
                                 without_text(options_.lost_if_declined),
                                 printable((store_->folder() / "").string()))};
  }

  void warn_of_crowding(std::string_view obstacle, std::string_view remedy) {
    plan_.binding_remark =
        fmt::format("warning: {}, and the binding stays as typed: {}; {}", crowding_text, obstacle, remedy);
  }

  /// `threads` are the busy ones of a run in which they took turns; none if they did not.
  void mend(const std::vector<std::uint32_t>& threads) {
    if (threads.empty() || !options_.mends_binding || options_.plan.chooses_cores() || context_.failure)
      return;
    RunNote& note = plan_.note;
    if (const auto reason = options_.forces ? std::nullopt : reason_not_to_mend(runs_, note.binding))
      return warn_of_crowding(*reason, fmt::format("{} tries again", Parameter::force));
    if (!options_.plan.machine.may_reach_hosts) {
      plan_.binding_remark =
          fmt::format("note: {}; unlike a dry run, a real one tries to mend that", crowding_text);
      return;
    }
    Mending mending;
    if (const auto obstacle = failure_of([&] {
          mending = clock_.without_waits([&] { return plan_mending(reader_.job(), threads, files_); });
        })) {
      note.was_planned = true;
      return warn_of_crowding(*obstacle, remedy_for_crowding(reader_.job(), threads));
    }
    plan_.start = std::move(mending.start);
    if (!options_.verifies) plan_.start.slots.clear();
    plan_.binding_remark = fmt::format("mended the binding, as {}: {}", crowding_text, mending.change);
    note.run.action = Action::mapped;
    note.was_mended = note.keeps_order = true;
  }

  /// A placement is judged against the runs that differ from it in nothing else.
  void keep_runs_bound_alike() {
    std::erase_if(runs_, [&](const MeasuredRun& run) { return run.was_mended != plan_.note.was_mended; });
  }

  /// A profile of the user's counts only for the line and the threads that it was recorded with.
  void check_given_binding(const Profile& profile) {
    if (!options_.mends_binding || options_.plan.chooses_cores() || !waited_for_cpus(profile.loads) ||
        profile.was_mapped || profile.launch != parts::without_private_values(options_.launch) ||
        !options_.input.file)
      return;
    LineReader lines(*options_.input.file);
    const std::vector<std::uint32_t> threads =
        crowded_threads(read_profile(lines, {.wants_threads = true}), cpus_granted_by_slurm());
    const std::uint32_t asked = openmp_threads(reader_.job());
    if (!threads.empty() && (asked == 0 || asked == std::ranges::max(threads)))
      warn_of_crowding("with a named profile, no history could confirm a change",
                       "leave the profile out, or " + remedy_for_crowding(reader_.job(), threads));
  }

  void take_given_input() {
    RunNote& note = plan_.note;
    note.source = RunNote::Source::given;
    note.identity.words = program_words(reader_.job());
    note.run.program = file_name_of(note.identity.words.front());
    std::error_code ignored;
    if (options_.input.file)
      note.run.profile = std::filesystem::absolute(*options_.input.file, ignored).lexically_normal();
    plan_.store_fault = failure_of([&] { store_ = Store::of_user(); }).value_or("");
    try_to_map(std::nullopt);
  }

  void try_to_map(const std::optional<std::string>& stored) {
    if (skip_ && !options_.plan.devices.any()) return decline(skip_->reason);
    plan_.note.was_planned = true;
    if (const auto fault = context_.failure ? context_.failure : failure_of([&] { map(stored); }))
      decline(*fault);
  }

  void map(const std::optional<std::string>& stored) {
    enforce_limit(stored);
    Profile profile = reader_.read_outline(stored, store_);
    plan_.note.run.ranks = profile.traffic.ranks;
    if (!stored && !profile.loads.empty()) expect_given(profile), check_given_binding(profile);
    if (plan_.note.was_mended && context_.is_dry)
      return decline("a dry run does not plan on the new binding");
    const Route chosen = clock_.without_waits([&] { return reader_.choose_route(profile, store_); });
    if (stored && !promises_gain(profile, chosen, *stored)) return;
    const Route route =
        clock_.without_waits([&] { return reader_.lay_out(chosen, profile, context_.check_preload); });
    if (route.layout && plan_.note.was_mended) {
      if (!route.may_fall_back) return decline("a mended job is mapped only by renumbering");
    } else if (route.layout) {
      const std::optional<std::string> fault = failure_of([&] { place(*route.layout, stored); });
      if (fault && !route.may_fall_back) throw Declined(*fault);
      if (!fault && route.doubt && !options_.via && plan_.note.run.action == Action::mapped)
        plan_.remarks.push_back("note: the ranks are not renumbered inside MPI, as " +
                                printable(route.doubt->reason));
      if (!fault) return;
    }
    // The library itself may be why the job has failed, so it is then left out.
    if (!options_.forces) skip_ = skip_reason_by_failures(runs_);
    if (skip_) return decline(skip_->reason);
    if (context_.is_dry) return foresee(reader_.whole(std::move(profile)), stored);
    plan_.deferred = {stored, options_.via.has_value(), "", clock_.seconds()};
    if (stored && reader_.job().program.empty() && !profile.program.empty())
      plan_.deferred->program = file_name_of(profile.program.front());
  }

  /// A short job is first planned on the recorded slots, and declined if that leaves no gain.
  bool promises_gain(const Profile& profile, const Route& route, const std::string& stored) {
    const std::optional<ShortJob> job = short_job_of(runs_);
    const SearchOptions& search = options_.plan.search;
    if (!job || options_.forces || plan_.note.was_mended || search.time_limit ||
        !search.chain.program.empty() || trial_to_follow(options_, stored))
      return true;
    const std::optional<JobLayout> layout = reader_.layout_as_recorded(profile, route);
    if (!layout) return true;
    const double reading_seconds = clock_.seconds();
    std::optional<Plan> to_show;
    const PlanViewer hold_back = [&](const JobLayout& /*layout*/, const Plan& plan) { to_show = plan; };
    PlacementChoice choice = choose(*layout, stored, context_.show ? hold_back : nullptr);
    clock_.restart(reading_seconds);
    plan_.has_searched = choice.was_searched;
    if (choice.placement) {
      const auto reason =
          choice.predicted_speedup ? job->reason_not_to_place(*choice.predicted_speedup) : std::nullopt;
      if (!reason) return true;
      choice = {std::nullopt, *reason, choice.predicted_speedup};
    }
    if (to_show) context_.show(*layout, *to_show);
    plan_.note.was_declined_unasked = true;
    follow(*layout, choice);
    return false;
  }

  /// Unless a profile shows the ranks' CPUs, a gain within the hosts cannot be ruled out.
  void foresee(Profile profile, const std::optional<std::string>& stored) {
    budget_.require_time_to_plan();
    const JobLayout layout = reader_.expected_layout(std::move(profile));
    place(layout, stored);
    if (!plan_.is_declined) {
      plan_.remarks.emplace_back(
          "note: a real run plans on the slots that its ranks turn out to have, and needs rankfit to start "
          "the command");
    } else if (!skip_ && layout.processes.front().cpus.empty() && layout.machine.hosts().size() == 1) {
      plan_.is_declined = false;
      plan_.remarks = {
          "the ranks will be mapped by renumbering inside MPI, if that gains on the CPUs that they get"};
    }
  }

  void place(const JobLayout& layout, const std::optional<std::string>& stored) {
    if (!stored && !layout.profile.loads.empty() && plan_.note.length_key.empty())
      expect_given(layout.profile);
    follow(layout, choose(layout, stored ? stored : options_.input.file, context_.show));
  }

  void follow(const JobLayout& layout, const PlacementChoice& choice) {
    clock_.clear_alarm();
    RunNote& note = plan_.note;
    if (!note.was_mended) note.run.predicted_speedup = choice.predicted_speedup;
    if (choice.placement) {
      start(layout, *choice.placement, choice, choice.reason + "; " + way_of(layout));
      note.run.action = Action::mapped;
      note.keeps_order = false;
      note.spared_nodes =
          note.run.nodes - std::min(note.run.nodes, layout.machine.hosts_used(*choice.placement));
    } else if (options_.plan.devices.any()) {
      start(layout, layout.baseline.placement, choice,
            "the ranks keep their default places, and get their devices: " + choice.reason);
    } else {
      decline((!skip_ && choice.predicted_speedup == 1 ? "no gain: " : "") + choice.reason +
              (choice.notes.empty() ? "" : " (" + choice.notes.front() + ")"));
    }
  }

  std::optional<SkipReason> reason_to_skip(const Profile& profile) const {
    const RunNote& note = plan_.note;
    if (const std::optional<std::string> tie = tie_to_hosts(profile)) return SkipReason{*tie};
    if (store_ && !note.length_key.empty() && had_other_partners(*store_, note.length_key))
      return SkipReason{
          fmt::format("in this job's last run, the ranks had other partners than in {}; record the job anew",
                      printable(note.run.profile))};
    return skip_reason_by_runs(runs_, note.run.nodes);
  }

  void enforce_limit(const std::optional<std::string>& stored) {
    if (!context_.show) budget_.enforce(stored ? stored : options_.input.file, store_);
  }

  PlacementChoice choose(const JobLayout& layout, const std::optional<std::string>& input,
                         const PlanViewer& show) {
    plan_.note.run.nodes = layout.machine.hosts_used(layout.baseline.placement);
    if (!skip_ && !options_.forces) skip_ = reason_to_skip(layout.profile);
    if (skip_)
      return {std::nullopt, skip_->reason, skip_->is_for_comparison ? std::nullopt : std::optional(1.0)};
    SearchContext search{input, std::nullopt, budget_.for_search(layout.profile, longest_run(layout.profile)),
                         show};
    if (store_) search.cache = PlanCache{.store = *store_, .is_written = !context_.is_dry};
    search.has_searched = plan_.has_searched;
    if (plan_.note.source == RunNote::Source::recording && options_.input.selection.phases.is_default())
      search.later_runs = later_runs_of(runs_, plan_.note.kin.front().id, plan_.note.run.nodes);
    return choose_placement(layout, options_, search);
  }

  void expect_given(const Profile& profile) {
    const TrafficSignature traffic = signature_of(profile.traffic);
    if (options_.input.selection.phases.is_default()) plan_.note.expected = traffic;
    Fingerprint key;
    key.add({static_cast<std::uint64_t>(traffic.messages), profile.traffic.ranks});
    for (const int partner : traffic.partners) key.add({static_cast<std::uint64_t>(partner)});
    for (const std::string& word : plan_.note.identity.words) key.add_text(word);
    plan_.note.length_key = key.text();
  }

  double longest_run(const Profile& profile) const {
    double length = run_seconds(profile);
    for (const MeasuredRun& run : runs_) length = std::max(length, run.mpi_seconds);
    if (!store_ || plan_.note.length_key.empty()) return length;
    return load_length(*store_, plan_.note.length_key).value_or(length);
  }

  void start(const JobLayout& layout, const Placement& placement, const PlacementChoice& choice,
             const std::string& remark) {
    plan_.start = plan_launch(layout, placement, options_, files_);
    plan_.note.run.reason = plan_.note.was_mended ? plan_.binding_remark + "; " + remark : remark;
    plan_.remarks = {remark};
    std::vector<std::string> notes = choice.notes;
    if (!choice.was_shown) {
      if (const std::string origins = describe_origins(layout.machine); !origins.empty())
        plan_.remarks.push_back(origins);
      for (const auto& list :
           {layout.machine.parts().origins.notes, device_notes(layout.machine, options_.plan.devices)})
        notes.insert(notes.end(), list.begin(), list.end());
    }
    for (const std::string& text : notes) plan_.remarks.push_back("note: " + text);
  }

  const RunOptions& options_;
  const PlanFiles& files_;
  const RunContext& context_;
  TimeBudget budget_{options_};
  PlanningClock& clock_ = budget_.clock();
  JobReader reader_;
  std::optional<Store> store_;
  RunPlan plan_;
  std::vector<MeasuredRun> runs_;
  std::optional<SkipReason> skip_;
};

}  // namespace

void RunPlan::decline(const std::string& reason) {
  if (note.was_mended) {
    note.run.reason = fmt::format("{}; the ranks keep their order: {}", binding_remark, reason);
    return remarks.clear();
  }
  is_declined = true;
  note.run.reason = binding_remark.empty() ? reason : binding_remark + "; " + reason;
  remarks = {as_typed_remark(lost_if_declined, reason)};
}

RunPlan plan_run(const RunOptions& options, const PlanFiles& files, const RunContext& context) {
  return RunPlanner(options, files, context).run();
}

RunPlan complete_plan(const RunOptions& options, RunPlan plan, const RunContext& context,
                      const std::function<std::string()>& await_processes) {
  const PlanFiles none;
  return RunPlanner(options, none, context).complete(std::move(plan), await_processes);
}

std::string as_typed_remark(std::span<const std::string> lost, std::string_view reason) {
  return fmt::format("running the command as typed{}: {}", without_text(lost), reason);
}

}  // namespace rankfit
