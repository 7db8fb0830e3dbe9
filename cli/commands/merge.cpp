#include "profiler/format/merge.hpp"

#include "cli/subcommand.hpp"
#include "core/io/output_file.hpp"

namespace rankfit {
namespace {

class MergeCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    return {{"profiles", "FILE", "Profiles of one program, with one number of ranks", &inputs_},
            output_argument("Instead of standard output", &output_)};
  }

  int run() override {
    check_output(output_, {inputs_.begin(), inputs_.end()});
    write_output(output_, [&](std::ostream& out) { merge_profiles(inputs_, out); });
    return 0;
  }

  std::vector<std::string> inputs_;
  std::string output_;
};

}  // namespace

Subcommand& merge_command() {
  static MergeCommand command;
  return command;
}

}  // namespace rankfit
