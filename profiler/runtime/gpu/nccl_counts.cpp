#include "profiler/runtime/gpu/nccl_counts.hpp"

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

/// NCCL reports from the program's threads and from CUDA's.
struct SharedTotals {
  void add(std::uint64_t more) {
    bytes.fetch_add(more, std::memory_order_relaxed);
    count.fetch_add(1, std::memory_order_relaxed);
  }

  std::atomic<std::uint64_t> bytes;
  std::atomic<std::uint64_t> count;
};

bool has_root(NcclOperation operation) {
  return operation == NcclOperation::bcast || operation == NcclOperation::reduce;
}

struct PhaseCounts {
  PhaseCounts(const Phase* own_phase, const NcclMember& member) : phase(own_phase), sends(member.size) {
    // All members make the same collectives, so the first speaks for them.
    for (std::size_t i = 0; i < collectives.size() && member.position == 0; ++i)
      collectives[i] =
          std::vector<SharedTotals>(has_root(schema::nccl_operations[i].value) ? member.size : 1);
  }

  const Phase* phase;
  std::vector<SharedTotals> sends;                                                    // by peer
  std::array<std::vector<SharedTotals>, schema::nccl_operations.size()> collectives;  // by root
};

/// `[label, position, bytes, count]` for each that was used.
void write_totals(PartFile& out, std::string_view label, std::span<const SharedTotals> totals,
                  std::string_view& comma) {
  for (std::size_t i = 0; i < totals.size(); ++i) {
    if (totals[i].count == 0) continue;
    out << std::exchange(comma, ",") << "[";
    if (!label.empty()) out << "\"" << label << "\",";
    out << i << "," << totals[i].bytes.load() << "," << totals[i].count.load() << "]";
  }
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
    unanswered_.fetch_sub(1, std::memory_order_relaxed);
    if (member_.position != 0) return;
    if (!has_root(operation)) root = 0;
    if (root < 0 || root >= member_.size) return note_unknown_operation();
    counts().collectives[static_cast<std::size_t>(operation)][root].add(bytes);
  }

  void note_unknown_operation() override { note_gap(Gap::nccl_operations); }
  void note_request() override { unanswered_.fetch_add(1, std::memory_order_relaxed); }
  void note_graph() override { is_in_a_graph_ = true; }

  bool lacks_operations() const {
    constexpr std::int64_t most_under_way = 256;
    return is_in_a_graph_ || unanswered_ > most_under_way;
  }

  void write(PartFile& out, int rank) const {
    by_phase_.for_each([&](const PhaseCounts& counts) {
      begin_record(out, schema::Kind::nccl) << R"(,"rank":)" << rank;
      if (counts.phase->name != parts::main_phase) out << R"(,"phase":)" << counts.phase->json_name;
      out << R"(,"communicator":")" << member_.communicator << R"(","size":)" << member_.size
          << R"(,"position":)" << member_.position << R"(,"sends":[)";
      std::string_view comma;
      write_totals(out, "", counts.sends, comma);
      out << R"(],"collectives":[)";
      comma = "";
      for (std::size_t i = 0; i < counts.collectives.size(); ++i)
        write_totals(out, schema::nccl_operations[i].name, counts.collectives[i], comma);
      out << "]}\n";
    });
  }

 private:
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
  std::atomic<std::int64_t> unanswered_ = 0;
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

bool lacks_nccl_operations() {
  bool lacks = false;
  communicators.for_each([&](const CountedCommunicator& one) { lacks = lacks || one.lacks_operations(); });
  return lacks;
}

void write_nccl_counts(PartFile& out, int rank) {
  communicators.for_each([&](const CountedCommunicator& one) { one.write(out, rank); });
}

}  // namespace rankfit::runtime
