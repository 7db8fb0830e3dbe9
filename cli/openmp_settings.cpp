#include "cli/openmp_settings.hpp"

#include <unistd.h>

#include <array>
#include <string_view>
#include <utility>

namespace rankfit {
namespace {

/// The top bit of a name's first letter marks it as hidden.
void flip_settings(char** environment, bool hidden) {
  constexpr char mark = static_cast<char>(0x80);
  for (char** entry = environment; *entry != nullptr; ++entry) {
    char& first = **entry;
    if (first == '\0') continue;
    const char letter = hidden ? static_cast<char>(first ^ mark) : first;
    const std::string_view rest = *entry + 1;
    if ((letter == 'O' && rest.starts_with("MP_")) || (letter == 'G' && rest.starts_with("OMP_")) ||
        (letter == 'K' && rest.starts_with("MP_"))) {
      first ^= mark;
    }
  }
}

/// Our idle threads would spin, and take the CPUs from the busy ones and from the job's ranks.
constinit std::array own_setting = std::to_array("OMP_WAIT_POLICY=passive");
/// The environment cannot grow this early, so its first entry makes way for that one.
char* displaced_setting = nullptr;

void hide_settings(int /*count*/, char** /*arguments*/, char** environment) {
  flip_settings(environment, false);
  if (*environment == nullptr) return;
  displaced_setting = std::exchange(*environment, own_setting.data());
}

/// Runs before the constructors of shared libraries.
[[gnu::used, gnu::section(".preinit_array")]] constexpr auto at_load = hide_settings;

}  // namespace

void restore_openmp_settings() {
  // A library's constructor may have moved the entries.
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (*entry == own_setting.data()) *entry = displaced_setting;
  }
  flip_settings(environ, true);
}

}  // namespace rankfit
