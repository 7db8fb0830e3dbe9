#include <fmt/ostream.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "cli/features.hpp"
#include "cli/options/machine_flags.hpp"
#include "cli/subcommand.hpp"
#include "core/io/output_file.hpp"
#include "core/text.hpp"
#include "emitters/line/launch_line.hpp"
#include "launch/health.hpp"

namespace rankfit {
namespace {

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
    return joined(
        {{{"program", "FILE", "Check too whether this MPI program can be profiled", &program_}},
         machine_.arguments(),
         {{"launch", "WORD", "After '--': a launch line, to learn whether and how it would be mapped",
           &launch_, Argument::Role::optional_command}}});
  }

  int run() override {
    std::vector<HealthCheck> all = check_launchers();
    if (program_) all.push_back(check_program(*program_));
    all.push_back(check_node());
    try {
      std::ranges::copy(check_machine(machine_.parse()), std::back_inserter(all));
      if (!launch_.empty())
        all.push_back(check_launch_line(with_env_for_settings(launch_), machine_.parse()));
    } catch (const InputError& error) {
      all.push_back({HealthCheck::problem, "machine", error.what()});
    }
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

  MachineFlags machine_;
  Command launch_;
  std::optional<std::string> program_;
};

}  // namespace

Subcommand& doctor_command() {
  static DoctorCommand command;
  return command;
}

}  // namespace rankfit
