#pragma once

#include <chrono>
#include <string>

namespace rankfit::runtime {

using Seconds = std::chrono::duration<double>;

/// What the environment asks of the runtime.
struct Settings {
  /// Whether a value that cannot be used gets a warning. The job runs on in any case.
  enum class Warnings { off, on };

  static Settings from_environment(Warnings warnings = Warnings::off);

  /// Paths are absolute, since the program may change its directory.
  std::string output;  // empty if the caller joins the parts
  std::string folder;  // empty if no profile is wanted
  std::string counters;
  Seconds skip{0};
  Seconds snapshot_interval{0};  // 0 for the usual one
  Seconds hang_timeout{0};       // 0 if hangs are not watched for
  bool pcontrol_has_names = false;
  bool is_watched = false;  // by 'rankfit run'
};

}  // namespace rankfit::runtime
