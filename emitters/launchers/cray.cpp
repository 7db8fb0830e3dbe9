#include <fmt/ostream.h>

#include <algorithm>
#include <numeric>
#include <ostream>

#include "core/text.hpp"
#include "emitters/files/placement_builder.hpp"
#include "emitters/launchers/openmpi.hpp"
#include "emitters/launchers/slurm.hpp"

namespace rankfit {
namespace {

constexpr const char* method_variable = "MPICH_RANK_REORDER_METHOD";

OptionShape pals_option(std::string_view word, std::string_view /*next_word*/) {
  return long_option(word, [](std::string_view name) {
    return is_among(name,
                    "n np ppn d depth cpu-bind mem-bind gpu-bind hostfile hosts hostlist env genv envlist "
                    "genvlist wdir path umask timeout "
                    "pmi rlimits configfile");
  });
}

bool is_srun(const LaunchLine& line) { return file_name_of(line.head.back()) == "srun"; }

std::optional<LaunchLine> own_cray_line(const Job& job) {
  if (const auto at = find_launcher(job.launch, mpirun_names))
    return job.mpirun().name == Vendor::cray ? std::optional(parse_launch_line(job.launch, *at, pals_option))
                                             : std::nullopt;
  return job.library().name == Vendor::cray ? slurm_format.launcher->own_line(job) : std::nullopt;
}

LaunchOptions pals_launch_options(const LaunchLine& line) {
  LaunchOptions launch_options;
  launch_options.count_ranks(line, "n np");
  for (const Option& option : line.sections.front().options) {
    const std::string value = option.value();
    if (option.name == "ppn") launch_options.ranks_per_host = launch_options.count_in(value);
    if (option.name == "ppn") launch_options.note_mapping(option);
    if (is_among(option.name, "d depth")) launch_options.cores_per_rank = launch_options.count_in(value);
    if (option.name == "hostfile") launch_options.host_file = value;
    if (is_among(option.name, "hosts hostlist")) launch_options.host_list = value;
    if (option.name == "wdir") launch_options.folder = value;
    if (is_among(option.name, "cpu-bind mem-bind") && !is_among(value, "depth core"))
      launch_options.note_conflict(option);
  }
  if (!launch_options.ranks_per_host || line.sections.size() > 1)
    launch_options.note_obstacle("a rank order needs one program, and --ppn");
  return launch_options;
}

LaunchOptions cray_launch_options(const LaunchLine& line, const Job& job) {
  LaunchOptions launch_options =
      is_srun(line) ? slurm_format.launcher->launch_options(line, job) : pals_launch_options(line);
  if (job.starts_now && !line.variable(method_variable).empty())
    launch_options.note_conflict(method_variable);
  if (job.starts_now && job.library().name != Vendor::cray)
    launch_options.note_obstacle("the program is not known to use Cray MPICH");
  return launch_options;
}

DefaultPolicy cray_policy(const Job& job) {
  const std::optional<LaunchLine> line = own_cray_line(job);
  return line && !is_srun(*line) ? DefaultPolicy{Distribution::wrap_by_slots, Binding::by_core}
                                 : slurm_format.launcher->policy(job);
}

/// The library renumbers the ranks. The launcher knows nothing of it, and keeps its blocks and its numbers.
Launch cray_start(const LaunchRequest& plan) {
  std::vector<std::uint32_t> counts = plan.machine.ranks_per_host(plan.placement);
  std::erase(counts, 0);
  if (plan.job.starts_now && std::ranges::min(counts) != std::ranges::max(counts))
    throw InputError(
        {"MPICH_RANK_ORDER"},
        "the hosts have different numbers of ranks, and the launcher's blocks are then not certain",
        "give each as many");
  LaunchLine line = own_cray_line(plan.job).value_or(
      LaunchLine{{"srun"},
                 {{{{"", {"-N", std::to_string(counts.size()), "-n", std::to_string(plan.job.ranks)}}},
                   plan.job.program}}});
  const std::vector<Variable> settings{{method_variable, "3"}, {"MPICH_RANK_REORDER_FILE", plan.file}};
  if (is_srun(line)) {
    line.remove_options("m distribution");
    line.sections.front().options.push_back({"m", {"--distribution=block"}});
    return srun_wrapped(plan, std::move(line), {"", true, true, true}, settings);
  }
  line.remove_options("cpu-bind");
  line.sections.front().options.push_back({"cpu-bind", {"--cpu-bind", "none"}});
  plan.wrap(line, {"PALS_RANKID", true, false, true});
  return line.launch(settings);
}

constexpr Launcher cray_launcher{"the launcher",
                                 "PALS_RANKID",
                                 [](const Vendor& library) { return library.name == Vendor::cray; },
                                 own_cray_line,
                                 cray_launch_options,
                                 cray_policy,
                                 cray_start,
                                 true};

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
