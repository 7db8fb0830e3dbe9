#include "emitters/hydra.hpp"

#include <cstdlib>

namespace rankfit {

Command hydra_passing(Command command, std::size_t launcher, std::span<const Variable> variables) {
  for (const Variable& variable : variables) {
    // The user's own "-genv NAME VALUE" or "-env NAME=VALUE" would replace ours.
    bool is_set_for_all = false;
    for (std::size_t i = launcher + 1; i + 1 < command.size(); ++i) {
      if (!is_among(command[i], "-genv --genv -env --env")) continue;
      std::string& setting = command[i + 1];
      if (setting.starts_with(variable.name + "=")) {
        setting = variable.name + "=" + variable.merged_with(setting.substr(variable.name.size() + 1));
      } else if (setting == variable.name && i + 2 < command.size()) {
        command[i + 2] = variable.merged_with(command[i + 2]);
      } else {
        continue;
      }
      is_set_for_all = is_set_for_all || command[i].ends_with("genv");
    }
    if (is_set_for_all) continue;
    const char* inherited = std::getenv(variable.name.c_str());
    command.insert(command.begin() + static_cast<std::ptrdiff_t>(launcher) + 1,
                   {"-genv", variable.name, variable.merged_with(inherited == nullptr ? "" : inherited)});
  }
  return command;
}

}  // namespace rankfit
