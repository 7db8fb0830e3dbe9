#include "profiler/runtime/gpu/nccl_counts.hpp"

#include <algorithm>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "profiler/parts/parts.hpp"
#include "profiler/runtime/counting/phases.hpp"
#include "profiler/runtime/counting/statistics.hpp"

namespace rankfit::runtime {
namespace {

using schema::NcclOperation;

struct NcclTotals {
  std::uint64_t bytes;
  std::uint64_t count;
};

/// NCCL reports from the program's threads and from CUDA's.
struct SharedTotals {
  void add(std::uint64_t more) {
    bytes.fetch_add(more, std::memory_order_relaxed);
    count.fetch_add(1, std::memory_order_relaxed);
  }

  NcclTotals get() const { return {bytes, count}; }

  std::atomic<std::uint64_t> bytes;
  std::atomic<std::uint64_t> count;
};

bool has_root(NcclOperation operation) {
  return operation == NcclOperation::bcast || operation == NcclOperation::reduce;
}

/// By operation and root.
class CollectiveTotals {
 public:
  explicit CollectiveTotals(int size) {
    for (std::size_t i = 0; i < totals_.size(); ++i)
      totals_[i] = std::vector<SharedTotals>(has_root(schema::nccl_operations[i].value) ? size : 1);
  }

  std::span<SharedTotals> of(NcclOperation operation) { return totals_[static_cast<std::size_t>(operation)]; }

 private:
  std::array<std::vector<SharedTotals>, schema::nccl_operations.size()> totals_;
};

struct PhaseCounts {
  PhaseCounts(const Phase* own_phase, const NcclMember& member)
      : phase(own_phase), sends(member.size), requested(member.size), run(member.size) {}

  /// What was asked for and never reported counts too, as a ring.
  NcclTotals collectives(NcclOperation operation, std::size_t root) {
    NcclTotals asked = requested.of(operation)[root].get();
    if (operation == NcclOperation::allreduce) {
      const NcclTotals on_trees = run.of(NcclOperation::tree_allreduce)[0].get();
      asked = {asked.bytes - std::min(asked.bytes, on_trees.bytes),
               asked.count - std::min(asked.count, on_trees.count)};
    }
    const NcclTotals reported = run.of(operation)[root].get();
    return asked.bytes > reported.bytes ? asked : reported;
  }

  const Phase* phase;
  std::vector<SharedTotals> sends;  // by peer
  CollectiveTotals requested;
  CollectiveTotals run;
};

/// `[label, position, bytes, count]`, if it was used.
void write_totals(PartFile& out, std::string_view label, std::size_t position, NcclTotals totals,
                  std::string_view& comma) {
  if (totals.count == 0) return;
  out << std::exchange(comma, ",") << "[";
  if (!label.empty()) out << "\"" << label << "\",";
  out << position << "," << totals.bytes << "," << totals.count << "]";
}

class CountedCommunicator final : public NcclCommunicator {
 public:
  explicit CountedCommunicator(const NcclMember& member)
      : member_(member), latest_(&by_phase_.add(&current_phase(), member)) {}

  void send(int peer, std::uint64_t bytes) override {
    if (peer < 0 || peer >= member_.size) return note_unknown_operation();
    counts().sends[peer].add(bytes);
  }

  void collective(NcclOperation operation, int root, std::uint64_t bytes) override {
    add(counts().run, operation, root, bytes);
  }
  void request(NcclOperation operation, int root, std::uint64_t bytes) override {
    add(counts().requested, operation, root, bytes);
  }

  void note_unknown_operation() override { note_gap(Gap::nccl_operations); }
  void note_unknown_request() override {
    note_gap(member_.hosts > 1 ? Gap::nccl_operations : Gap::nccl_within_hosts);
  }
  void note_graph() override {
    if (!is_in_a_graph_.exchange(true)) note_gap(Gap::nccl_within_hosts);
  }

  void write(PartFile& out, int rank) const {
    // All members make the same collectives, but a graph's are reported only by those that use the network.
    const bool tells_collectives = member_.position == 0 || is_in_a_graph_ || !member_.hears_of_graphs;
    by_phase_.for_each([&](PhaseCounts& counts) {
      begin_record(out, schema::Kind::nccl) << R"(,"rank":)" << rank;
      if (counts.phase->name != parts::main_phase) out << R"(,"phase":)" << counts.phase->json_name;
      out << R"(,"communicator":")" << member_.communicator << R"(","size":)" << member_.size
          << R"(,"position":)" << member_.position << R"(,"sends":[)";
      std::string_view comma;
      for (std::size_t peer = 0; peer < counts.sends.size(); ++peer)
        write_totals(out, "", peer, counts.sends[peer].get(), comma);
      out << R"(],"collectives":[)";
      comma = "";
      for (const auto& [operation, name] : schema::nccl_operations) {
        for (std::size_t root = 0; tells_collectives && root < counts.run.of(operation).size(); ++root)
          write_totals(out, name, root, counts.collectives(operation, root), comma);
      }
      out << "]}\n";
    });
  }

 private:
  void add(CollectiveTotals& totals, NcclOperation operation, int root, std::uint64_t bytes) {
    if (!has_root(operation)) root = 0;
    if (root < 0 || root >= member_.size) return note_unknown_operation();
    totals.of(operation)[root].add(bytes);
  }

  PhaseCounts& counts() {
    PhaseCounts* latest = latest_.load(std::memory_order_acquire);
    return latest->phase == &current_phase() ? *latest : enter_current_phase();
  }

  PhaseCounts& enter_current_phase() try {
    const std::scoped_lock lock(mutex_);
    const Phase* phase = &current_phase();
    PhaseCounts* found = nullptr;
    by_phase_.for_each([&](PhaseCounts& counts) { found = counts.phase == phase ? &counts : found; });
    return *(latest_ = found != nullptr ? found : &by_phase_.add(phase, member_));
  } catch (const std::exception&) {
    note_gap(Gap::out_of_memory);
    return *latest_;
  }

  NcclMember member_;
  AppendOnlyList<PhaseCounts> by_phase_;
  std::atomic<PhaseCounts*> latest_;
  std::mutex mutex_;
  std::atomic<bool> is_in_a_graph_ = false;
};

constinit AppendOnlyList<CountedCommunicator> communicators;

}  // namespace

NcclCommunicator* count_communicator(const NcclMember& member) noexcept try {
  if (member.position < 0 || member.position >= member.size) return note_gap(Gap::nccl_members), nullptr;
  return &communicators.add(member);
} catch (const std::bad_alloc&) {
  note_gap(Gap::nccl_members);
  return nullptr;
}

void write_nccl_counts(PartFile& out, int rank) {
  communicators.for_each([&](const CountedCommunicator& one) { one.write(out, rank); });
}

}  // namespace rankfit::runtime
