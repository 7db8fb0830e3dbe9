#include "cli/launch_task.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "cli/input.hpp"
#include "core/environment.hpp"
#include "core/text.hpp"
#include "launch/child.hpp"
#include "launch/profile_store.hpp"
#include "launch/starting_job.hpp"

namespace rankfit {
namespace {

[[noreturn]] void decline(const std::string& reason) { throw Declined(reason); }

/// A program that cannot be found is the sign of an option whose value was taken for it.
void require_programs(const LaunchLine& line, const Wishes& wishes) {
  for (const Section& section : line.sections) {
    const auto word =
        std::ranges::find_if(section.program, [](const std::string& one) { return one != "--"; });
    if (word == section.program.end()) decline("the launch line has no program");
    if (!find_program(*word) &&
        !find_program(std::filesystem::path(wishes.folder.empty() ? "." : wishes.folder) / *word))
      decline(fmt::format("the launch line's program seems to be {}, which is not one on this host",
                          quote(*word)));
  }
}

/// Refuses a line that no placement can be added to.
void check_line(const Job& job, const Wishes& wishes, bool forces) {
  if (!wishes.obstacle.empty()) decline(wishes.obstacle);
  if (!wishes.conflict.empty() && !forces)
    decline(fmt::format("{} is your own choice of placement; leave it out, or add --force",
                        quote(wishes.conflict)));
  require_programs(own_format(job)->launcher->own_line(job).value(), wishes);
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

class LaunchReader {
 public:
  explicit LaunchReader(const RunOptions& options) : options_(options), input_(options.input) {}

  LaunchTask run() && {
    input_.check();
    if (input_.file == "-") decline("standard input is the job's; give the matrix as a file");
    const bool is_foreign = input_.file && names_foreign_set(*input_.file);
    const bool has_store = input_.file && !is_foreign && ProfileStore::is_named_by(*input_.file);
    if (std::error_code ignored;
        !has_store && !is_foreign && input_.file && !std::filesystem::exists(*input_.file, ignored))
      decline(*input_.file +
              ": cannot open it; check the path, or end it in '/' for a new folder of profiles");
    if (!has_store) profile_ = input_.read();
    job_ = starting_job(options_.launch, profile_.mpi_library);
    if (own_format(job_) == nullptr)
      decline(fmt::format("{} is not a launcher that rankfit knows",
                          quote(job_.launch.at(find_launcher(job_.launch, "mpirun mpiexec").value_or(0)))));
    wishes_ = wishes_of(job_);
    if (has_store) {
      if (!wishes_.ranks && !wishes_.obstacle.empty()) decline(wishes_.obstacle);
      job_.ranks = wishes_.ranks ? *wishes_.ranks : rank_count(parts());
      const ProfileStore store(*input_.file);
      input_.file = store.find(job_);
      if (!input_.file) return {std::nullopt, std::nullopt, store.path_for(job_)};
      profile_ = input_.read();
      if (job_.mpi_library.empty()) job_.mpi_library = profile_.mpi_library;
    }
    check_line(job_, wishes_, options_.forces);
    return {task(), input_.file, {}};
  }

 private:
  MachineParts parts() const { return parts_of(options_.machine.description(profile_, job_)); }

  std::uint32_t rank_count(const MachineParts& parts) const {
    return wishes_.ranks ? *wishes_.ranks
                         : usual_rank_count(Machine(parts), own_format(job_)->launcher->habit(job_), wishes_);
  }

  void require_ranks(std::uint32_t ranks) const {
    if (ranks != profile_.traffic.ranks)
      decline(fmt::format("{} is for {}, and the job has {}", input_.name(),
                          counted(profile_.traffic.ranks, "rank"), ranks));
  }

  MapTask task() {
    if (wishes_.ranks) require_ranks(*wishes_.ranks);
    if (std::ranges::any_of(profile_.unrecorded, [](const std::string& what) {
          return what.find("spawned") != std::string::npos;
        }))
      decline("the job starts further processes, which a placement has no room for");
    job_.ranks = profile_.traffic.ranks;
    MachineParts machine = parts();
    require_ranks(rank_count(machine));
    const Format& format = *own_format(job_);
    const auto hosts = static_cast<std::uint32_t>(machine.hosts.size());
    // Such a step gets whichever nodes are idle, and others may be about to run beside it.
    if (format.launcher->habit(job_).dealing == Dealing::even &&
        std::min(wishes_.hosts_wanted.value_or(hosts), job_.ranks) != hosts)
      decline(fmt::format("the launch line does not use all {} of the job; name its own with -w",
                          counted(hosts, "node")));
    Stage stage = options_.job.stage(std::move(machine), profile_, job_, &format, "the launch line");
    if (&format == &mpich_format && !wishes_.binding && stage.machine.parts().origins.hosts == "this host" &&
        2 * job_.ranks <= stage.machine.slots() && !options_.forces)
      decline("Hydra leaves these few ranks unbound, and other jobs on this host may want the same cores");
    return {std::move(stage), std::move(profile_), job_, format};
  }

  const RunOptions& options_;
  InputOptions input_;
  Profile profile_;
  Job job_;
  Wishes wishes_;
};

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
      search.after(input.before(own, "A profile, a matrix, or a folder in which the job keeps its profiles")),
      false));
  all.push_back({"launch", "WORD", "After '--': the launch line, as in 'srun ./app'", &launch, true, true});
  return all;
}

void RunOptions::settle() {
  launch = with_env_for_settings(std::move(launch));
  machine.needs_devices = devices.gpu || devices.nic;
}

Declined::Declined(const std::string& reason) : std::runtime_error(printable(reason)) {}

LaunchTask prepare_launch(const RunOptions& options) { return LaunchReader(options).run(); }

MapRequest request_for(const MapTask& task, const RunOptions& options) {
  MapRequest request = task.request(parse_chain(options.heuristic, {"--heuristic"}), options.search.search(),
                                    options.search, true);
  if (wishes_of(task.job).cpus_per_rank && task.format.launcher->habit(task.job).dealing == Dealing::even)
    keep_to_granted_slots(request);
  const bool has_gpus =
      std::ranges::any_of(task.machine.parts().nodes, [](const Node& node) { return !node.gpus.empty(); });
  if (has_gpus && !options.devices.gpu && !request.may_pack && task.machine.table() == nullptr)
    keep_order_on_hosts(request);
  return request;
}

}  // namespace rankfit
