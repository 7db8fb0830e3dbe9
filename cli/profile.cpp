#include <fmt/format.h>

#include "cli/subcommand.hpp"
#include "launch/profiling.hpp"

namespace rankfit {
namespace {

class ProfileCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    return {{"-o,--output", "FILE", "The profile to write, in a folder that all nodes see", &output_},
            {"launch", "WORD", "After '--': the launch line, as in 'mpirun -n 8 ./app'", &launch_}};
  }

  int run() override {
    const ProfiledRun run = profile_job(launch_, output_);
    std::fputs(fmt::format("rankfit: {}\n", run.report).c_str(),
               stderr);  // a closed stream must not change the status
    end_like(run.ending);
  }

  std::string output_ = "rankfit.profile";
  Command launch_;
};

}  // namespace

Subcommand& profile_command() {
  static ProfileCommand command;
  return command;
}

}  // namespace rankfit
