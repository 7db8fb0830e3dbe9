#pragma once

#include <string>
#include <vector>

#include "analysis/run_data.hpp"

// Calls and bytes are summed over the ranks, and times are those of the mean rank.
namespace rankfit {

struct IoGroup {
  void add(const IoCount& count, double ranks);

  std::string name{};
  CallTree::Node node = CallTree::root;  // its heaviest path, if the collector has seen it
  std::uint64_t calls = 0;
  std::uint64_t read_bytes = 0;
  std::uint64_t written_bytes = 0;
  double seconds = 0;
};

/// Each list has the longest first.
struct IoSummary {
  IoGroup total;
  std::vector<IoGroup> operations;  // such as "POSIX small write"
  std::vector<IoGroup> files;       // those whose names differ only in numbers are one, if there are many
  std::vector<IoGroup> lines;       // named after the function that was called
};

IoSummary summarise_io(const RunData& run);

/// The files, and the lines, of the calls that `counts` takes.
std::vector<IoGroup> io_by_file(const RunData& run, const std::function<bool(const IoCount&)>& counts);
std::vector<IoGroup> io_by_line(const RunData& run, const std::function<bool(const IoCount&)>& counts);

}  // namespace rankfit
