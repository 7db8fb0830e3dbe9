#include "planner/discovery/survey.hpp"

#include "cli/subcommand.hpp"

namespace rankfit {
namespace {

class SurveyCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    return {{"variable", "NAME", "Whose value tells this host from the others", &variable_}};
  }

  int run() override {
    print_report(variable_);
    return 0;
  }

  std::string variable_;
};

}  // namespace

Subcommand& survey_command() {
  static SurveyCommand command;
  return command;
}

}  // namespace rankfit
