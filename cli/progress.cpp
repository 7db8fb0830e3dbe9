#include "cli/progress.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <condition_variable>
#include <csignal>
#include <cstdio>

#include "core/process/environment.hpp"
#include "core/text.hpp"

namespace rankfit {

Progress::Progress() {
  if (::isatty(STDERR_FILENO) != 1 || environment("TERM") == "dumb") return;
  // The thread inherits this mask, and so takes no signal that is meant for a job.
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  ticker_ = std::jthread([this](const std::stop_token& stop) {
    std::condition_variable_any never;
    std::unique_lock lock(mutex_);
    while (!never.wait_for(lock, stop, std::chrono::seconds(1), [&] { return stop.stop_requested(); })) {
      if (!text_.empty()) draw();
    }
  });
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void Progress::show(const std::string& text) {
  const std::lock_guard lock(mutex_);
  if (!ticker_.joinable() || text == text_) return;
  text_ = text;
  since_ = std::chrono::steady_clock::now();
  draw();
}

void Progress::draw() const {
  const auto seconds = (std::chrono::steady_clock::now() - since_) / std::chrono::seconds(1);
  std::string line = text_.empty() ? "" : "rankfit: " + printable(text_) + " ...";
  if (seconds > 0) line += fmt::format(" {} s", seconds);
  // A line that wraps could not be wiped.
  if (winsize size{}; ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
    line.resize(std::min<std::size_t>(line.size(), size.ws_col - 1));
  std::fprintf(stderr, "\r\033[K%s", line.c_str());
}

}  // namespace rankfit
