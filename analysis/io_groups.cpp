#include "analysis/io_groups.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/views.hpp"

namespace rankfit {
namespace {

std::vector<IoGroup> longest_first(std::map<std::string, IoGroup> groups) {
  std::vector<IoGroup> sorted;
  sorted.reserve(groups.size());
  for (auto& entry : groups) sorted.push_back(std::move(entry.second));
  std::ranges::stable_sort(sorted, std::greater(),
                           [](const IoGroup& group) { return std::pair(group.seconds, group.calls); });
  return sorted;
}

/// Each group is named by its key.
template <class KeyOf>
std::vector<IoGroup> group_uses(const RunData& run, const std::function<bool(const IoCount&)>& counts,
                                KeyOf key_of) {
  std::map<std::string, IoGroup> groups;
  std::map<std::string, double> heaviest;
  for (const IoUse& use : run.io_uses) {
    if (!counts(use.count)) continue;
    const std::string key = key_of(use);
    IoGroup& group = groups.try_emplace(key, IoGroup{key, use.node}).first->second;
    group.add(use.count, run.recorded_ranks());
    if (double& most = heaviest[key]; use.count.seconds > most)
      most = use.count.seconds, group.node = use.node;
  }
  return longest_first(std::move(groups));
}

/// "out/#.dat" for "out/0042.dat".
std::string without_numbers(std::string_view name) {
  std::string pattern;
  for (const char letter : name) {
    const bool is_digit = letter >= '0' && letter <= '9';
    if (!is_digit || !pattern.ends_with('#')) pattern += is_digit ? '#' : letter;
  }
  return pattern;
}

/// What a family's names have in common at their start, and the pattern of the rest.
std::string family_name(const std::vector<std::string_view>& names) {
  std::string_view start = names.front();
  for (const std::string_view name : names)
    start = start.substr(0, std::ranges::mismatch(start, name).in1 - start.begin());
  start = start.substr(0, start.find_last_not_of("0123456789") + 1);
  return fmt::format("{}{} ({} files)", start, without_numbers(names.front().substr(start.size())),
                     names.size());
}

std::string operation_name(const IoCount& count) {
  return fmt::format("{} {}", name_of(count.interface), name_of(count.operation));
}

}  // namespace

void IoGroup::add(const IoCount& count, double ranks) {
  const bool reads =
      count.operation == schema::IoOperation::read || count.operation == schema::IoOperation::small_read;
  calls += count.calls;
  (reads ? read_bytes : written_bytes) += count.bytes;
  seconds += count.seconds / ranks;
}

std::vector<IoGroup> io_by_file(const RunData& run, const std::function<bool(const IoCount&)>& counts) {
  constexpr std::size_t least_family = 4;
  std::map<std::string, std::vector<std::string_view>> families;
  for (std::uint32_t file = 0; file < run.io_files.size(); ++file)
    families[without_numbers(run.io_files[file])].push_back(run.io_files[file]);
  std::map<std::string_view, std::string> names;
  for (const auto& [pattern, members] : families) {
    const std::string shared = family_name(members);
    for (const std::string_view name : members) names[name] = members.size() >= least_family ? shared : name;
  }
  return group_uses(run, counts, [&](const IoUse& use) { return names.at(run.io_files[use.file]); });
}

std::vector<IoGroup> io_by_line(const RunData& run, const std::function<bool(const IoCount&)>& counts) {
  std::vector<IoGroup> lines =
      group_uses(run, counts, [&](const IoUse& use) { return line_name(run.tree, use.node); });
  for (IoGroup& line : lines)
    line.name = fmt::format("{} in {}", run.tree.frame(line.node).function,
                            run.tree.frame(run.tree.owner(line.node)).function);
  return lines;
}

IoSummary summarise_io(const RunData& run) {
  IoGroup total;
  std::map<std::string, IoGroup> operations;
  const auto add = [&](const IoCount& count) {
    total.add(count, run.recorded_ranks());
    operations.try_emplace(operation_name(count), IoGroup{operation_name(count)})
        .first->second.add(count, run.recorded_ranks());
  };
  // The collector sees the other threads too.
  for (const IoUse& use : run.io_uses) add(use.count);
  if (run.io_uses.empty()) std::ranges::for_each(run.io, add);
  total.seconds = run.split.io;
  const auto all = [](const IoCount&) { return true; };
  return {total, longest_first(std::move(operations)), io_by_file(run, all), io_by_line(run, all)};
}

}  // namespace rankfit
