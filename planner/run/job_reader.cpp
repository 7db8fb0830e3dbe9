#include "planner/run/job_reader.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <tuple>

#include "core/parameter.hpp"
#include "core/text.hpp"
#include "emitters/launcher_queries.hpp"
#include "planner/discovery/discovery.hpp"
#include "planner/discovery/machine_choice.hpp"
#include "planner/discovery/survey.hpp"
#include "planner/eligibility.hpp"
#include "planner/layout/layout_steps.hpp"
#include "planner/store/traffic_cache.hpp"
#include "profiler/format/input.hpp"
#include "profiler/parts/output_name.hpp"
#include "profiler/parts/variable_values.hpp"
#include "topology/allocation/allocation.hpp"

namespace rankfit {
namespace {

void decline_for(const std::optional<std::string>& obstacle) {
  if (obstacle) throw Declined(*obstacle);
}

Profile read_beside_job(const InputOptions& input) {
  if (input.file == "-") throw Declined("standard input is the job's; give the matrix as a file");
  if (std::error_code ignored;
      input.file && !names_foreign_set(*input.file) && !std::filesystem::exists(*input.file, ignored))
    throw Declined(*input.file +
                   ": cannot open it; check the path, or end it in '/' for a new folder of profiles");
  return input.read();
}

bool was_typed_alike(const Profile& profile, const StartingJob& job) {
  return shows_default(profile, job.ranks) && profile.launch == parts::without_private_values(job.launch);
}

/// A site may have Slurm fill its nodes, where the counts lead one to expect equal shares.
bool is_belied_by(const Profile& profile, const StartingJob& job, std::span<const Process> expected) {
  const auto host_count = [](std::span<const Process> processes) {
    const std::vector<std::string> names = host_names_of(processes);
    return std::set(names.begin(), names.end()).size();
  };
  const std::vector<Process> recorded = recorded_processes(profile);
  return was_typed_alike(profile, job) && host_count(recorded) == host_count(expected) &&
         !have_like_hosts(recorded, expected);
}

bool is_surveyed(const Reorderer& reorderer) {
  return reorderer.slots == Reorderer::Slots::surveyed || reorderer.slots == Reorderer::Slots::rehearsed;
}

std::string expected_origin(const LaunchOptions& line) {
  const std::optional<Allocation> allocation = present_allocation();
  return line.names_hosts() ? "the launch line"
         : allocation       ? fmt::format("the {} job", name_of(allocation->system))
                            : "this host";
}

}  // namespace

Declined::Declined(const std::string& reason) : std::runtime_error(printable(reason)) {}

JobReader::JobReader(const RunOptions& options)
    : options_(options),
      job_(options.launch),
      line_(launch_options_of(job_)),
      expected_ranks_(expected_ranks(job_, line_)) {
  job_.ranks = expected_ranks_;
}

std::optional<Store> JobReader::store() const {
  const InputOptions& input = options_.input;
  if (!input.is_given()) return Store::of_user();
  if (!input.file || names_foreign_set(*input.file) || !Store::is_named_by(*input.file)) return std::nullopt;
  return Store(parts::expand_output_name(*input.file, {std::to_string(::getpid())}));
}

Profile JobReader::read(const std::optional<std::string>& stored, const std::optional<Store>& cache) {
  return read_to(Extent::whole, stored, cache);
}

Profile JobReader::read_outline(const std::optional<std::string>& stored, const std::optional<Store>& cache) {
  return read_to(Extent::outline, stored, cache);
}

Profile JobReader::whole(Profile profile) const {
  if (read_whole_) profile = read_whole_();
  decline_for(profile_obstacle(profile));
  return profile;
}

Profile JobReader::read_to(Extent extent, const std::optional<std::string>& stored,
                           const std::optional<Store>& cache) {
  decline_for(options_.fault);
  InputOptions input = options_.input;
  if (stored) input.file = stored;
  input_name_ = input.name();
  const bool is_large = cache && input.file && !input.matrix.ranks && is_large_profile(*input.file);
  const auto read_large = [=](Extent wanted) {
    Selection selection = input.selection;
    selection.wants_events = true;
    selection.extent = wanted;
    return read_profile_by(*cache, *input.file, selection);
  };
  if (!input.selection.phases.is_default()) extent = Extent::whole;  // to check their names
  read_whole_ = nullptr;
  if (is_large && extent != Extent::whole) read_whole_ = [=] { return read_large(Extent::whole); };
  Profile profile = is_large ? read_large(extent) : read_beside_job(input);
  job_ = StartingJob(options_.launch, profile.library());
  job_.ranks = profile.traffic.ranks;
  line_ = launch_options_of(job_);
  // A recording is of this very line, however its ranks were counted.
  if (line_.ranks && !stored) require_ranks(profile, *line_.ranks);
  decline_for(profile_obstacle(profile));
  return profile;
}

void JobReader::require_ranks(const Profile& profile, std::size_t ranks) const {
  if (ranks != profile.traffic.ranks)
    throw Declined(fmt::format("{} is for {}, and the job has {}", input_name_,
                               counted(profile.traffic.ranks, "rank"), ranks));
}

Route JobReader::choose_route(const Profile& profile, const std::optional<Store>& memory) const {
  if (options_.plan.chooses_cores() || sends_job_elsewhere(options_.plan.machine, line_)) {
    if (options_.via == Mechanism::renumbering)
      throw Declined("renumbering cannot give the ranks other hosts, cores or devices");
    return {.way = Route::Way::binding};
  }
  if (job_.ranks == 1) throw Declined("one rank has no other to trade with");
  if (options_.via == Mechanism::renumbering) return {};

  Route route{.doubt = doubt_about_line(job_, line_, profile)};
  if (const auto earlier =
          memory && own_format(job_) != nullptr ? remembered_doubt(*memory, job_) : std::nullopt;
      earlier &&
      (!route.doubt || route.doubt->kind == Doubt::Kind::unseen || earlier->kind == Doubt::Kind::binding))
    route.doubt = earlier;
  route.may_fall_back = !options_.via && (!route.doubt || route.doubt->kind == Doubt::Kind::unseen);
  if (options_.via || route.doubt || options_.wants_files) route.way = Route::Way::reordering;
  return route;
}

Route JobReader::lay_out(Route route, const Profile& profile, const PreloadCheck& check_preload) const {
  if (route.way == Route::Way::binding) return {.way = route.way, .layout = layout_for_binding(profile)};
  if (options_.via == Mechanism::renumbering) check_preload(options_.launch);
  try {
    if (route.may_fall_back) check_preload(options_.launch);
  } catch (const InputError& error) {
    route.way = Route::Way::reordering;
    route.may_fall_back = false;
    route.doubt = {Doubt::Kind::unserved, error.what()};
  }
  if (route.way == Route::Way::renumbering) return {};

  try {
    route.layout.emplace(layout_for_launcher(profile, route.doubt));
  } catch (const std::runtime_error& error) {
    if (route.may_fall_back) return {};
    if (options_.via) throw;
    if (route.doubt.value().kind == Doubt::Kind::unserved) throw Declined(route.doubt->reason);
    throw Declined(fmt::format("{}, so its ranks are renumbered only with {} renumber; and {}",
                               route.doubt->reason, Parameter::via, error.what()));
  }
  return route;
}

JobLayout JobReader::layout_for_binding(const Profile& outline) const {
  decline_for(launcher_obstacle(job_));
  decline_for(line_obstacle(line_, options_.forces));
  decline_for(program_obstacle(job_, line_));
  Profile profile = whole(outline);
  MachineParts machine = parts_of(choose_machine(options_.plan, profile, job_));
  require_ranks(profile, line_.ranks ? *line_.ranks
                                     : default_rank_count(Machine(machine),
                                                          own_format(job_)->launcher->policy(job_), line_));
  decline_for(allocation_obstacle(job_, line_, static_cast<std::uint32_t>(machine.hosts.size())));
  JobLayout layout = lay_out_starting(job_, std::move(profile), std::move(machine), options_.plan);
  if (!options_.forces) decline_for(layout_obstacle(layout));
  return layout;
}

JobLayout JobReader::layout_for_launcher(const Profile& outline, const std::optional<Doubt>& doubt) const {
  decline_for(launcher_obstacle(job_));
  decline_for(reordering_obstacle(line_));
  decline_for(program_obstacle(job_, line_));
  const Reorderer& reorderer = own_format(job_)->launcher->reorderer;
  const auto is = [&](Doubt::Kind kind) { return doubt && doubt->kind == kind; };
  if (job_.is_library_guessed && reorderer.keeps_own_numbers && !options_.via)
    throw Declined("nothing shows that the program uses the MPI library whose module is loaded");
  if (reorderer.keeps_own_numbers && (is(Doubt::Kind::dependent) || is(Doubt::Kind::binding) ||
                                      (is(Doubt::Kind::unprovable) && !options_.via)))
    throw Declined(fmt::format("{} would not change the launcher's numbers either", reorderer.name));
  if (is(Doubt::Kind::binding) && !options_.via)
    throw Declined("it also chooses CPUs or devices, which ranks might share in another order");

  Profile profile = whole(outline);
  TypedProcesses typed{{}, "a short run of the launch line"};
  if (is_surveyed(reorderer) && options_.plan.machine.may_reach_hosts) {
    typed.processes = survey_processes({options_.launch, {}}, job_);
    require_ranks(profile, typed.processes.size());
  } else {
    if (expected_ranks_ == 0) throw Declined("the number of ranks is not on the launch line");
    require_ranks(profile, expected_ranks_);
    ExpectedProcesses expected = expected_processes(job_, line_);
    if (reorderer.slots == Reorderer::Slots::by_counts &&
        (!expected.are_certain || is_belied_by(profile, job_, expected.processes)))
      throw Declined(fmt::format("{} decides itself which of the job's nodes get how many ranks",
                                 own_format(job_)->launcher->program));
    typed = {std::move(expected.processes), expected_origin(line_)};
  }
  return lay_out_processes(job_, line_, std::move(profile), std::move(typed), options_.plan,
                           Delivery::by_reordering);
}

JobLayout JobReader::layout_of(Profile profile, std::vector<Process> processes,
                               const std::optional<Store>& memory) const {
  require_ranks(profile, processes.size());
  const auto barred =
      std::ranges::find_if(processes, [](const Process& one) { return !one.obstacle.empty(); });
  const bool is_barred = barred != processes.end();
  const std::optional<Doubt> doubt = is_barred      ? Doubt{Doubt::Kind::unprovable, barred->obstacle}
                                     : options_.via ? std::nullopt
                                                    : doubt_about_processes(processes);
  if (doubt) {
    if (memory) remember_doubt(*memory, job_, *doubt);
    throw Declined(is_barred ? doubt->reason + ", so its ranks cannot be renumbered"
                             : fmt::format("{}, so its ranks are renumbered only with {} renumber",
                                           doubt->reason, Parameter::via));
  }
  std::set<std::uint64_t> programs;
  for (const Process& process : processes) programs.insert(process.program);
  if (programs.size() == processes.size())
    throw Declined("no two ranks have the same program, arguments and folder, and so none may trade places");
  return lay_out_processes(job_, line_, std::move(profile), {std::move(processes), "the running job"},
                           options_.plan, Delivery::by_renumbering);
}

JobLayout JobReader::expected_layout(Profile profile) const {
  std::vector<Process> processes = expected_processes(job_, line_).processes;
  if (is_spread_as_recorded(profile, processes)) {
    for (const RankLoad& load : profile.loads)
      std::tie(processes[load.rank.value].cpus, processes[load.rank.value].node_kind) =
          std::tie(load.cpus, load.node_kind);
  }
  return lay_out_processes(job_, line_, std::move(profile), {std::move(processes), expected_origin(line_)},
                           options_.plan, Delivery::by_renumbering);
}

bool JobReader::is_spread_as_recorded(const Profile& profile, std::span<const Process> expected) const {
  return was_typed_alike(profile, job_) && have_like_hosts(expected, recorded_processes(profile));
}

bool JobReader::asks_for_slots(const Route& route) const {
  if (route.way != Route::Way::reordering) return route.way == Route::Way::renumbering;
  const Format* format = own_format(job_);
  return format == nullptr ? route.may_fall_back : is_surveyed(format->launcher->reorderer);
}

std::optional<JobLayout> JobReader::layout_as_recorded(const Profile& profile, const Route& route) const try {
  // Which GPUs a rank sees is known only once it runs.
  if (read_whole_ || profile.traffic.gpu || profile.used_gpus() || !asks_for_slots(route))
    return std::nullopt;
  const ExpectedProcesses expected = expected_processes(job_, line_);
  if (!expected.are_certain || !is_spread_as_recorded(profile, expected.processes)) return std::nullopt;
  JobLayout layout = expected_layout(profile);
  const bool lacks_network = layout.machine.hosts().size() > 1 &&
                             layout.machine.parts().origins.network.empty() && ranks_know_their_switches();
  return lacks_network ? std::nullopt : std::optional(std::move(layout));
} catch (const InputError&) {
  return std::nullopt;  // the hosts that the ranks name may still do
}

}  // namespace rankfit
