#include "topology/allocation/host_list.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <tuple>

#include "core/text.hpp"

namespace rankfit {
namespace {

constexpr std::string_view example = "write a list such as 'n[01-04,09],gpu1'";
constexpr std::size_t longest_item = 300;

void limit_count(std::size_t count, const Where& where) {
  if (count > max_hosts) {
    throw InputError(where, fmt::format("the list has more than {} hosts", max_hosts),
                     "list only the job's hosts");
  }
}

/// The numbers in one pair of brackets, each as wide as the first of its range.
std::vector<std::string> expand_ranges(std::string_view ranges, const Where& where) {
  constexpr std::uint32_t largest = std::numeric_limits<std::uint32_t>::max();
  std::vector<std::string> numbers;
  for (const std::string_view range : split(ranges, ',')) {
    const auto ends = split(range, '-');
    const std::uint32_t first = parse_number(ends.front(), 0, largest, "host number", where);
    const std::uint32_t last = parse_number(ends.back(), 0, largest, "host number", where);
    if (ends.size() > 2 || last < first)
      throw InputError(where, fmt::format("{} is not a rising range", quote(range)), example);
    limit_count(numbers.size() + (last - first) + 1, where);
    for (std::uint64_t n = first; n <= last; ++n)
      numbers.push_back(fmt::format("{:0{}}", n, ends.front().size()));
  }
  return numbers;
}

/// Every name so far, with every ending.
void extend(std::vector<std::string>& names, const std::vector<std::string>& endings, const Where& where) {
  limit_count(names.size() * endings.size(), where);
  std::vector<std::string> longer;
  for (const std::string& name : names) {
    for (const std::string& ending : endings) {
      if (name.size() + ending.size() > longest_item) {
        throw InputError(where, fmt::format("host name {} is too long", quote(name + ending)), example);
      }
      longer.push_back(name + ending);
    }
  }
  names = std::move(longer);
}

}  // namespace

std::vector<std::string> expand_host_list(std::string_view list, const Where& where) {
  std::vector<std::string> hosts;
  std::vector<std::string> item{""};
  for (std::string_view rest = list;;) {
    const std::size_t stop = rest.find_first_of("[], \t");
    extend(item, {std::string(rest.substr(0, stop))}, where);
    const char delimiter = stop == std::string_view::npos ? ',' : rest[stop];
    if (delimiter == '[' || delimiter == ']') {
      const std::size_t close = rest.find(']', stop);
      if (close == std::string_view::npos || close == stop) {
        throw InputError(where, fmt::format("the brackets in {} do not match", quote(list)), example);
      }
      extend(item, expand_ranges(rest.substr(stop + 1, close - stop - 1), where), where);
      rest.remove_prefix(close + 1);
      continue;
    }
    limit_count(hosts.size() + item.size(), where);
    if (!item.front().empty()) hosts.insert(hosts.end(), item.begin(), item.end());
    if (stop == std::string_view::npos) return hosts;
    item = {""};
    rest.remove_prefix(stop + 1);
  }
}

std::string compress_host_list(std::span<const std::string> names) {
  constexpr std::size_t most_digits = 9;
  const auto stem_of = [](std::string_view name) {
    const std::size_t stem = name.find_last_not_of("0123456789") + 1;
    return name.substr(0, name.size() - stem > most_digits ? name.size() : stem);
  };
  std::vector<std::string> items;
  for (std::size_t next = 0; next < names.size();) {
    const std::size_t first = next;
    const std::string_view stem = stem_of(names[first]);
    std::vector<std::string> ranges;
    while (next < names.size() && stem_of(names[next]) == stem && names[next] != stem) {
      const std::string from = names[next++].substr(stem.size());
      std::uint64_t last = *parse_digits(from);
      const std::size_t second = next;
      while (next < names.size() && names[next] == fmt::format("{}{:0{}}", stem, last + 1, from.size()))
        ++last, ++next;
      ranges.push_back(next == second ? from : fmt::format("{}-{:0{}}", from, last, from.size()));
    }
    next = std::max(next, first + 1);
    items.push_back(next == first + 1 ? names[first] : fmt::format("{}[{}]", stem, fmt::join(ranges, ",")));
  }
  return fmt::to_string(fmt::join(items, ","));
}

void sort_names(std::vector<std::string>& names) {
  std::ranges::sort(names, {}, [](std::string_view name) {
    return std::tuple(name.substr(0, name.find_last_not_of("0123456789") + 1), name.size(), name);
  });
}

}  // namespace rankfit
