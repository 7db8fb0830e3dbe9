#include <fmt/ostream.h>

#include <algorithm>
#include <numeric>
#include <ostream>
#include <sstream>

#include "core/parameter.hpp"
#include "core/text.hpp"
#include "emitters/files/host_order.hpp"
#include "emitters/files/placement_builder.hpp"
#include "emitters/known_formats.hpp"
#include "emitters/launchers/slurm/slurm.hpp"

namespace rankfit {
namespace {

constexpr const char* method_variable = "MPICH_RANK_REORDER_METHOD";

void read_pals_binding(const Option& option, LaunchOptions& options) {
  if (!is_among(option.value(), "depth core")) effects::conflict(option, options);
}

constexpr auto pals_rules = [] {
  using enum OptionRole;
  using namespace effects;
  using Options = LaunchOptions;
  return std::to_array<OptionRule>({
      {"n np", Takes::value, rank_count},
      {"ppn", Takes::value, placement, {count<&Options::ranks_per_host>, mapping}},
      {"hostfile", Takes::value, placement, {text<&Options::host_file>}},
      {"hosts hostlist", Takes::value, placement, {text<&Options::host_list>}},
      {"d depth", Takes::value, cpu_count, {count<&Options::cpus_per_rank>}},
      {"cpu-bind", Takes::value, binding, {read_pals_binding}},
      {"mem-bind", Takes::value, other, {read_pals_binding}},
      {"wdir", Takes::value, other, {text<&Options::folder>}},
      {"l label", Takes::nothing, other, {numbered_streams}},
      {"gpu-bind env genv envlist genvlist path umask timeout pmi rlimits configfile", Takes::value},
  });
}();

bool is_srun(const LaunchLine& line) { return file_name_of(line.head.back()) == "srun"; }

std::optional<LaunchLine> own_cray_line(const Job& job) {
  constexpr MpiLibrary::Vendor cray = MpiLibrary::Vendor::cray;
  const auto at = find_launcher(job.launch, mpirun_names);
  if (!at) return job.library.vendor == cray ? slurm_format.launcher->own_line(job) : std::nullopt;
  if (job.mpirun.vendor != cray) return std::nullopt;
  return parse_launch_line(job.launch, *at, {OptionTable::Syntax::any_dashes, pals_rules});
}

LaunchOptions recorded_cray_options(const LaunchLine& line) {
  if (is_srun(line)) return recorded_srun_options(line);
  LaunchOptions options;
  options.read(line);
  if (line.sections.size() > 1) options.note_obstacle("a rank order needs one program");
  return options;
}

LaunchOptions starting_cray_options(const LaunchLine& line, const StartingJob& job) {
  LaunchOptions options = is_srun(line) ? starting_srun_options(line, job) : recorded_cray_options(line);
  if (!line.variable(method_variable).empty()) options.note_conflict(options.own_order = method_variable);
  if (job.library.vendor != MpiLibrary::Vendor::cray)
    options.note_obstacle("the program is not known to use Cray MPICH");
  return options;
}

DefaultPolicy cray_policy(const Job& job) {
  const std::optional<LaunchLine> line = own_cray_line(job);
  return line && !is_srun(*line) ? DefaultPolicy{Distribution::wrap_by_slots, Binding::by_core}
                                 : slurm_format.launcher->policy(job);
}

std::vector<std::uint32_t> ranks_of_used_hosts(const LaunchRequest& request) {
  std::vector<std::uint32_t> counts = request.machine.ranks_per_host(request.placement);
  std::erase(counts, 0);
  return counts;
}

void check_equal_blocks(const LaunchRequest& request) {
  if (!is_srun(own_cray_line(request.job).value()) && !request.launch_options.ranks_per_host)
    throw InputError({"MPICH_RANK_ORDER"}, "the launcher's blocks are not certain", "give it --ppn");
  if (const auto counts = ranks_of_used_hosts(request); std::ranges::min(counts) != std::ranges::max(counts))
    throw InputError(
        {"MPICH_RANK_ORDER"},
        "the hosts have different numbers of ranks, and the launcher's blocks are then not certain",
        "give each as many");
}

std::vector<Variable> order_settings(const std::string& file) {
  return {{method_variable, "3"}, {"MPICH_RANK_REORDER_FILE", file}};
}

Launch pass_through_cray(LaunchLine line, const Job& job, std::span<const Variable> variables) {
  if (is_srun(line)) return slurm_format.launcher->pass_variables(std::move(line), job, variables);
  return {line.words(), {variables.begin(), variables.end()}};
}

/// The library renumbers the ranks. The launcher knows nothing of it, and keeps its blocks and its numbers.
Launch cray_start(const LaunchRequest& request) {
  const std::vector<std::uint32_t> counts = ranks_of_used_hosts(request);
  LaunchLine line =
      own_cray_line(request.job)
          .value_or(LaunchLine{
              {"srun"},
              {{{{"", {"-N", std::to_string(counts.size()), "-n", std::to_string(request.job.ranks)}}},
                request.job.program}}});
  const std::vector<Variable> settings = order_settings(request.file);
  if (is_srun(line)) {
    // The ranks must get those settings under any --export.
    Job exporting = request.job;
    exporting.launch = pass_through_cray(std::move(line), request.job, settings).command;
    line = slurm_format.launcher->own_line(exporting).value();
    for (Section& section : line.sections) section.remove_options("m distribution");
    line.sections.front().options.push_back({"m", {"--distribution=block"}});
    return srun_wrapped(request, std::move(line), {.counts_places = true}, settings);
  }
  line.remove_options({OptionRole::binding});
  line.sections.front().options.push_back({"cpu-bind", {"--cpu-bind", "none"}});
  request.wrap(line, {.rank_variable = "PALS_RANKID", .counts_places = true});
  return line.launch(settings);
}

PlacementWriter write_cray;

Reordering cray_reorder(const ReorderRequest& request) {
  if (host_runs(request.machine, request.typed).size() > request.machine.hosts().size())
    throw InputError({"MPICH_RANK_ORDER"}, "it needs the launcher to fill the hosts in blocks",
                     "leave out the cyclic distribution");
  std::ostringstream text;
  write_cray(text, request.machine, request.placement);
  return {pass_through_cray(own_cray_line(request.job).value(), request.job, order_settings(request.file)),
          text.str()};
}

/// PALS counts its depth in the kernel's order, in which a core's second hardware thread comes after all
/// cores.
Launch pals_in_blocks(const Job& job, const RankBlocks& blocks) {
  LaunchLine line = own_cray_line(job).value();
  Section& section = line.sections.front();
  line.remove_options({OptionRole::rank_count, OptionRole::binding, OptionRole::cpu_count});
  section.remove_options("ppn");
  std::vector<std::uint32_t> cpus;
  for (const Core& core : blocks.node.cores) {
    for (const OsCpu cpu : std::span(core.cpus).first(blocks.counts_hardware_threads ? core.cpus.size() : 1))
      cpus.push_back(cpu.value);
  }
  std::string list = "list";
  for (std::size_t rank = 0; rank < blocks.ranks_per_node; ++rank) {
    const std::span<std::uint32_t> own = std::span(cpus).subspan(rank * blocks.width, blocks.width);
    std::ranges::sort(own);
    list += ":" + format_ranges(own);
  }
  const bool is_by_depth = std::ranges::is_sorted(cpus) && cpus.back() + 1 == cpus.size();
  section.options.insert(
      section.options.begin(),
      {"",
       {"-n", std::to_string(blocks.ranks()), "--ppn", std::to_string(blocks.ranks_per_node), "--depth",
        std::to_string(blocks.width), "--cpu-bind", is_by_depth ? "depth" : list}});
  return line.launch();
}

constexpr Launcher cray_launcher{
    .program = "the launcher",
    .rank_variable = "PALS_RANKID",
    .hosts_option = "-w",
    .can_start = [](const MpiLibrary& library) { return library.vendor == MpiLibrary::Vendor::cray; },
    .own_line = own_cray_line,
    .recorded_options = recorded_cray_options,
    .starting_options = starting_cray_options,
    .policy = cray_policy,
    .start = cray_start,
    .check_start = check_equal_blocks,
    .reorderer = {.name = "Cray MPICH's rank order",
                  .slots = Reorderer::Slots::estimated,
                  .reorder = cray_reorder,
                  .keeps_own_numbers = true},
    .reads_file_on_nodes = true,
    .start_in_blocks = pals_in_blocks,
    .options_for_cores =
        [](std::uint32_t cores, const Node& /*node*/) {
          return fmt::format("--depth {} --cpu-bind depth", cores);
        },
    .pass_variables = pass_through_cray,
};

bool looks_like_cray(std::string_view line) {
  return line.find_first_not_of("0123456789,- \t") == std::string_view::npos &&
         line.find(',') != std::string_view::npos;
}

/// The machine has just the slots that the launcher fills.
Placement read_cray(LineReader& lines, const Machine& machine, std::uint32_t ranks) {
  std::vector<Slot> slots;
  for (const std::uint32_t host : machine.launch_order())
    std::ranges::copy(machine.round_robin(host, nullptr), std::back_inserter(slots));
  PlacementBuilder builder(machine, ranks);
  std::size_t next = 0;
  while (const auto line = lines.next_uncommented()) {
    for (const std::string_view item : words(*line, ", \t")) {
      for (const std::uint32_t rank : parse_ranges(item, ranks, "rank", lines.where())) {
        builder.next_rank(lines.where());
        builder.assign(Rank(rank), slots[next++], lines.where());
      }
    }
  }
  return std::move(builder).finish(lines.where());
}

/// Entry i is the rank that takes the launcher's i-th place. A line has a host's ranks, and never just one,
/// which would look like a slot number.
void write_cray(std::ostream& out, const Machine& machine, const Placement& placement) {
  std::vector<std::uint32_t> ranks(placement.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  const auto host_of = [&](std::uint32_t rank) {
    return machine.hosts()[machine.host_of(placement[rank])].position;
  };
  std::ranges::sort(ranks, {}, [&](std::uint32_t rank) { return std::pair(host_of(rank), placement[rank]); });
  for (std::size_t i = 0, on_line = 1; i < ranks.size(); ++i) {
    const bool ends_line =
        i + 1 == ranks.size() || (on_line > 1 && host_of(ranks[i]) != host_of(ranks[i + 1]));
    fmt::print(out, "{}{}", ranks[i], ends_line ? '\n' : ',');
    on_line = ends_line ? 1 : on_line + 1;
  }
}

}  // namespace

constexpr Format cray_format{"cray",    &cray_launcher, looks_like_cray,
                             read_cray, write_cray,     Format::Holds::order};

}  // namespace rankfit
