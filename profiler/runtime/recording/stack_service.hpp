#pragma once

#include <string>
#include <string_view>

#include "profiler/runtime/collector_interface.hpp"
#include "profiler/runtime/recording/settings.hpp"

namespace rankfit::runtime {

/// Answers requests for the rank's stacks, and shows when the rank has stalled. Both go through files in the
/// job's folder, so no port is opened and the job may hang in any way.
class StackService {
 public:
  /// `part` is the path of the rank's part. `mpi` and `collectors` may be null.
  StackService(const Settings& settings, std::string part, int rank, int ranks, const MpiState* mpi,
               const CollectorHooks* collectors);

  /// Runs on a thread of the runtime. Returns the time until it is due again.
  Seconds serve();

  /// The rank will wait for no one any more. A signal handler may call it.
  void leave() const noexcept;

 private:
  void answer_request();
  void watch_progress(std::int64_t now);
  void show_stall(std::string_view suffix);

  std::string request_path_;
  std::string part_;
  std::string done_path_;  // empty unless hangs are watched for
  int rank_;
  Seconds timeout_;
  Seconds interval_;
  const MpiState* mpi_;
  const CollectorHooks* collectors_;

  std::int64_t due_ = 0;
  std::string answered_;
  std::string stall_path_;
  std::uint64_t progress_ = 0;
  std::int64_t progressed_at_;
  std::int64_t busy_at_;
  std::int64_t looked_at_;
  std::int64_t cpu_ns_ = 0;
};

}  // namespace rankfit::runtime
