#include <fmt/format.h>

#include <algorithm>

#include "cli/options/machine_flags.hpp"
#include "cli/progress.hpp"
#include "cli/subcommand.hpp"
#include "core/io/output_file.hpp"
#include "core/text.hpp"
#include "launch/profiling/runtimes.hpp"
#include "measure/calibrate/calibration_run.hpp"
#include "report/text/calibration_text.hpp"
#include "topology/machine_file.hpp"

namespace rankfit {
namespace {

class CalibrateCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    return joined(
        {{output_argument("The machine file; by default standard output", &output_),
          {"--mpi", "NAME",
           "The MPI library to measure with, such as openmpi4; by default the launcher's, else mpirun's",
           &mpi_}},
         machine_.arguments(),
         {{"launcher", "WORD",
           "After '--': a launch line without a program, as in 'srun --ntasks-per-node=4'", &launch_,
           Argument::Role::command}}});
  }

  int run() override {
    check_output(output_, machine_.files());
    const std::vector<Runtime> runtimes = installed_runtimes();
    const Runtime* library = mpi_ ? &find_by_name(runtimes, *mpi_, "MPI library", {"--mpi"}) : nullptr;
    Progress progress;
    const CalibratedMachine machine =
        calibrate_by_launch(with_env_for_settings(launch_), library, machine_.parse(),
                            [&](const std::string& stage) { progress.show(stage); });
    progress.clear();

    fmt::print(stderr, "{}", calibration_text(machine.result, machine.description));
    if (machine.result.measured.empty())
      throw InputError({"the launch line"}, "nothing could be measured",
                       "start ranks on two hosts, or on two cores");
    write_output(output_, [&](std::ostream& out) { write_machine_file(out, machine.description); });
    return 0;
  }

  MachineFlags machine_;
  std::string output_;
  std::optional<std::string> mpi_;
  Command launch_;
};

}  // namespace

Subcommand& calibrate_command() {
  static CalibrateCommand command;
  return command;
}

}  // namespace rankfit
