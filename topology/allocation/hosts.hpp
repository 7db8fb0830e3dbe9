#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/error.hpp"

namespace rankfit {

/// How a launcher reaches a host, where a host file says so.
struct HostAccess {
  std::string user{};
  std::string port{};
  std::string interface {};
};

struct Host {
  std::string name;
  std::optional<std::uint32_t> slots;  // the most ranks that it may take; by default, as many as fit
  Where where;
  std::optional<std::uint32_t> ranks{};         // that it must have room for, once that is known
  std::optional<std::uint64_t> memory_bytes{};  // that the job may use, if the batch system limits it
  std::uint32_t node = 0;                       // which of the machine's nodes it is like
  std::uint32_t position = 0;                   // in the list that the launcher has
  bool is_named_apart = false;                  // there, again after another host
  std::uint32_t router = 0;  // on a torus or a dragonfly; on a tree, its own number in the cabling order
  std::vector<std::uint32_t> slot_cores{};  // the first core of each of its slots, if those are fixed
  HostAccess access{};
};

std::vector<std::string> names_of(const std::vector<Host>& hosts);

/// Refuses all but a plain name, since names go into launchers' files and command lines.
void require_host_name(std::string_view name, const Where& where);

/// Reads "a,b", "n[1-4]" or "a:8,b:4".
std::vector<Host> parse_hosts(std::string_view list, const Where& where);

/// Reads a host file: a line is "NAME", "NAME slots=N", "NAME:N" or "NAME N", with any user, port or
/// interface.
std::vector<Host> read_hostfile(const std::string& path);

/// The name without its domain. A numeric address stays whole.
std::string_view short_host_name(std::string_view name);

/// The same in lower case: what two names of one host have in common.
std::string host_key(std::string_view name);

bool is_this_host(std::string_view name);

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
