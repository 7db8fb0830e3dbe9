#include "topology/speeds.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <regex>
#include <set>

#include "core/text.hpp"
#include "topology/machine.hpp"

namespace rankfit {
namespace {

struct DefaultSpeed {
  std::string_view name;
  double bandwidth;  // 0 for that of a NIC
  double latency;    // negative where there is none
};

constexpr std::array default_speeds{
    DefaultSpeed{"core", 10e9, 0.3e-6},    DefaultSpeed{"socket", 5e9, 0.6e-6},
    DefaultSpeed{"bus", 40e9, -1},         DefaultSpeed{"memory", 4e9, -1},
    DefaultSpeed{"memory_core", 15e9, -1}, DefaultSpeed{"memory_l3", 27e9, -1},
    DefaultSpeed{"nic", 12.5e9, 1.5e-6},   DefaultSpeed{"uplink", 0, 0.2e-6},
    DefaultSpeed{"link", 0, 0.2e-6},       DefaultSpeed{"global", 0, 0.5e-6},
    DefaultSpeed{"pcie", 20e9, -1}};

const DefaultSpeed& default_speed(std::string_view name, const Where& where) {
  const bool is_upper_uplink = name.starts_with("uplink") && parse_digits(name.substr(6));
  return find_by_name(default_speeds, is_upper_uplink ? "uplink" : name, "part of a machine", where);
}

std::string canonical_name(std::string_view typed, const Where& where) {
  std::string name = lowercase(trim(typed));
  const std::string_view stem = default_speed(name, where).name;
  if (name == stem) return name;
  return uplink_name(parse_number(name.substr(stem.size()), 1, max_levels, "tier of uplinks", where) - 1);
}

/// A number that is not negative, and what follows it.
std::optional<std::pair<double, std::string>> number_and_unit(std::string_view text) {
  constexpr std::size_t longest = 64;
  text = trim(text);
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || !std::isfinite(number) || number < 0 || text.size() > longest)
    return std::nullopt;
  return std::pair(number, std::string(trim({end, text.end()})));
}

double parse_latency(std::string_view text, const Where& where) {
  constexpr std::array<std::pair<std::string_view, double>, 6> units{
      {{"s", 1}, {"ms", 1e-3}, {"us", 1e-6}, {"µs", 1e-6}, {"μs", 1e-6}, {"ns", 1e-9}}};
  constexpr double longest = 100;
  const auto parsed = number_and_unit(text);
  for (const auto& [name, seconds] : units) {
    if (parsed &&
        (lowercase(parsed->second) == name || lowercase(parsed->second) == std::string(name) + "ec") &&
        parsed->first * seconds <= longest)
      return parsed->first * seconds;
  }
  throw InputError(where, quote(text) + " is not a latency", "give up to 100 s, as in 1.5us or 300ns");
}

}  // namespace

double parse_bandwidth(std::string_view text, const Where& where) {
  static const std::regex pattern("(([kmgt])(i?))?(b|bits?|bytes?)(/s|/sec|ps)?", std::regex::icase);
  const auto parsed = number_and_unit(text);
  std::smatch unit;
  if (!parsed || !std::regex_match(parsed->second, unit, pattern))
    throw InputError(where, quote(text) + " is not a bandwidth", "write it as in 100Gbit/s or 12.5GB/s");
  // Whoever writes gb/s or GB/S has not minded the letter case, on which a factor of eight hangs.
  const bool lacks_case =
      unit[5] == "/S" || unit[5] == "PS" ||
      (unit[4] == "b" && unit[5] != "ps" && unit[2] != "k" && unit[2] == lowercase(unit.str(2)));
  if (unit[4].length() == 1 && lacks_case)
    throw InputError(where, quote(text) + " may be bits or bytes", "write it as in 100Gbit/s or 12.5GB/s");
  const bool is_in_bytes = unit[4] == "B" || lowercase(unit.str(4)).starts_with("byte");
  const auto power = unit[2].matched ? std::string_view("kmgt").find(lowercase(unit.str(2))) + 1 : 0;
  const double rate =
      parsed->first * std::pow(unit[3].length() > 0 ? 1024 : 1000, power) / (is_in_bytes ? 1 : 8);
  if (rate < 1 || rate > 1e18)
    throw InputError(where, quote(text) + " is no usable bandwidth", "give 1 B/s to 1000000 TB/s");
  return rate;
}

void Speeds::read_bandwidth(std::string_view name, std::string_view value, const Where& where) {
  const bool is_of_host = lowercase(trim(name)).starts_with("nic:");
  const std::string_view host = is_of_host ? trim(trim(name).substr(4)) : "";
  if (is_of_host) require_host_name(host, where);
  bandwidths[is_of_host ? nic_name(host) : canonical_name(name, where)] = parse_bandwidth(value, where);
}

void Speeds::read_latency(std::string_view name, std::string_view value, const Where& where) {
  const std::string key = canonical_name(name, where);
  if (default_speed(key, where).latency < 0)
    throw InputError(where, quote(key) + " has no latency of its own", "give that of 'core' or 'socket'");
  latencies[key] = parse_latency(value, where);
}

void Speeds::read_list(std::string_view list, decltype(&Speeds::read_bandwidth) read, const Where& where) {
  std::set<std::string> names;
  for (const std::string_view item : split(list, ',')) {
    const std::vector<std::string_view> sides = split(item, '=');
    if (sides.size() != 2)
      throw InputError(where, quote(item) + " is not NAME=VALUE",
                       read == &Speeds::read_latency ? "write it as in nic=1.5us,uplink=200ns"
                                                     : "write it as in nic=12.5GB/s,uplink=200Gbit/s");
    if (!names.insert(lowercase(sides[0])).second)
      throw InputError(where, quote(sides[0]) + " is given twice", "keep one of them");
    (this->*read)(sides[0], sides[1], where);
  }
}

void Speeds::replace_with(const Speeds& other) {
  for (const auto& [name, value] : other.bandwidths) bandwidths[name] = value;
  for (const auto& [name, value] : other.latencies) latencies[name] = value;
}

double Speeds::bandwidth(std::string_view name) const {
  if (const auto given = bandwidths.find(name); given != bandwidths.end()) return given->second;
  const double usual = name.starts_with("nic:") ? 0 : default_speed(name, {}).bandwidth;
  return usual > 0 ? usual : bandwidth("nic");
}

double Speeds::latency(std::string_view name) const {
  const auto given = latencies.find(name);
  return given != latencies.end() ? given->second : std::max(0.0, default_speed(name, {}).latency);
}

std::string uplink_name(std::size_t height) {
  return height == 0 ? "uplink" : fmt::format("uplink{}", height + 1);
}

std::string nic_name(std::string_view host) { return "nic:" + host_key(host); }

std::string bandwidth_text(double bytes_per_second) {
  constexpr std::array prefixes{"", "k", "M", "G", "T"};
  double bits = 8 * bytes_per_second;
  std::size_t prefix = 0;
  for (; bits >= 999.95 && prefix + 1 < prefixes.size(); ++prefix) bits /= 1000;
  return fmt::format("{:.4g} {}bit/s", bits, prefixes[prefix]);
}

std::string duration_text(double seconds, int digits) {
  constexpr std::array units{"s", "ms", "us", "ns"};
  if (seconds >= 99.95) return fmt::format("{:.0f} s", seconds);
  std::size_t unit = 0;
  for (; seconds > 0 && seconds < 0.9995 && unit + 1 < units.size(); ++unit) seconds *= 1000;
  return fmt::format("{:.{}g} {}", seconds, digits, units[unit]);
}

}  // namespace rankfit
