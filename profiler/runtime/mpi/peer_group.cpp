#include "profiler/runtime/mpi/peer_group.hpp"

#include <mutex>
#include <numeric>

#include "profiler/runtime/mpi/recorder.hpp"

namespace rankfit::runtime {
namespace {

int communicator_key = MPI_KEYVAL_INVALID;
int window_key = MPI_KEYVAL_INVALID;
MPI_Group (*world_opener)() = nullptr;
std::mutex attribute_mutex;

template <class Handle>
int copy_nothing(Handle /*object*/, int /*key*/, void* /*extra*/, void* /*value*/, void* /*copy*/,
                 int* copied) {
  *copied = 0;
  return MPI_SUCCESS;
}

template <class Handle>
int drop(Handle /*object*/, int /*key*/, void* group, void* /*extra*/) {
  Recorder::forget_handles();  // MPI hands the same handle out again at once
  delete static_cast<PeerGroup*>(group);
  return MPI_SUCCESS;
}

MPI_Group group_of(MPI_Comm communicator, bool remote) {
  MPI_Group group{};
  (remote ? REAL(PMPI_Comm_remote_group) : REAL(PMPI_Comm_group))(communicator, &group);
  return group;
}

class OpenGroup {
 public:
  explicit OpenGroup(MPI_Group group) : handle(group) {}
  OpenGroup(const OpenGroup&) = delete;
  OpenGroup& operator=(const OpenGroup&) = delete;
  ~OpenGroup() { REAL(PMPI_Group_free)(&handle); }

  MPI_Group handle;
};

std::vector<int> neighbours_in(MPI_Comm communicator, int own_rank, std::vector<int>& weights) {
  int topology = MPI_UNDEFINED;
  REAL(PMPI_Topo_test)(communicator, &topology);
  std::vector<int> neighbours;
  int count = 0;
  if (topology == MPI_CART) {
    REAL(PMPI_Cartdim_get)(communicator, &count);
    for (int dimension = 0; dimension < count; ++dimension) {
      int below = 0;
      int above = 0;
      REAL(PMPI_Cart_shift)(communicator, dimension, 1, &below, &above);
      neighbours.insert(neighbours.end(), {below, above});
    }
  } else if (topology == MPI_GRAPH) {
    REAL(PMPI_Graph_neighbors_count)(communicator, own_rank, &count);
    neighbours.resize(count + 1);  // MPI rejects a null array even if it is to stay empty
    REAL(PMPI_Graph_neighbors)(communicator, own_rank, count, neighbours.data());
    neighbours.pop_back();
  } else if (topology == MPI_DIST_GRAPH) {
    int sources = 0;
    int weighted = 0;
    REAL(PMPI_Dist_graph_neighbors_count)(communicator, &sources, &count, &weighted);
    std::vector<int> unused(sources + 1);
    neighbours.resize(count + 1);
    weights.resize(count + 1);
    REAL(PMPI_Dist_graph_neighbors)
    (communicator, sources, unused.data(), unused.data(), count, neighbours.data(), weights.data());
    neighbours.pop_back();
    weights.resize(weighted != 0 ? count : 0);
  }
  return neighbours;
}

}  // namespace

void PeerGroup::prepare(MPI_Group (*open_world)(), int ranks) {
  world_size_ = ranks;
  world_opener = open_world;
  REAL(PMPI_Comm_create_keyval)(copy_nothing<MPI_Comm>, drop<MPI_Comm>, &communicator_key, nullptr);
  REAL(PMPI_Win_create_keyval)(copy_nothing<MPI_Win>, drop<MPI_Win>, &window_key, nullptr);
}

PeerGroup::PeerGroup(std::function<MPI_Group()> open_group) : open_group_(std::move(open_group)) {
  const OpenGroup group(open_group_());
  REAL(PMPI_Group_size)(group.handle, &size_);
  REAL(PMPI_Group_rank)(group.handle, &own_rank_);
  is_world_ = group.handle == OpenGroup(world_opener()).handle;
  if (!is_world_) pages_ = std::vector<std::atomic<Page*>>(size_ / page_size + 1);
}

PeerGroup::~PeerGroup() {
  for (const std::atomic<Page*>& page : pages_) delete page.load();
}

PeerGroup& PeerGroup::of(MPI_Comm communicator) {
  const std::scoped_lock lock(attribute_mutex);
  PeerGroup* group = nullptr;
  int found = 0;
  REAL(PMPI_Comm_get_attr)(communicator, communicator_key, &group, &found);
  if (found != 0) return *group;
  int is_inter = 0;
  REAL(PMPI_Comm_test_inter)(communicator, &is_inter);
  group = new PeerGroup([=] { return group_of(communicator, is_inter != 0); });
  group->is_remote_ = is_inter != 0;
  if (is_inter == 0)
    group->neighbours_ = neighbours_in(communicator, group->own_rank_, group->neighbour_weights_);
  REAL(PMPI_Comm_set_attr)(communicator, communicator_key, group);
  return *group;
}

PeerGroup& PeerGroup::of_window(MPI_Win window) {
  const std::scoped_lock lock(attribute_mutex);
  PeerGroup* group = nullptr;
  int found = 0;
  REAL(PMPI_Win_get_attr)(window, window_key, &group, &found);
  if (found != 0) return *group;
  group = new PeerGroup([=] {
    MPI_Group handle{};
    REAL(PMPI_Win_get_group)(window, &handle);
    return handle;
  });
  REAL(PMPI_Win_set_attr)(window, window_key, group);
  return *group;
}

std::vector<int> PeerGroup::translate(const std::vector<int>& ranks) const {
  std::vector<int> world_ranks(ranks.size());
  REAL(PMPI_Group_translate_ranks)
  (OpenGroup(open_group_()).handle, static_cast<int>(ranks.size()), ranks.data(),
   OpenGroup(world_opener()).handle, world_ranks.data());
  for (int& rank : world_ranks) {
    if (rank != MPI_UNDEFINED) continue;
    note_gap(Gap::other_worlds);
    rank = no_peer;
  }
  return world_ranks;
}

int PeerGroup::world_rank(int rank) {
  if (rank < 0 || rank >= size_) return no_peer;
  if (is_world_) return rank;
  std::atomic<Page*>& entry = pages_[rank / page_size];
  if (Page* none = nullptr; entry.load() == nullptr) {
    auto* page = new Page{};
    if (!entry.compare_exchange_strong(none, page)) delete page;
  }
  std::atomic<int>& known = (*entry.load())[rank % page_size];
  if (known == 0) known = translate({rank}).front() + 2;
  return known - 2;
}

std::uint32_t PeerGroup::signature() {
  if (const std::uint32_t known = signature_.load(std::memory_order_relaxed)) return known;
  std::uint64_t mix = size_;
  for (const int rank : {0, 1, size_ / 2, size_ - 1})
    mix = (mix ^ mix >> 29) * 0x9e3779b97f4a7c15U + world_rank(rank);
  return signature_ = static_cast<std::uint32_t>((mix ^ mix >> 29) * 0x9e3779b97f4a7c15U >> 35) + 1;
}

const Members* PeerGroup::members() {
  if (members_.load() != nullptr) return members_;
  Members members;
  if (is_world_) {
    members.runs.push_back({0, size_, 1});
  } else {
    std::vector<int> ranks(size_);
    std::iota(ranks.begin(), ranks.end(), 0);
    for (const int rank : translate(ranks)) {
      if (rank == no_peer) return nullptr;
      members.append(rank);
    }
  }
  return members_ = &intern(std::move(members));
}

}  // namespace rankfit::runtime
