#include "cli/options/plan_flags.hpp"

#include <array>

#include "core/text.hpp"

namespace rankfit {
namespace {

struct NamedMechanism {
  std::string_view name;
  Mechanism mechanism;
};
constexpr std::array mechanisms{NamedMechanism{"renumber", Mechanism::renumbering},
                                NamedMechanism{"launcher", Mechanism::launcher}};

}  // namespace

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
  return joined(
      {input.file_argument("A profile or a matrix; or the folder of a store, by default your own"),
       own,
       {choice("--via", mechanisms,
               ": the one way to give the ranks their slots; by default the first that is safe", &via),
        {"--bind", "", "Let rankfit choose the cores too, in place of the launcher and the site", &binds},
        {"--heuristic", "NAME", "As for 'map'", &heuristic}},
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

void RunFlags::parse_plan(RunOptions& options) const {
  options.plan = layout.parse(machine.parse(), search.parse(heuristic));
  options.plan.devices = devices;
  options.plan.binds = binds;
  if (via) options.via = find_by_name(mechanisms, *via, "mechanism", {"--via"}).mechanism;
}

std::vector<std::string> RunFlags::lost_if_declined() const {
  std::vector<std::string> lost;
  if (binds) lost.emplace_back("--bind");
  if (devices.gpu) lost.emplace_back("--gpu");
  if (devices.nic) lost.emplace_back("--nic");
  if (machine.names_hosts()) lost.emplace_back("the hosts given to rankfit");
  return lost;
}

}  // namespace rankfit
