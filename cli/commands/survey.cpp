#include "planner/discovery/survey.hpp"

#include "cli/subcommand.hpp"

namespace rankfit {
namespace {

class SurveyCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    return {{"--ranks", "", "Tell of this process, and not of its host", &tells_of_process_},
            {"variable", "NAME", "Whose value tells this host from the others", &variable_}};
  }

  int run() override {
    tells_of_process_ ? print_process(variable_) : print_report(variable_);
    return 0;
  }

  bool tells_of_process_ = false;
  std::string variable_;
};

}  // namespace

Subcommand& survey_command() {
  static SurveyCommand command;
  return command;
}

}  // namespace rankfit
