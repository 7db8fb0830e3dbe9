#include "report/text/diff_text.hpp"

#include <fmt/format.h>
#include <fmt/ostream.h>

#include <array>
#include <cmath>

#include "core/text.hpp"
#include "report/text/support/metrics_text.hpp"
#include "report/text/support/table.hpp"
#include "topology/speeds.hpp"

namespace rankfit {
namespace {

void write_changes(std::ostream& out, const RunDifference& difference, bool scales, const std::string& title,
                   std::span<const Change> changes, double least_share) {
  constexpr std::size_t most_rows = 10;
  Table table{
      {title, "", "first", scales ? "ideal" : "", "second", scales ? "lost" : "change", "of the second run"}};
  for (const Change& change : changes) {
    if (table.size() > most_rows || std::abs(difference.share_of(change)) < least_share) continue;
    table.push_back({change.name, change.location, duration_text(change.first),
                     scales ? duration_text(change.expected) : "", duration_text(change.second),
                     (change.lost() < 0 ? "-" : "+") + duration_text(std::abs(change.lost())),
                     fmt::format("{:+.1f}%", 100 * difference.share_of(change))});
  }
  if (table.size() > 1) write_aligned(out << '\n', table, 2);
}

}  // namespace

void write_diff_text(std::ostream& out, const DiffReport& report) {
  const RunDifference& difference = report.difference;
  const Scaling scaling = report.scaling;
  constexpr double least_share = 0.005;
  const bool scales = scaling != Scaling::none;
  if (!report.gaps.empty()) out << "A profile is partial, so the two runs may not have done the same work.\n";
  if (scales) {
    fmt::print(out, "From {} to {} ranks or threads, the {} scaling efficiency is {:.1f}%.\n",
               difference.first_workers, difference.second_workers,
               scaling == Scaling::strong ? "strong" : "weak",
               100 * difference.run.expected / difference.run.second);
  } else {
    fmt::print(
        out,
        "The second run takes {:.3g} times as long as the first. One run each says nothing about noise.\n",
        difference.run.second / difference.run.first);
  }
  for (const std::string& note : report.notes) out << labelled("note", note);
  std::vector<Change> parts{difference.run, difference.in_mpi};
  if (std::max(difference.in_io.first, difference.in_io.second) >= least_share * difference.run.second)
    parts.push_back(difference.in_io);
  write_changes(out, difference, scales, "The job", parts, 0);
  write_changes(out, difference, scales, "Lines, in the busiest threads", difference.lines, least_share);
  if (!difference.lines.empty() && std::abs(difference.share_of(difference.lines.front())) >= least_share)
    fmt::print(out, "The first is reached by {}\n", printable(difference.lines.front().path));
  write_changes(out, difference, scales, "MPI functions, in the mean rank", difference.functions,
                least_share);
}

}  // namespace rankfit
