#include "planner/run_plan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>

#include "core/digest.hpp"
#include "core/process/environment.hpp"
#include "core/text.hpp"
#include "launch/profiling/profiling.hpp"
#include "launch/profiling/runtimes.hpp"
#include "launch/watch.hpp"
#include "planner/evidence/flaws.hpp"
#include "planner/history/lookup.hpp"
#include "planner/layout/threads.hpp"
#include "planner/placement_choice.hpp"
#include "planner/store/placement_cache.hpp"
#include "planner/store/schema.hpp"
#include "profiler/parts/output_name.hpp"
#include "report/text/metrics_text.hpp"

namespace rankfit {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Variable, name, value, is_path_list)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Launch, command, environment)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StartPlan, launch, files, table)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunPlan, start, note, is_declined, may_lack_mpi, remarks, store, watched)

namespace {

std::string lost_options(const RunOptions& options) {
  std::vector<std::string_view> lost;
  if (options.devices.gpu) lost.emplace_back("--gpu");
  if (options.devices.nic) lost.emplace_back("--nic");
  if (options.machine.names_hosts()) lost.emplace_back("the hosts given to rankfit");
  return lost.empty() ? "" : fmt::format(" (without {})", fmt::join(lost, " and "));
}

bool links_mpi(const Command& words) try {
  return library_of_program(words).has_value();
} catch (const InputError&) {
  return true;
}

std::uint32_t hosts_used(const Machine& machine, const Placement& placement) {
  const std::vector<std::uint32_t> counts = machine.ranks_per_host(placement);
  return static_cast<std::uint32_t>(std::ssize(counts) - std::ranges::count(counts, 0U));
}

class RunPlanner {
 public:
  RunPlanner(const RunOptions& options, const PlanFiles& files, const RunContext& context)
      : options_(options), files_(files), context_(context), reader_(options), store_(reader_.store()) {
    plan_.start.launch = {options.launch, {}};
  }

  RunPlan run() && {
    const bool learns = store_.has_value();
    learns ? look_up() : take_given_input();
    RunNote& note = plan_.note;
    note.links_mpi = links_mpi(note.identity.words);
    note.threads = openmp_threads(reader_.job());
    note.run.id = new_run_id();
    note.run.start_ns = context_.start_ns;
    note.run.user = user_name(::geteuid());
    note.run.batch_job = parts::batch_job_id();
    plan_.may_lack_mpi = note.source == RunNote::Source::none && (!note.links_mpi || note.run.ranks == 1) &&
                         lost_options(options_).empty() && !options_.is_verbose;
    if (!context_.watches && note.source == RunNote::Source::none)
      plan_.go_unwatched(options_, note.run.reason);
    if (!context_.is_dry && context_.watches) watch();
    return std::move(plan_);
  }

 private:
  void decline(const std::string& reason) {
    plan_.is_declined = !skip_reason_ || !skip_reason_->is_for_comparison;
    plan_.note.run.reason = reason;
    plan_.remarks = {as_typed_remark(options_, reason)};
  }

  /// Returns why the step failed, if it did.
  static std::optional<std::string> attempt(const std::function<void()>& step) try {
    step();
    return std::nullopt;
  } catch (const std::runtime_error& error) {
    return error.what();
  }

  void look_up() {
    const std::optional<std::string> obstacle = attempt([&] { reader_.count_ranks(); });
    JobInputs inputs = reader_.inputs(context_.standard_input);
    if (!context_.is_dry && !context_.failure) conclude_abandoned_runs(*store_, 2, &inputs.identity());
    StoreLookup lookup = look_up_job(*store_, inputs);
    plan_.note = std::move(lookup.note);
    runs_ = std::move(lookup.runs);
    if (obstacle) return decline(*obstacle);
    if (lookup.skip_reason && !options_.forces) skip_reason_ = {*lookup.skip_reason, true};
    if (lookup.profile) return try_to_map(lookup.profile->string());
    plan_.remarks = {fmt::format("{}; it runs as typed{}, and is recorded in {}", plan_.note.run.reason,
                                 lost_options(options_), printable((store_->folder() / "").string()))};
  }

  void take_given_input() {
    RunNote& note = plan_.note;
    note.source = RunNote::Source::given;
    note.identity.words = program_words(reader_.job());
    note.run.program = file_name_of(note.identity.words.front());
    std::error_code ignored;
    if (options_.input.file)
      note.run.profile = std::filesystem::absolute(*options_.input.file, ignored).lexically_normal();
    if (const auto fault = attempt([&] { store_ = Store::of_user(); })) unwatched_because_ = *fault;
    try_to_map(std::nullopt);
  }

  bool wants_devices() const { return options_.devices.gpu || options_.devices.nic; }

  void try_to_map(const std::optional<std::string>& stored) {
    if (skip_reason_ && !wants_devices()) return decline(skip_reason_->reason);
    plan_.note.was_planned = true;
    if (const auto fault = context_.failure ? context_.failure : attempt([&] { map(stored); }))
      decline(*fault);
  }

  void map(const std::optional<std::string>& stored) {
    const MapTask task = reader_.task(stored);
    RunNote& note = plan_.note;
    note.run.ranks = task.job.ranks;
    note.run.nodes = hosts_used(task.machine, task.baseline.placement);
    if (!stored && !task.profile.loads.empty()) expect_given(task.profile);
    if (!skip_reason_ && !options_.forces) skip_reason_ = skip_reason_by_runs(runs_, note.run.nodes);

    const PlacementChoice choice =
        skip_reason_ ? PlacementChoice{std::nullopt, skip_reason_->reason,
                                       skip_reason_->is_for_comparison ? std::nullopt : std::optional(1.0)}
                     : choose_placement(task, options_,
                                        {stored ? stored : options_.input.file, store_, !context_.is_dry,
                                         budget_for(task.profile)});
    note.run.predicted_speedup = choice.predicted_speedup;
    if (choice.placement) {
      start(task, *choice.placement, choice, choice.reason);
      note.run.action = Action::mapped;
      note.spared_nodes =
          note.run.nodes - std::min(note.run.nodes, hosts_used(task.machine, *choice.placement));
    } else if (wants_devices()) {
      start(task, task.baseline.placement, choice,
            "the ranks keep their default places, and get their devices: " + choice.reason);
    } else {
      decline((skip_reason_ ? "" : "no gain: ") + choice.reason +
              (choice.notes.empty() ? "" : " (" + choice.notes.front() + ")"));
    }
  }

  void expect_given(const Profile& profile) {
    const TrafficSignature traffic = signature_of(profile.traffic);
    if (!options_.input.phases) plan_.note.expected = traffic;
    Fingerprint key;
    key.add({static_cast<std::uint64_t>(traffic.messages), profile.traffic.ranks});
    for (const std::string& word : plan_.note.identity.words) key.add_text(word);
    plan_.note.length_key = key.text();
  }

  SearchBudget budget_for(const Profile& profile) const {
    if (const std::optional<double> seconds = options_.search.seconds()) return {*seconds};
    // A matrix says nothing of the job's length, and a mapper of the user's own cannot give its best so far.
    if (profile.loads.empty() || !parse_chain(options_.heuristic, {"--heuristic"}).program.empty())
      return {longest_search_seconds};
    double length = run_seconds(profile);
    for (const MeasuredRun& run : runs_) length = std::max(length, run.mpi_seconds);
    if (store_ && !plan_.note.length_key.empty())
      length = load_length(*store_, plan_.note.length_key).value_or(length);
    return search_budget(length * communication_share(profile));
  }

  void start(const MapTask& task, const Placement& placement, const PlacementChoice& choice,
             const std::string& remark) {
    plan_.start = plan_start(task, placement, options_, files_);
    plan_.note.run.reason = remark;
    plan_.remarks = {remark};
    std::vector<std::string> notes = choice.notes;
    if (!choice.has_summary) {
      if (const std::string origins = describe_origins(task.machine); !origins.empty())
        plan_.remarks.push_back(origins);
      for (const auto& list :
           {task.machine.parts().origins.notes, device_notes(task.machine, options_.devices)})
        notes.insert(notes.end(), list.begin(), list.end());
    }
    for (const std::string& text : notes) plan_.remarks.push_back("note: " + text);
  }

  void watch() {
    if (is_one_of_several_ranks())
      unwatched_because_ = "the launcher has started rankfit once for each rank; put it first";
    if (!unwatched_because_) {
      plan_.store = store_->folder();
      unwatched_because_ =
          attempt([&] { plan_.watched = watched_launch(plan_.start.launch, *store_, plan_.note); });
    }
    if (unwatched_because_) plan_.go_unwatched(options_, *unwatched_because_);
  }

  const RunOptions& options_;
  const PlanFiles& files_;
  const RunContext& context_;
  LaunchReader reader_;
  std::optional<Store> store_;
  RunPlan plan_;
  std::vector<MeasuredRun> runs_;
  std::optional<SkipReason> skip_reason_;
  std::optional<std::string> unwatched_because_;
};

}  // namespace

void RunPlan::go_unwatched(const RunOptions& options, const std::string& reason) {
  watched.reset();
  may_lack_mpi = false;
  if (note.source == RunNote::Source::none && !is_declined) {
    is_declined = true;
    note.run.reason = reason;
    remarks = {as_typed_remark(options, reason)};
  } else if (!is_declined) {
    remarks.push_back("note: this run is not watched: " + reason);
  }
}

std::string RunPlan::serialised() const {
  std::string bytes;
  nlohmann::json::to_cbor(*this, bytes);
  return bytes;
}

RunPlan RunPlan::deserialised(const std::string& bytes) {
  return nlohmann::json::from_cbor(bytes).get<RunPlan>();
}

RunPlan plan_run(const RunOptions& options, const PlanFiles& files, const RunContext& context) {
  return RunPlanner(options, files, context).run();
}

std::string as_typed_remark(const RunOptions& options, std::string_view reason) {
  return fmt::format("running the command as typed{}: {}", lost_options(options), reason);
}

}  // namespace rankfit
