#pragma once

#include <map>
#include <string>
#include <vector>

#include "topology/machine.hpp"

namespace rankfit {

/// The table that goes with a placement file has its name, and this.
inline constexpr std::string_view table_suffix = ".bind";

using Settings = std::map<std::string, std::string>;

/// What 'rankfit bind' is to do for each rank. docs/launchers.md describes its text.
struct BindTable {
  struct Place {
    std::vector<std::uint32_t> cpus;
    Settings settings;
  };
  struct HostRanks {
    std::string host;
    std::size_t layout;
    std::vector<std::uint32_t> ranks;  // one for each place of the layout
  };

  std::string rank_variable{};   // in which the launcher numbers its processes
  bool binds = true;             // or else the launcher has
  bool counts_places = false;    // the launcher's number is a position in this table, not the rank
  bool renumbers_hydra = false;  // and MPICH must be told the rank
  bool widens = false;           // to CPUs that the launcher has not given the process
  Settings settings{};           // for all; an empty value removes the variable
  std::vector<std::vector<Place>> layouts{};
  std::vector<HostRanks> hosts{};

  /// One line for each part. With '+' between them it is one word that needs no quotes.
  std::string text(char separator) const;
};

/// Which variables the ranks get beside their CPUs.
struct DeviceChoice {
  bool any() const { return gpu || nic; }
  bool gpu = false;
  bool nic = false;
};

/// Adds the hosts that have ranks, in this order, each with its ranks in the order of their slots.
void fill_bind_table(BindTable& table, const Machine& machine, const Placement& placement,
                     std::span<const std::uint32_t> host_order, bool one_thread_per_core,
                     DeviceChoice devices);

bool is_bind_table_text(std::string_view text);

/// `argument` is the text itself, or the path of a file that has it.
BindTable read_bind_table(const std::string& argument);

/// Nothing unless the table has just these ranks, each on a slot of the machine.
std::optional<Placement> placement_in(const BindTable& table, const Machine& machine, std::uint32_t ranks);

}  // namespace rankfit
