#include <fmt/format.h>

#include "cli/subcommand.hpp"
#include "core/error.hpp"
#include "core/io/output_file.hpp"
#include "launch/profiling/parts_folder.hpp"

namespace rankfit {
namespace {

class AssembleCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    return {{"folder", "FOLDER", "The folder of a job that died, such as app.profile.parts-Xy12ab", &folder_},
            output_argument("By default, the profile that the job was to leave", &output_)};
  }

  int run() override {
    const PartsFolder folder(folder_);
    const std::string output = output_ ? *output_ : folder.intended_output();
    require_writable(output);
    const std::optional<std::string> report = folder.assemble(output);
    if (!report)
      throw InputError({folder_}, "no rank has left a record here",
                       "name the folder that ends in .parts, beside the profile");
    fmt::print(stderr, "rankfit: {}\n", *report);
    return 0;
  }

  std::string folder_;
  std::optional<std::string> output_;
};

}  // namespace

Subcommand& assemble_command() {
  static AssembleCommand command;
  return command;
}

}  // namespace rankfit
