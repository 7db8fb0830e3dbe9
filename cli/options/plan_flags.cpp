#include "cli/options/plan_flags.hpp"

namespace rankfit {

std::vector<Argument> MapFlags::arguments(const std::vector<Argument>& own) {
  return joined({input.file_argument(),
                 own,
                 {choice("--format", formats(), "; by default the batch system's, else openmpi", &format),
                  {"--heuristic", "NAME", heuristics_help(), &heuristic}},
                 input.arguments(),
                 search.arguments(),
                 layout.arguments(),
                 machine.arguments()});
}

MapOptions MapFlags::parse() const {
  SearchOptions search_options = search.parse(heuristic);
  return {input.parse(), layout.parse(machine.parse(), std::move(search_options)), parse_format(format)};
}

std::vector<Argument> RunFlags::arguments(const std::string& time_limit, const std::vector<Argument>& own) {
  return joined({input.file_argument("A profile or a matrix; or the folder of a store, by default your own"),
                 own,
                 {{"--heuristic", "NAME", "As for 'map'", &heuristic}},
                 device_arguments(devices),
                 input.arguments(),
                 search.arguments({time_limit, "0"}),
                 layout.arguments_beside_a_line(),
                 machine.arguments(),
                 {{"launch", "WORD", "After '--': the launch line, as in 'srun ./app'", &launch,
                   Argument::Role::command_after_marker}}});
}

RunOptions RunFlags::parse_job() const {
  return {.launch = typed_line(),
          .input = input.is_given() ? input.parse() : InputOptions(),
          .lost_if_declined = lost_if_declined()};
}

PlanOptions RunFlags::parse_plan() const {
  PlanOptions options = layout.parse(machine.parse(), search.parse(heuristic));
  options.devices = devices;
  return options;
}

std::vector<std::string> RunFlags::lost_if_declined() const {
  std::vector<std::string> lost;
  if (devices.gpu) lost.emplace_back("--gpu");
  if (devices.nic) lost.emplace_back("--nic");
  if (machine.names_hosts()) lost.emplace_back("the hosts given to rankfit");
  return lost;
}

}  // namespace rankfit
