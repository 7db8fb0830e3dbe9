#pragma once

#include <sys/time.h>
#include <sys/types.h>

#include <functional>
#include <stdexcept>
#include <string>

namespace rankfit {

/// The process for some work has crashed, or has run out of time or memory.
struct SubprocessLost : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Work in a process of its own, so that neither a crash, nor a lack of memory, nor a hang can take the
/// user's job with it. The process ends with this object.
class Subprocess {
 public:
  Subprocess(const std::function<std::string()>& work, double most_seconds, std::string_view what);
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;
  ~Subprocess();

  bool has_ended() const;

  /// Waits for the result, or throws what went wrong with `what`. Call it once.
  std::string result();

 private:
  double most_seconds_;
  std::string what_;
  pid_t process_ = -1;
  int pipe_ = -1;
};

/// The same at once.
std::string run_in_subprocess(const std::function<std::string()>& work, double most_seconds,
                              std::string_view what);

/// Ends a Subprocess from any of its threads, as lost for that reason. In another process it does nothing.
void abandon_subprocess(std::string_view reason);

/// While one exists, that time stands still.
class TimeoutPause {
 public:
  TimeoutPause();
  TimeoutPause(const TimeoutPause&) = delete;
  TimeoutPause& operator=(const TimeoutPause&) = delete;
  ~TimeoutPause();

 private:
  itimerval left_{};
};

}  // namespace rankfit
