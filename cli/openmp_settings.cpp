#include "cli/openmp_settings.hpp"

#include <unistd.h>

#include <string_view>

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

void hide_settings(int /*count*/, char** /*arguments*/, char** environment) {
  flip_settings(environment, false);
}

/// Runs before the constructors of shared libraries.
[[gnu::used, gnu::section(".preinit_array")]] constexpr auto at_load = hide_settings;

}  // namespace

void restore_openmp_settings() { flip_settings(environ, true); }

}  // namespace rankfit
