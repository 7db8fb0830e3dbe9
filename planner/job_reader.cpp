#include "planner/job_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include "cli/input.hpp"
#include "core/process/environment.hpp"
#include "core/text.hpp"
#include "launch/profiling/runtimes.hpp"
#include "planner/layout/threads.hpp"

namespace rankfit {
namespace {

[[noreturn]] void decline(const std::string& reason) { throw Declined(reason); }

/// A program that cannot be found is the sign of an option whose value was taken for it.
void require_programs(const LaunchLine& line, const LaunchOptions& launch_options) {
  for (const Section& section : line.sections) {
    const auto word =
        std::ranges::find_if(section.program, [](const std::string& one) { return one != "--"; });
    if (word == section.program.end()) decline("the launch line has no program");
    if (!find_program(*word) &&
        !find_program(std::filesystem::path(launch_options.folder.empty() ? "." : launch_options.folder) /
                      *word))
      decline(fmt::format("the launch line's program seems to be {}, which is not one on this host",
                          quote(*word)));
  }
}

/// Refuses a line that no placement can be added to.
void check_line(const Job& job, const LaunchOptions& launch_options, bool forces) {
  if (!launch_options.obstacle.empty()) decline(launch_options.obstacle);
  if (!launch_options.conflict.empty() && !forces)
    decline(fmt::format("{} is your own choice of placement; leave it out, or add --force",
                        quote(launch_options.conflict)));
  require_programs(own_format(job)->launcher->own_line(job).value(), launch_options);
}

/// On GPU nodes a rank's core and its GPU are often paired by its number on the host, so that stays.
void keep_order_on_hosts(MapRequest& request) {
  request.as_launched = [&machine = request.machine, usual = request.baseline](const Placement& placement) {
    std::vector<std::vector<Slot>> slots(machine.hosts().size());
    for (const Slot slot : usual) slots[machine.host_of(slot)].push_back(slot);
    std::vector<std::size_t> taken(slots.size(), 0);
    Placement ordered;
    for (const std::uint32_t host : hosts_of(machine, placement))
      ordered.push_back(slots[host][taken[host]++]);
    return ordered;
  };
}

/// Keeps the order of each host's ranks, but on the slots that srun grants a step with a count of CPUs per
/// task.
void keep_to_granted_slots(MapRequest& request) {
  request.as_launched = [&machine = request.machine](const Placement& placement) {
    Placement granted = bound_by_launcher(machine, hosts_of(machine, placement), Binding::by_package);
    Placement planned = placement;
    std::ranges::sort(granted);
    std::ranges::sort(planned);
    Placement moved;
    for (const Slot slot : placement)
      moved.push_back(granted[std::ranges::lower_bound(planned, slot) - planned.begin()]);
    return moved;
  };
}

}  // namespace

RunOptions::RunOptions() {
  search.time_limit = "10";
  // It often reads files that only the first host has.
  search.pins = "0";
}

std::vector<Argument> RunOptions::around(std::vector<Argument> own) {
  own.push_back({"--heuristic", "NAME", "As for 'map'", &heuristic});
  std::ranges::copy(device_arguments(devices), std::back_inserter(own));
  std::vector<Argument> all = machine.after(job.after(
      search.after(input.before(own, "A profile or a matrix; or the folder of a store, by default your own")),
      false));
  all.push_back({"launch", "WORD", "After '--': the launch line, as in 'srun ./app'", &launch, true, true});
  return all;
}

void RunOptions::settle() {
  launch = with_env_for_settings(std::move(launch));
  machine.needs_devices = devices.gpu || devices.nic;
}

Declined::Declined(const std::string& reason) : std::runtime_error(printable(reason)) {}

LaunchReader::LaunchReader(const RunOptions& options)
    : options_(options), job_(starting_job(options.launch, "")) {}

std::optional<Store> LaunchReader::store() const {
  const InputOptions& input = options_.input;
  if (!input.is_given()) return Store::of_user();
  input.check();
  if (!input.file || names_foreign_set(*input.file) || !Store::is_named_by(*input.file)) return std::nullopt;
  return Store(expanded_output_name(*input.file));
}

void LaunchReader::require_launcher() const {
  if (own_format(job_) == nullptr)
    decline(fmt::format("{} is not a launcher that rankfit knows",
                        quote(job_.launch.at(find_launcher(job_.launch, "mpirun mpiexec").value_or(0)))));
}

void LaunchReader::count_ranks() {
  require_launcher();
  launch_options_ = launch_options_of(job_);
  if (!launch_options_.ranks && !launch_options_.obstacle.empty()) decline(launch_options_.obstacle);
  job_.ranks = launch_options_.ranks ? *launch_options_.ranks : rank_count(parts_.emplace(parts({})));
}

JobInputs LaunchReader::inputs(int standard_input) const {
  return {job_, state_of_stream(standard_input), linked_libraries(program_words(job_))};
}

MachineParts LaunchReader::parts(const Profile& profile) const {
  // The hosts are asked only once. A profile knows better only of hosts that could not be asked.
  if (parts_ && options_.machine.may_reach_hosts && profile.node_xml.size() <= 1) return *parts_;
  return parts_of(options_.machine.description(profile, job_));
}

std::uint32_t LaunchReader::rank_count(const MachineParts& parts) const {
  return launch_options_.ranks
             ? *launch_options_.ranks
             : usual_rank_count(Machine(parts), own_format(job_)->launcher->policy(job_), launch_options_);
}

Profile LaunchReader::read_profile_from(const InputOptions& input) {
  if (input.file == "-") decline("standard input is the job's; give the matrix as a file");
  if (std::error_code ignored;
      input.file && !names_foreign_set(*input.file) && !std::filesystem::exists(*input.file, ignored))
    decline(*input.file + ": cannot open it; check the path, or end it in '/' for a new folder of profiles");
  Profile profile = input.read();
  job_ = starting_job(options_.launch, profile.mpi_library);
  require_launcher();
  launch_options_ = launch_options_of(job_);
  check_line(job_, launch_options_, options_.forces);
  return profile;
}

MapTask LaunchReader::task(const std::optional<std::string>& stored) {
  InputOptions input = options_.input;
  if (stored) input.file = stored;
  Profile profile = read_profile_from(input);
  const auto require_ranks = [&](std::uint32_t ranks) {
    if (ranks != profile.traffic.ranks)
      decline(fmt::format("{} is for {}, and the job has {}", input.name(),
                          counted(profile.traffic.ranks, "rank"), ranks));
  };
  if (launch_options_.ranks) require_ranks(*launch_options_.ranks);
  if (profile.unrecorded.contains(name_of(rankfit::parts::Gap::other_worlds)))
    decline("the job starts further processes, which a placement has no room for");
  job_.ranks = profile.traffic.ranks;
  MachineParts machine = parts(profile);
  require_ranks(rank_count(machine));
  const Format& format = *own_format(job_);
  const auto hosts = static_cast<std::uint32_t>(machine.hosts.size());
  // Such a step gets whichever nodes are idle, and others may be about to run beside it.
  if (format.launcher->policy(job_).distribution == Distribution::even &&
      std::min(launch_options_.hosts_wanted.value_or(hosts), job_.ranks) != hosts)
    decline(fmt::format("the launch line does not use all {} of the job; name its own with -w",
                        counted(hosts, "node")));
  JobLayout stage = options_.job.stage(std::move(machine), profile, job_, &format, "the launch line");
  if (&format == &mpich_format && !launch_options_.binding &&
      stage.machine.parts().origins.is_this_host_alone && 2 * job_.ranks <= stage.machine.slots() &&
      !options_.forces)
    decline("Hydra leaves these few ranks unbound, and other jobs on this host may want the same cores");
  return {std::move(stage), std::move(profile), job_, format};
}

MapRequest request_for(const MapTask& task, const RunOptions& options) {
  MapRequest request = task.request(parse_chain(options.heuristic, {"--heuristic"}), options.search.search(),
                                    options.search, true);
  if (launch_options_of(task.job).cpus_per_rank &&
      task.format.launcher->policy(task.job).distribution == Distribution::even)
    keep_to_granted_slots(request);
  const bool has_gpus =
      std::ranges::any_of(task.machine.parts().nodes, [](const Node& node) { return !node.gpus.empty(); });
  if (has_gpus && !options.devices.gpu && !request.may_pack && task.machine.distance_matrix() == nullptr)
    keep_order_on_hosts(request);
  return request;
}

}  // namespace rankfit
