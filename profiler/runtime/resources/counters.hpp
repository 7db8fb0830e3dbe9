#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "profiler/runtime/recording/part_file.hpp"

namespace rankfit::runtime {

/// Hardware counters for the calling thread and all that it starts later. PAPI says which of the kernel's
/// events make up each one; they are read from the kernel directly, which a dying process can still do.
class Counters {
 public:
  /// `list` has PAPI names, separated by commas; or is "none", or empty for the usual ones.
  /// `usual_answer` spares the process of the probe, unless it is empty.
  Counters(const std::string& list, const std::string& usual_answer);

  void write(PartFile& out, int rank) const;
  std::set<int> descriptors() const;

 private:
  struct Term {
    double factor;
    int descriptor;
    std::uint64_t id;
  };
  struct Event {
    std::string json_name;
    std::string json_fault;  // empty if it is counting
    std::vector<Term> terms;
  };

  static std::string open_terms(const char* text, std::vector<Term>& terms);

  std::vector<Event> events_;
};

}  // namespace rankfit::runtime
