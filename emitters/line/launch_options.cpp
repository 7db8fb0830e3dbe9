#include "emitters/line/launch_options.hpp"

#include <algorithm>
#include <filesystem>

#include "core/ids.hpp"
#include "core/text.hpp"

namespace rankfit {

void LaunchOptions::read(const LaunchLine& line) {
  for (const Section& section : line.sections) {
    std::optional<std::uint32_t> count;
    for (const Option& option : section.options) {
      if (option.role() == OptionRole::rank_count) count = count_in(option.value());
    }
    if (count) ranks = std::min(max_ranks, ranks.value_or(0) + *count);
    if (!count && line.sections.size() > 1) note_obstacle("one of the programs has no number of ranks");
  }
  for (const Section& section : line.sections) {
    for (const Option& option : section.options) read(option);
  }
}

void LaunchOptions::read(const Option& option) {
  if (option.rule == nullptr) return;
  for (OptionEffect* effect : option.rule->effects) {
    if (effect != nullptr) effect(option, *this);
  }
}

void LaunchOptions::note_conflict(const std::string& choice) {
  if (conflict.empty()) conflict = choice;
}

void LaunchOptions::note_obstacle(const std::string& reason) {
  if (obstacle.empty()) obstacle = reason;
}

bool LaunchOptions::can_read_host_file() {
  std::error_code ignored;
  if (host_file.empty() || std::filesystem::is_regular_file(host_file, ignored)) return !host_file.empty();
  note_obstacle("the host file " + quote(host_file) + " is not a plain file");
  return false;
}

std::optional<std::uint32_t> LaunchOptions::count_in(std::string_view text) {
  const std::optional<std::uint64_t> count = parse_digits(text);
  if (count > 0U && count <= max_ranks) return static_cast<std::uint32_t>(*count);
  note_obstacle("the launch line has " + quote(text) + " where a count is expected");
  return std::nullopt;
}

void effects::mapping(const Option& option, LaunchOptions& options) {
  options.mapping_options.insert(options.mapping_options.end(), option.words.begin(), option.words.end());
}

void effects::conflict(const Option& option, LaunchOptions& options) {
  options.note_conflict(shell_line(option.words));
}

void effects::cpu_limit(const Option& option, LaunchOptions& options) {
  options.cpu_limit = shell_line(option.words);
}

void effects::own_order(const Option& option, LaunchOptions& options) {
  options.own_order = shell_line(option.words);
}

void effects::numbered_streams(const Option& option, LaunchOptions& options) {
  options.numbered_streams = shell_line(option.words);
}

void effects::stream_target(const Option& option, LaunchOptions& options) {
  const std::string value = option.value();
  bool names_rank = parse_digits(value) > 0U;
  for (std::size_t at = value.find('%'); at != std::string::npos; at = value.find('%', at + 1)) {
    const std::size_t letter = value.find_first_not_of("0123456789", at + 1);
    names_rank =
        names_rank || (letter != std::string::npos && (value[letter] == 't' || value[letter] == 'r'));
  }
  if (names_rank) numbered_streams(option, options);
}

void effects::obstacle(const Option& option, LaunchOptions& options) {
  options.note_obstacle(quote(option.words.front()) + " does not go with a placement");
}

}  // namespace rankfit
