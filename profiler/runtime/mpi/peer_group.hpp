#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <memory>
#include <vector>

#include "profiler/runtime/counting/statistics.hpp"
#include "profiler/runtime/mpi/mpi.hpp"

namespace rankfit::runtime {

/// The processes that the rank arguments of a communicator or window name. It is kept in an attribute of
/// that object, so it goes when the object does, however that was made or freed.
class PeerGroup {
 public:
  static constexpr int no_peer = -1;

  /// Once, when MPI has started. `open_world` gives a new handle for the group of all ranks.
  static void prepare(MPI_Group (*open_world)(), int ranks);

  static PeerGroup& of(MPI_Comm communicator);
  static PeerGroup& of_window(MPI_Win window);

  int size() const { return size_; }
  bool is_remote() const { return is_remote_; }  // that of an intercommunicator
  bool has_all_ranks() const { return !is_remote_ && size_ == world_size_; }
  int own_rank() const { return own_rank_; }

  /// The destinations of a neighbourhood collective, in the order of its arguments.
  const std::vector<int>& neighbours() const { return neighbours_; }

  /// Of a weighted distributed graph; otherwise empty.
  const std::vector<int>& neighbour_weights() const { return neighbour_weights_; }

  /// `no_peer` for MPI_PROC_NULL and for a process of another world.
  int world_rank(int rank);

  /// Null if some are of another world.
  const Members* members();

  /// The same for all members, and seldom for another group. Unlike `members`, it is quick to find.
  std::uint32_t signature();

  PeerGroup(const PeerGroup&) = delete;
  PeerGroup& operator=(const PeerGroup&) = delete;
  ~PeerGroup();

 private:
  /// Ranks are translated one by one when first used: Open MPI searches the whole world for each.
  static constexpr int page_size = 64;
  using Page = std::array<std::atomic<int>, page_size>;  // world rank + 2, or 0 while unknown

  explicit PeerGroup(std::function<MPI_Group()> open_group);
  std::vector<int> translate(const std::vector<int>& ranks) const;

  static inline int world_size_ = 0;

  std::function<MPI_Group()> open_group_;  // a group that was kept would be reported as the program's leak
  int size_ = 0;
  int own_rank_ = 0;
  bool is_remote_ = false;
  bool is_world_ = false;
  std::vector<int> neighbours_;
  std::vector<int> neighbour_weights_;
  std::vector<std::atomic<Page*>> pages_;
  std::atomic<const Members*> members_ = nullptr;
  std::atomic<std::uint32_t> signature_ = 0;
};

}  // namespace rankfit::runtime
