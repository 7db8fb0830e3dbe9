#pragma once

#include <sys/types.h>

#include "emitters/line/launch_line.hpp"
#include "measure/calibrate/message_benchmark.hpp"

namespace rankfit {

/// The bundled MPI program, running under the user's launcher and answering on its standard streams.
class LinkProbe final : public MessageBenchmark {
 public:
  /// The command ends in the program. Throws InputError, here and later, if it does not answer.
  explicit LinkProbe(const Command& command);
  LinkProbe(const LinkProbe&) = delete;
  LinkProbe& operator=(const LinkProbe&) = delete;
  ~LinkProbe() override { end(); }

  const std::vector<std::string>& hosts() const override { return hosts_; }
  std::vector<double> latencies(std::span<const Pair> ranks) override;
  std::vector<double> rates(std::span<const Pair> ranks, double seconds) override;
  std::vector<double> memory_rates(std::span<const std::uint32_t> ranks) override;
  bool bind(std::uint32_t rank, std::uint32_t cpu) override;

 private:
  std::vector<double> request(int what, double seconds, std::span<const Pair> pairs);
  std::string next_answer(int patience_seconds);
  [[noreturn]] void give_up(const std::string& cause);
  void end();

  std::string launcher_;
  pid_t process_ = -1;
  int socket_ = -1;
  std::string unread_;
  std::vector<std::string> hosts_;
};

}  // namespace rankfit
