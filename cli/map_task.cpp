#include "cli/map_task.hpp"

#include "cli/input.hpp"
#include "core/text.hpp"

namespace rankfit {
namespace {

Machine machine_with_room(const MachineOptions& options, const Job& job, const std::string& input) {
  Machine machine = options.machine(job);
  require_room(machine, job.ranks, input);
  return machine;
}

}  // namespace

MapTask::MapTask(const std::string& input, const std::optional<std::string>& phases,
                 const MachineOptions& options, const Format* chosen_format)
    : profile(read_input(input, phases)),
      machine(machine_with_room(options, job_of(profile), input)),
      format(chosen_format != nullptr ? *chosen_format : usual_format(job_of(profile))),
      baseline(baseline_for(profile, machine, options.launcher(&format, job_of(profile)))) {}

MapRequest MapTask::request(const Chain& chain, const Search& search, const SearchOptions& options) const {
  MapRequest request{profile.traffic, machine, baseline.placement, chain, search, options.threads(), {}};
  // A bare matrix or hierarchy poses an abstract problem, in which every slot is as good as any other.
  request.may_pack = options.may_pack() || profile.loads.empty() || machine.parts().fills_in_slot_order;
  if (format.as_launched != nullptr)
    request.as_launched = std::bind_front(format.as_launched, std::cref(machine));
  return request;
}

std::vector<Argument> MapOptions::arguments() {
  return machine.after(search.after(
      {{"input", "FILE", "A profile, or a Matrix Market matrix of bytes", &input},
       phase_argument(phases),
       {"--format", "NAME", choices(formats()) + "; by default slurm in a Slurm job, else openmpi", &format},
       {"--heuristic", "NAME", heuristics_help(), &heuristic}}));
}

const Format* MapOptions::chosen_format() const {
  return format ? &find_by_name(formats(), *format, "format", {"--format"}) : nullptr;
}

}  // namespace rankfit
