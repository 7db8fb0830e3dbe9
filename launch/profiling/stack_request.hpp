#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace rankfit {

/// The stacks of one run of a program.
struct StackAnswers {
  std::string world;
  std::uint32_t ranks = 0;
  std::vector<std::uint32_t> silent;  // the ranks that did not answer
  std::string records;
};

struct StackRequest {
  unsigned snapshots = 3;
  std::optional<double>
      seconds{};  // to wait for the last answer; by default enough for a healthy file system
};

/// Asks through the job's folder. Nothing if no rank answers.
std::optional<StackAnswers> request_stacks(const std::string& folder, const StackRequest& request);

/// Replaces the text of the folder's request file. False, with errno, if that fails.
bool post_request(const std::string& folder, std::string_view text);

}  // namespace rankfit
