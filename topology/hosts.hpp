#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/error.hpp"

namespace rankfit {

struct Host {
  std::string name;
  std::optional<std::uint32_t> slots;  // the most ranks that it may take; by default, as many as fit
  Where where;
};

/// Reads "a,b", "n[1-4]" or "a:8,b:4".
std::vector<Host> parse_hosts(std::string_view list, const Where& where);

/// Reads a host file: a line is "NAME", "NAME slots=N", "NAME:N" or "NAME N".
std::vector<Host> read_hostfile(const std::string& path);

/// The name without its domain. A numeric address stays whole.
std::string_view short_host_name(std::string_view name);

/// Finds hosts as launchers do: in any letter case, and with or without the domain.
class HostIndex {
 public:
  explicit HostIndex(const std::vector<Host>& hosts);

  /// The host's position in the list.
  std::uint32_t find(std::string_view name, const Where& where) const;

 private:
  std::unordered_map<std::string, std::uint32_t> positions_;
  std::string first_name_;
};

}  // namespace rankfit
