#include "analysis/advice/io_advice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/io_groups.hpp"
#include "analysis/views.hpp"
#include "core/io/quantities.hpp"
#include "core/parameter.hpp"
#include "core/text.hpp"
#include "topology/speeds.hpp"

namespace rankfit {
namespace {

using IoFilter = std::function<bool(const IoCount&)>;

struct IoHabit {
  const char* finding;
  const char* remedy;
  std::uint64_t least_calls;  // fewer are no habit, however long they take
  bool (*has)(const IoCount& count);
};

bool is_tiny(const IoCount& count, schema::IoOperation small, schema::IoOperation any) {
  return count.operation == small ||
         (count.interface == schema::IoInterface::stdio && count.operation == any &&
          count.bytes < count.calls * schema::small_io_bytes);
}

using enum schema::IoOperation;
constexpr std::array io_habits{
    IoHabit{
        "writes wait for the disk",
        "call fsync or MPI_File_sync only after a checkpoint, and open files without O_SYNC", 1,
        [](const IoCount& count) { return count.operation == sync || count.operation == synchronous_write; }},
    IoHabit{
        "the job writes in tiny pieces",
        "write a megabyte or more at a time, and as binary, since text is slow to format; if each line is "
        "flushed, stop that",
        200,
        [](const IoCount& count) { return is_tiny(count, small_write, write) || count.operation == flush; }},
    IoHabit{"the job reads in tiny pieces", "read a megabyte or more at a time, as binary rather than text",
            200, [](const IoCount& count) { return is_tiny(count, small_read, read); }},
    IoHabit{"the job opens files over and over", "keep files open, and put many small ones into one", 100,
            [](const IoCount& count) { return count.operation == open || count.operation == close; }}};

/// The I/O that holds the job up: that of one late rank, or else of the mean one.
class CriticalIo {
 public:
  explicit CriticalIo(const RunData& run)
      : run_(run), late_(rank_late_from_io(run)), ranks_(late_ != nullptr ? 1 : run.recorded_ranks()) {}

  double seconds() const { return late_ != nullptr ? late_->all_io_seconds() : run_.split.io; }

  IoGroup of(const IoFilter& counts) const {
    IoGroup sum;
    const auto add = [&](const IoCount& count) {
      if ((late_ == nullptr || count.rank == late_->rank.value) && counts(count)) sum.add(count, ranks_);
    };
    // The collector sees the other threads too.
    for (const IoUse& use : run_.io_uses) add(use.count);
    if (run_.io_uses.empty()) std::ranges::for_each(run_.io, add);
    sum.seconds = std::min(sum.seconds, seconds());
    for (std::uint64_t* figure : {&sum.calls, &sum.read_bytes, &sum.written_bytes})
      *figure = (*figure + ranks_ - 1) / ranks_;
    return sum;
  }

  std::string evidence(const IoGroup& sum) const {
    const std::string who = late_ != nullptr ? fmt::format("rank {}", late_->rank.value)
                            : ranks_ > 1     ? "the mean rank"
                                             : "it";
    if (sum.calls == 0) return fmt::format("{} is in I/O for {}", who, duration_text(sum.seconds));
    const std::uint64_t bytes = sum.read_bytes + sum.written_bytes;
    const auto rate = static_cast<WideCount>(static_cast<double>(bytes) / std::max(sum.seconds, 1e-9));
    return fmt::format("{} spends {} in {} call{}{}", who, duration_text(sum.seconds),
                       with_separators(sum.calls), sum.calls == 1 ? "" : "s",
                       bytes == 0 ? "" : fmt::format(", for {} at {}/s", byte_size(bytes), byte_size(rate)));
  }

 private:
  const RunData& run_;
  const RankLoad* late_;
  std::uint32_t ranks_;
};

std::string volume_finding(const IoGroup& sum) {
  constexpr double slow_bytes_per_second = 1e6;
  if (static_cast<double>(sum.read_bytes + sum.written_bytes) < slow_bytes_per_second * sum.seconds)
    return "calls that read or write are slow to return";
  return sum.read_bytes > sum.written_bytes ? "the job reads much data" : "the job writes much data";
}

/// Adds the file and the line, as far as they were recorded.
Advice located(const RunData& run, Advice advice, const IoFilter& counts) {
  std::optional<CallTree::Node> node;
  if (const std::vector<IoGroup> lines = io_by_line(run, counts); !lines.empty()) {
    node = lines.front().node;
    advice.evidence += ", mostly on " + io_by_file(run, counts).front().name;
  } else {
    const std::vector<ViewRow> rows =
        lines_where(run, [&](CallTree::Node at) { return run.tree.is_in_io(at); });
    if (!rows.empty()) node = rows.front().node;
    advice.remedy += fmt::format("; {} io shows the files and lines", Parameter::collect);
  }
  if (!node) return advice;
  advice.place = run.tree.frame(run.tree.owner(*node));
  advice.evidence += ", from " + run.tree.path_text(*node);
  return advice;
}

const RankLoad& rank_with_most_io(const RunData& run) {
  return *std::ranges::max_element(run.profile.loads, {}, &RankLoad::all_io_seconds);
}

}  // namespace

const RankLoad* rank_late_from_io(const RunData& run) {
  constexpr double well_above = 1.25;
  if (run.profile.loads.size() < 2) return nullptr;
  const RankLoad& rank = rank_with_most_io(run);
  return rank.all_io_seconds() > well_above * run.split.io ? &rank : nullptr;
}

const RankLoad* only_rank_with_io(const RunData& run) {
  constexpr double nearly_all = 0.8;
  if (run.profile.loads.size() < 2) return nullptr;
  const RankLoad& rank = rank_with_most_io(run);
  return rank.all_io_seconds() > nearly_all * run.split.io * run.recorded_ranks() ? &rank : nullptr;
}

void advise_on_io(const RunData& run, std::vector<Advice>& advice) {
  if (run.split.io == 0) return;
  const CriticalIo io(run);
  double rest = io.seconds();
  std::vector<const IoHabit*> found;
  for (const IoHabit& habit : io_habits) {
    const IoGroup sum = io.of(habit.has);
    if (sum.calls < habit.least_calls) continue;
    found.push_back(&habit);
    rest -= sum.seconds;
    advice.push_back(
        located(run, {"io", habit.finding, io.evidence(sum), habit.remedy, sum.seconds}, habit.has));
  }
  // A call that had not returned, as in a job that was killed, has time and no count.
  const auto with_seconds = [&](const IoFilter& counts, double seconds) {
    IoGroup sum = io.of(counts);
    sum.seconds = seconds;
    return sum;
  };
  if (const RankLoad* rank = only_rank_with_io(run)) {
    const IoFilter is_own = [&](const IoCount& count) { return count.rank == rank->rank.value; };
    advice.push_back(located(
        run,
        {"io", fmt::format("rank {} does nearly all the I/O, while the others wait", rank->rank.value),
         io.evidence(with_seconds(is_own, io.seconds())),
         "let each rank read and write its own part, as with MPI-IO or parallel HDF5, or do it less often",
         std::min(io.seconds() - run.split.io, run.split.waiting)},
        is_own));
    if (advice.back().seconds > rest / 3) return;
  }
  const IoFilter is_other = [&](const IoCount& count) {
    return std::ranges::none_of(found, [&](const IoHabit* habit) { return habit->has(count); });
  };
  const IoGroup sum = with_seconds(is_other, std::max(0.0, rest));
  advice.push_back(located(
      run,
      {"io", volume_finding(sum), io.evidence(sum),
       "read and write less, or less often; use the site's scratch file system, with large files striped",
       sum.seconds},
      is_other));
}

}  // namespace rankfit
