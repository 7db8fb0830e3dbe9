#include "launch/binding/binding.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/process/environment.hpp"
#include "core/text.hpp"
#include "emitters/files/bind_table.hpp"
#include "launch/binding/pmi_relay.hpp"
#include "launch/job_process.hpp"
#include "topology/node/affinity.hpp"
#include "topology/node/node.hpp"

namespace rankfit {
namespace {

/// Says whether Level Zero's numbers are those of tiles or of cards.
constexpr std::string_view tile_variable = "ZE_FLAT_DEVICE_HIERARCHY";

using Cpus = std::vector<std::uint32_t>;

/// One process's entry in the table.
struct Seat {
  const BindTable::HostRanks& host;
  std::size_t place;
};

Seat find_seat(const BindTable& table) {
  const std::string_view text = environment(table.rank_variable);
  if (text.empty())
    throw InputError({table.rank_variable}, "the variable is not set",
                     "use the launcher that the table was made for");
  const std::uint32_t number = parse_number(text, 0, max_ranks, "rank", {table.rank_variable});
  std::size_t before = 0;
  for (const BindTable::HostRanks& host : table.hosts) {
    const std::size_t place =
        table.counts_places ? number - before : std::ranges::find(host.ranks, number) - host.ranks.begin();
    if (place < host.ranks.size()) return {host, place};
    before += host.ranks.size();
  }
  throw InputError({table.rank_variable}, fmt::format("the table has no rank {}", number),
                   "map again for this number of ranks");
}

Cpus common_cpus(const Cpus& a, const Cpus& b) {
  Cpus common;
  std::ranges::set_intersection(a, b, std::back_inserter(common));
  return common;
}

/// All ranks of a host decide alike whether the plan holds there, so that none lands on another's core. If it
/// does not, the CPUs that a rank has may be a binder's choice for it alone, and so they stay.
void bind_to_place(const std::vector<BindTable::Place>& layout, std::size_t place) {
  const Cpus allowed = own_cpus();
  // A job may own just one hardware thread of each core.
  const Cpus first = common_cpus(layout.front().cpus, allowed);
  const bool plan_holds = !first.empty() && std::ranges::all_of(layout, [&](const BindTable::Place& one) {
    return common_cpus(one.cpus, allowed).size() * layout.front().cpus.size() ==
           first.size() * one.cpus.size();
  });
  if (plan_holds) {
    set_own_cpus(common_cpus(layout[place].cpus, allowed));
  } else if (place == 0) {
    say(
        fmt::format("warning: the job does not own the planned CPUs of {}, or the site has bound its ranks; "
                    "they keep their CPUs",
                    this_host_name()));
  }
}

/// A batch system or the user may have limited the devices already. A rank never gets one outside that list.
void set_device(const std::string& name, const std::vector<BindTable::Place>& layout, std::size_t place) {
  const std::string existing(environment(name));
  const auto allowed = split(existing, ',');
  const bool plan_holds =
      existing.empty() || existing == "all" || name.ends_with("_ORDER") || name == tile_variable ||
      std::ranges::all_of(layout, [&](const BindTable::Place& one) {
        return !one.settings.contains(name) || std::ranges::count(allowed, one.settings.at(name)) > 0;
      });
  // A list of adapters may hold several kinds that are all needed.
  if (!plan_holds && name.starts_with("UCX")) return;
  const std::string value(plan_holds ? layout[place].settings.at(name)
                                     : allowed[place * allowed.size() / layout.size()]);
  ::setenv(name.c_str(), value.c_str(), 1);
}

}  // namespace

void bind_and_exec(const std::string& table_argument, Command program) {
  bool must_be_renumbered = false;
  try {
    const BindTable table = read_bind_table(table_argument);
    const Seat seat = find_seat(table);
    const std::uint32_t rank = seat.host.ranks[seat.place];
    must_be_renumbered = table.renumbers_hydra;
    if (table.renumbers_hydra) renumber_for_hydra(rank);
    must_be_renumbered = false;
    if (table.widens && host_key(seat.host.host) != host_key(this_host_name()))
      throw InputError({this_host_name()}, "the binding is for " + seat.host.host, "name the step's hosts");
    for (const auto& [name, value] : table.settings)
      value.empty() ? ::unsetenv(name.c_str()) : ::setenv(name.c_str(), value.c_str(), 1);
    const std::vector<BindTable::Place>& layout = table.layouts[seat.host.layout];
    // A list of devices that was there before must keep its meaning.
    const bool keeps_numbering = !environment("ZE_AFFINITY_MASK").empty();
    for (const auto& setting : layout[seat.place].settings) {
      if (setting.first != tile_variable || !keeps_numbering) set_device(setting.first, layout, seat.place);
    }
    if (table.binds) bind_to_place(layout, seat.place);
    if (table.widens) set_own_cpus(layout[seat.place].cpus);
  } catch (const std::exception& error) {
    if (must_be_renumbered) throw;  // two processes with one rank would hang the job
    say(fmt::format("warning: {}; this rank runs as the launcher started it", error.what()));
  }
  // Launchers, unlike the shell, also look in the working folder.
  if (!find_program(program.front()) && find_program("./" + program.front())) program.front().insert(0, "./");
  exec_program(std::move(program), {});
}

}  // namespace rankfit
