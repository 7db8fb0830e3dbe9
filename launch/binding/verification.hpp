#pragma once

#include <string>
#include <vector>

#include "emitters/files/bind_table.hpp"

namespace rankfit {

/// Writes where this process runs into a folder that all nodes share.
void leave_report(const std::string& folder, std::uint32_t rank);

struct Verification {
  bool all_as_planned;
  std::vector<std::string> lines;  // for the user
};

Verification compare_reports(const std::string& folder, const BindTable& plan);

}  // namespace rankfit
