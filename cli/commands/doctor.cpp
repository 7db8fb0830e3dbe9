#include <fmt/ostream.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "cli/features.hpp"
#include "cli/options/machine_flags.hpp"
#include "core/io/output_file.hpp"
#include "core/text.hpp"
#include "launch/health.hpp"

namespace rankfit {
namespace {

std::vector<HealthCheck> check_machine(const MachineOptions& options) try {
  const MachineDescription description = options.description({}, {});
  const Machine machine(parts_of(description));
  const Origins& origins = machine.parts().origins;
  std::vector<HealthCheck> found;
  if (description.is_abstract())
    return {{HealthCheck::fine, "machine", "described with " + counted(machine.slots(), "slot")}};
  found.push_back(
      {HealthCheck::fine, "hosts",
       printable(fmt::format("{}, from {}", counted(machine.hosts().size(), "host"), origins.hosts))});
  if (origins.is_this_host_alone) {
    found.back().level = HealthCheck::note;
    found.back().remedy = "run 'rankfit doctor' in a batch job too, to see what a job would get";
  }
  for (const std::string& note : origins.notes)
    found.push_back({HealthCheck::note, "machine", printable(note)});
  found.push_back(origins.network.empty()
                      ? HealthCheck{HealthCheck::note, "network",
                                    "none is described, so all hosts count as equally far apart",
                                    "give --network, or have staff set a machine file; 'rankfit calibrate' "
                                    "can measure one"}
                      : HealthCheck{HealthCheck::fine, "network", printable("from " + origins.network)});
  found.push_back(description.speeds.bandwidths.empty()
                      ? HealthCheck{HealthCheck::note, "speeds",
                                    "the links' speeds are not known, so predictions are rough",
                                    "in a job, run 'rankfit calibrate -o machine.json -- srun', and set "
                                    "RANKFIT_MACHINE to that file"}
                      : HealthCheck{HealthCheck::fine, "speeds", "given or measured"});
  return found;
} catch (const InputError& error) {
  return {{HealthCheck::problem, "machine", error.what()}};
}

HealthCheck check_build() {
  std::vector<std::string> missing;
  for (const Feature& feature : features()) {
    if (!feature.is_built) missing.push_back(fmt::format("{} ({})", feature.library, feature.use));
  }
  if (missing.empty()) return {HealthCheck::fine, "build", "has all optional libraries"};
  return {HealthCheck::note, "build", fmt::format("without {}", fmt::join(missing, ", ")),
          "install those that you want, and build rankfit again"};
}

class DoctorCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    return machine_.after(
        {{"program", "FILE", "Check too whether this MPI program can be profiled", &program_}});
  }

  int run() override {
    machine_.may_reach_hosts = false;
    std::vector<HealthCheck> all = check_launchers();
    if (program_) all.push_back(check_program(*program_));
    all.push_back(check_node());
    std::ranges::copy(check_machine(machine_), std::back_inserter(all));
    all.insert(all.end(), {check_store(), check_counters(), check_build()});
    const auto problems = std::ranges::count(all, HealthCheck::problem, &HealthCheck::level);
    write_output("", [&](std::ostream& out) {
      constexpr std::array marks{"ok", "note", "PROBLEM"};
      for (const HealthCheck& one : all) {
        fmt::print(out, "{:<9}{:<13}{}\n", marks[one.level], one.topic, one.finding);
        if (!one.remedy.empty()) fmt::print(out, "{:<22}to do: {}\n", "", one.remedy);
      }
      out << (problems == 0 ? "rankfit is ready to use" : counted(problems, "problem")) << '\n';
    });
    return problems == 0 ? 0 : 1;
  }

  MachineOptions machine_;
  std::optional<std::string> program_;
};

}  // namespace

Subcommand& doctor_command() {
  static DoctorCommand command;
  return command;
}

}  // namespace rankfit
