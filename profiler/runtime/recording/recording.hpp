#pragma once

#include <optional>
#include <string>

#include "profiler/runtime/recording/periodic_thread.hpp"
#include "profiler/runtime/recording/records.hpp"
#include "profiler/runtime/recording/settings.hpp"
#include "profiler/runtime/recording/stack_service.hpp"
#include "profiler/runtime/resources/affinity.hpp"
#include "profiler/runtime/resources/counters.hpp"
#include "profiler/runtime/system/signal_lock.hpp"

namespace rankfit::runtime {

/// One rank's share of a profile, on its way to the disk. Ranks never talk to each other about it, so a
/// rank that lacks the library, or dies, holds up no other.
class Recording {
 public:
  /// Whether the environment asks for a profile.
  static bool is_wanted();

  /// Tells a user who chose the runtime by hand that it is the wrong one.
  static void report_abi_mismatch(const std::string& mpi_library);

  /// Says that the program has started this MPI library past the wrappers.
  static void report_unseen_start(const std::string& path);

  /// A process without MPI is the only rank of a world of its own, unless it has others through NCCL.
  struct Setup {
    int rank = 0;
    int ranks = 1;
    std::string mpi_library{};
    const MpiState* mpi = nullptr;
    const CollectorHooks* collectors = nullptr;  // null unless they were preloaded
    void (*write_files)(PartFile& out, int rank, int ranks, const char* folder) = nullptr;
  };

  /// Starts to take snapshots.
  explicit Recording(const Setup& setup);

  const Settings& settings() const { return settings_; }

  /// Writes the counts so far, unless the rank has finished. A signal handler may call it.
  void save(SaveReason reason) noexcept;

  /// Writes the rank's part for good. Its stacks can still be taken, since MPI_Finalize may hang.
  void finish() noexcept;

  /// Ends the runtime's threads.
  void leave();

  /// The same, and removes the part.
  void withdraw();

  /// Without 'rankfit profile' to do so, rank 0 joins the parts.
  void join_if_responsible();

 private:
  std::string path_of(std::uint32_t number, std::string_view suffix) const;
  void prepare_folder();
  void describe_node_once();
  Seconds tick(Seconds now);
  void sample_affinity(bool is_last);
  void write_part(SaveReason reason);
  void warn(const char* cause);

  int rank_;
  int ranks_;
  bool is_non_mpi_;
  const CollectorHooks* collectors_;
  decltype(Setup::write_files) write_files_;
  Settings settings_;
  std::string world_;
  std::string path_;  // empty if there is no place for the part
  std::string draft_;
  std::optional<Counters> counters_;
  std::optional<RankInfo> info_;
  AffinityTracker affinity_;
  std::optional<StackService> stacks_;
  PeriodicThread thread_;

  Seconds next_affinity_sample_{0};
  Seconds next_snapshot_{0};
  bool has_described_node_ = false;
  bool has_warned_ = false;
  bool has_joined_ = false;

  SignalLock part_lock_;  // for the part, and what follows
  std::string affinity_records_;
  bool is_finished_ = false;
  int error_ = 0;
};

}  // namespace rankfit::runtime
