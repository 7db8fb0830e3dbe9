#include <fmt/ostream.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ostream>

#include "core/parameter.hpp"
#include "core/text.hpp"
#include "emitters/files/host_order.hpp"
#include "emitters/files/placement_builder.hpp"
#include "emitters/known_formats.hpp"
#include "emitters/launchers/hydra/hydra.hpp"

namespace rankfit {
namespace {

constexpr std::string_view binding_key = "binding=user:";
/// Without Hydra's map of the nodes, each rank asks for the host of every other as it starts.
constexpr std::uint32_t most_renumbered_ranks = 4096;
constexpr std::uint32_t newest_renumbered_hydra = 5;

/// The turns in which Hydra, going round a list that names each host once, makes this placement. A host that
/// is named twice would become two nodes to MPI, which share no memory.
std::optional<std::vector<HostRun>> as_turns(const Machine& machine, const Placement& placement) {
  const std::vector<HostRun> runs = host_runs(machine, placement);
  std::vector<bool> is_named(machine.hosts().size(), false);
  std::vector<HostRun> turns;
  while (turns.size() < runs.size() && !is_named[runs[turns.size()].host])
    is_named[turns.emplace_back(runs[turns.size()]).host] = true;
  for (std::size_t i = turns.size(); i < runs.size(); ++i) {
    const HostRun& turn = turns[i % turns.size()];
    if (runs[i].host != turn.host || runs[i].ranks > turn.ranks ||
        (runs[i].ranks < turn.ranks && i + 1 < runs.size()))
      return std::nullopt;
  }
  return turns;
}

void write_mpich(std::ostream& out, const Machine& machine, const Placement& placement) {
  const std::optional<std::vector<HostRun>> turns = as_turns(machine, placement);
  const std::vector<HostRun> runs = turns ? *turns : host_runs(machine, placement);
  std::vector<std::vector<std::string>> bindings(runs.size());
  for (std::size_t rank = 0, line = 0; rank < placement.size(); line = (line + 1) % runs.size()) {
    for (std::uint32_t i = 0; i < runs[line].ranks && rank < placement.size(); ++i)
      bindings[line].push_back(fmt::to_string(fmt::join(machine.cpus(placement[rank++]), "+")));
  }
  for (std::size_t line = 0; line < runs.size(); ++line)
    fmt::print(out, "{} {}{}\n", hydra_host_line(machine.hosts()[runs[line].host], runs[line].ranks),
               binding_key, fmt::join(bindings[line], ","));
}

/// One line of a host file.
struct HydraHost {
  std::uint32_t host;
  std::uint32_t turn;
  std::vector<std::string> bindings;
  Where where;
  std::size_t used = 0;
};

Placement read_mpich(LineReader& lines, const Machine& machine, std::uint32_t ranks) {
  const HostIndex index(machine.hosts());
  std::vector<HydraHost> hosts;
  while (const auto line = lines.next_uncommented()) {
    const std::size_t key = lowercase(*line).find(binding_key);
    auto fields = words(line->substr(0, key), " \t:");
    std::erase_if(fields, [](std::string_view field) {
      return field.starts_with("ifhn=") || field.starts_with("user=");
    });
    if (key == std::string::npos || fields.empty() || fields.size() > 2)
      lines.fail(quote(*line) + " is not a host with its bindings",
                 "write 'HOST:COUNT binding=user:CPUS,CPUS'");
    const auto bindings = split(line->substr(key + binding_key.size()), ',');
    hosts.push_back({index.find(fields[0], lines.where()),
                     fields.size() == 1 ? 1 : parse_number(fields[1], 1, ranks, "rank count", lines.where()),
                     {bindings.begin(), bindings.end()},
                     lines.where()});
  }
  PlacementBuilder builder(machine, ranks);
  for (std::uint32_t rank = 0, line = 0; rank < ranks;
       line = (line + 1) % static_cast<std::uint32_t>(hosts.size())) {
    HydraHost& host = hosts[line];
    for (std::uint32_t i = 0; i < host.turn && rank < ranks; ++i) {
      if (host.used == host.bindings.size())
        throw InputError(host.where, fmt::format("there is no binding for rank {}", rank),
                         "check that the file is whole, and belongs to this job");
      std::string list = host.bindings[host.used++];
      std::ranges::replace(list, '+', ',');
      const std::vector<std::uint32_t> cpus = parse_ranges(list, max_cpus_per_node, "CPU", host.where);
      std::vector<Slot> slots = machine.round_robin(host.host, nullptr);
      std::erase_if(slots, [&](Slot slot) {
        const std::vector<std::uint32_t> own = machine.cpus(slot);
        return std::ranges::find_first_of(own, cpus) == own.end();
      });
      if (slots.empty())
        throw InputError(host.where, "no slot has the CPUs " + quote(list),
                         fmt::format("check {} and the node", Parameter::cores_per_rank));
      const auto free = std::ranges::find_if(slots, [&](Slot slot) { return builder.is_free(slot); });
      builder.assign(Rank(rank++), free == slots.end() ? slots.front() : *free, host.where);
    }
  }
  for (const HydraHost& host : hosts) {
    if (host.used < host.bindings.size() && host.used < host.turn) builder.next_rank(host.where);
  }
  return std::move(builder).finish(lines.where());
}

LaunchOptions recorded_mpich_options(const LaunchLine& line) {
  LaunchOptions options = hydra_options(line);
  if (options.ranks > most_renumbered_ranks)
    options.note_obstacle(
        fmt::format("Hydra takes placements of up to {} ranks; srun takes more", most_renumbered_ranks));
  return options;
}

LaunchOptions starting_mpich_options(const LaunchLine& line, const StartingJob& /*job*/) {
  LaunchOptions launch_options = recorded_mpich_options(line);
  if (!launch_options.names_hosts()) launch_options.host_file = line.variable("HYDRA_HOST_FILE");
  for (const char* variable : {"HYDRA_BINDING", "HYDRA_MAPPING", "MV2_CPU_MAPPING", "MVP_CPU_MAPPING"}) {
    if (!hydra_variable(line, variable).empty()) launch_options.note_conflict(variable);
  }
  if (launch_options.can_read_host_file()) {
    LineReader lines(launch_options.host_file);
    while (const auto entry = lines.next_uncommented()) {
      if (entry->find("binding=") != std::string_view::npos)
        launch_options.note_conflict("binding= in " + launch_options.host_file);
      if (entry->find("ifhn=") != std::string_view::npos || entry->find("user=") != std::string_view::npos)
        launch_options.note_obstacle("the host file names interfaces or users");
    }
  }
  return launch_options;
}

/// The wrapper tells each process which rank it is. Hydra's own -rankmap cannot serve: it crashes on long
/// maps, and MPICH misreads many short ones.
void require_renumberable(const Job& job, const LaunchLine& line) {
  const auto refuse = [](std::string_view cause) {
    throw InputError({"mpiexec"}, cause, "start the job with srun, or keep the default");
  };
  if (line.sections.size() > 1) refuse("Hydra cannot give several programs this order of hosts");
  if (job.ranks > most_renumbered_ranks)
    refuse(fmt::format("Hydra cannot give more than {} ranks this order of hosts", most_renumbered_ranks));
  if (job.mpirun.version > newest_renumbered_hydra)
    refuse("this Hydra is newer than those known to take any order of hosts");
  if (line.sections.front().has_option("outfile-pattern errfile-pattern"))
    refuse("with this order of hosts, Hydra would give the ranks' files wrong numbers");
}

/// Any placement that a host file cannot hold starts in blocks.
Launch start_renumbered(const LaunchRequest& request, LaunchLine line) {
  const Machine& machine = request.machine;
  const Slot first = request.placement.front();
  require_renumberable(request.job, line);
  std::vector<std::uint32_t> order = machine.launch_order();
  std::stable_partition(order.begin(), order.end(),
                        [&](std::uint32_t host) { return host == machine.host_of(first); });
  std::vector<Option>& options = line.sections.front().options;
  options.insert(options.begin(),
                 {"hosts", {"-hosts", hosts_with_counts(machine, request.placement, order)}});
  request.wrap(line, {.rank_variable = "PMI_RANK", .counts_places = true, .renumbers_hydra = true}, order);
  return line.launch();
}

Launch mpich_start(const LaunchRequest& request) {
  LaunchLine line = bare_hydra_line(request.job, MpiLibrary::Vendor::mpich);
  if (request.wrapper && !as_turns(request.machine, request.placement))
    return start_renumbered(request, std::move(line));
  std::vector<Option>& options = line.sections.front().options;
  options.insert(options.begin(), {"f", {"-f", request.file}});
  request.wrap(line, {.rank_variable = "PMI_RANK", .binds = false});
  return line.launch();
}

/// The line stays as typed, and the table lists the ranks in the order of its processes.
Reordering mpich_reorder(const ReorderRequest& request) {
  LaunchLine line = hydra_line(request.job, MpiLibrary::Vendor::mpich).value();
  require_renumberable(request.job, line);
  if (!request.launch_options.numbered_streams.empty() || request.placement.front() != request.typed.front())
    throw InputError({"mpiexec"}, "Hydra's input and output would follow its own ranks", "keep the default");
  std::vector<std::uint32_t> rank_on(request.machine.slots());
  for (std::uint32_t rank = 0; rank < request.job.ranks; ++rank)
    rank_on[request.placement[rank].value] = rank;
  BindTable table{
      .rank_variable = "PMI_RANK", .binds = false, .counts_places = true, .renumbers_hydra = true};
  auto slot = request.typed.begin();
  for (const HostRun& run : host_runs(request.machine, request.typed)) {
    std::vector<BindTable::Place>& layout = table.layouts.emplace_back();
    table.hosts.push_back({request.machine.hosts()[run.host].name, table.layouts.size() - 1, {}});
    for (const auto end = slot + run.ranks; slot != end; ++slot) {
      layout.push_back({request.machine.cpus(*slot), {}});
      table.hosts.back().ranks.push_back(rank_on[slot->value]);
    }
  }
  line.put_before_programs(request.wrapper(table));
  return {line.launch(), ""};
}

/// The launcher's first process gets the standard input.
void check_rank_0_leads(const LaunchRequest& request) {
  const Slot first = request.placement.front();
  const auto comes_before = [&](Slot slot) {
    return request.machine.host_of(slot) == request.machine.host_of(first) && slot < first;
  };
  if (!as_turns(request.machine, request.placement) && std::ranges::any_of(request.placement, comes_before))
    throw InputError({name_of(Parameter::pin)},
                     "rank 0 must stay first for Hydra to take this order of hosts", "pin it too");
}

Launch mpich_in_blocks(const Job& job, const RankBlocks& blocks) {
  LaunchLine line = hydra_line_for(job, blocks);
  Command& added = line.sections.front().options.front().words;
  added.insert(
      added.end(),
      {"-bind-to", fmt::format("{}:{}", blocks.counts_hardware_threads ? "hwthread" : "core", blocks.width)});
  return line.launch();
}

constexpr Launcher mpich_launcher{
    .program = "mpiexec",
    .rank_variable = "PMI_RANK",
    .size_variable = "MPI_LOCALNRANKS",
    .can_start = [](const MpiLibrary& library) { return library.vendor != MpiLibrary::Vendor::open_mpi; },
    .own_line = [](const Job& job) { return hydra_line(job, MpiLibrary::Vendor::mpich); },
    .recorded_options = recorded_mpich_options,
    .starting_options = starting_mpich_options,
    .policy =
        [](const Job& /*job*/) {
          return DefaultPolicy{.distribution = Distribution::wrap_by_slots,
                               .binding = Binding::by_memory_domain,
                               .binds = false};
        },
    .start = mpich_start,
    .check_start = check_rank_0_leads,
    .reorderer = {.name = "Hydra's rank numbers",
                  .slots = Reorderer::Slots::surveyed,
                  .reorder = mpich_reorder,
                  .orders_within_hosts = true},
    .start_in_blocks = mpich_in_blocks,
    .options_for_cores = [](std::uint32_t cores,
                            const Node& /*node*/) { return fmt::format("-bind-to core:{}", cores); },
    .pass_variables = pass_through_hydra,
    // Its own file would bind to a CPU that the job may not own.
    .write_survey = write_hydra_hosts,
};

bool looks_like_mpich(std::string_view line) {
  return lowercase(line).find(binding_key) != std::string::npos;
}

}  // namespace

constexpr Format mpich_format{"mpich",    &mpich_launcher, looks_like_mpich,
                              read_mpich, write_mpich,     Format::Holds::cores};

}  // namespace rankfit
