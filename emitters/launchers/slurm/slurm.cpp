#include "emitters/launchers/slurm/slurm.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "core/error.hpp"
#include "core/parameter.hpp"
#include "core/process/environment.hpp"
#include "core/text.hpp"
#include "emitters/files/host_order.hpp"
#include "emitters/known_formats.hpp"

namespace rankfit {
namespace {

std::optional<LaunchLine> own_srun_line(const Job& job) {
  const auto at = find_launcher(job.launch, "srun");
  return at ? std::optional(parse_launch_line(job.launch, *at, srun_table)) : std::nullopt;
}

Launch srun_start(const LaunchRequest& request) {
  std::optional<LaunchLine> own = own_srun_line(request.job);
  LaunchLine line{{"srun"}, {{{}, request.job.program}}};
  if (own && own->sections.size() == 1) line = *own;
  Section& section = line.sections.front();
  line.remove_options({OptionRole::rank_count, OptionRole::placement});
  section.options.insert(section.options.begin(),
                         {"", {"-n", std::to_string(request.job.ranks), "--distribution=arbitrary"}});
  const Variable host_file{"SLURM_HOSTFILE", request.file};
  // An srun among the ranks must not find the file.
  if (request.wrapper) return srun_wrapped(request, line, {.settings = {{host_file.name, ""}}}, {host_file});

  line.remove_options({OptionRole::binding});
  Command added{"--cpu-bind=cores"};
  const std::uint32_t cores = request.machine.parts().cores_per_rank;
  // The slots of a bare hierarchy may stand for any number of CPUs.
  if (cores > 1 ||
      (section.has_option(OptionRole::cpu_count) && !request.machine.parts().fills_in_slot_order)) {
    line.remove_options({OptionRole::cpu_count});
    added.push_back(
        fmt::format("--cpus-per-task={}", request.machine.cpus(request.placement.front()).size()));
  }
  section.options.insert(section.options.begin() + 1, {"", added});
  return line.launch({host_file});
}

/// srun passes its environment on, unless --export or SLURM_EXPORT_ENV says otherwise.
Command export_list(const Section& section) {
  const char* inherited = std::getenv("SLURM_EXPORT_ENV");
  std::string list = inherited == nullptr ? "ALL" : inherited;
  for (const Option& option : section.options) {
    if (option.name != "export") continue;
    list = option.words.size() > 1 ? option.words[1] : option.words[0].substr(option.words[0].find('=') + 1);
  }
  Command items;
  for (const std::string_view item : words(list, ",")) {
    if (lowercase(item) != "none") items.emplace_back(item);
  }
  return items;
}

bool has_all(const Command& items) {
  return std::ranges::any_of(items, [](const std::string& item) { return lowercase(item) == "all"; });
}

Reordering srun_reorder(const ReorderRequest& request) {
  LaunchLine line = own_srun_line(request.job).value();
  Section& section = line.sections.front();
  const auto lists_cpus = [](const Option& option) {
    return is_among(option.name, "cpu-bind cpu_bind") && option.value().find("_cpu:") != std::string::npos;
  };
  if (const std::string& option = request.launch_options.cpu_distribution;
      !option.empty() && std::ranges::none_of(section.options, lists_cpus))
    throw InputError(
        {"srun"},
        fmt::format("a host file would replace {}, and so may change the ranks' CPUs", quote(option)),
        "leave it out if the site's default will do");
  require_short_node_map(request.job, request.machine, request.placement);

  section.remove_options(
      "n ntasks N nodes w nodelist m distribution ntasks-per-node tasks-per-node spread-job");
  section.options.insert(section.options.begin(),
                         {"", {"-n", std::to_string(request.job.ranks), "--distribution=arbitrary"}});
  // An srun among the ranks must not find the file. Unlike srun, env does not look in the working folder.
  const Variable host_file{"SLURM_HOSTFILE", request.file};
  if (const std::string& program = request.job.program.front();
      has_all(export_list(section)) && find_program(program) && program.find('=') == std::string::npos)
    line.put_before_programs({"env", "-u", host_file.name});
  std::ostringstream text;
  write_host_order(text, request.machine, request.placement);
  return {line.launch({host_file}), text.str()};
}

Launch pass_through_srun(LaunchLine line, const Job& /*job*/, std::span<const Variable> variables) {
  for (Section& section : line.sections) {
    Command items = export_list(section);
    const bool passes_all = has_all(items);
    if (passes_all && items.size() == 1) continue;
    for (const Variable& variable : variables) {
      const auto own = std::ranges::find_if(
          items, [&](const std::string& item) { return item.starts_with(variable.name + "="); });
      if (own != items.end()) {
        *own = variable.name + "=" + variable.merged_with(own->substr(variable.name.size() + 1));
      } else if (!passes_all) {
        items.push_back(variable.name);
      }
    }
    section.remove_options("export");
    section.options.push_back({"export", {fmt::format("--export={}", fmt::join(items, ","))}});
  }
  return {line.words(), {variables.begin(), variables.end()}};
}

/// A program that was started by Hydra may not know Slurm's default process manager.
std::string srun_caveat(const Job& job) {
  const Format* own = own_format(job);
  if (own != &mpich_format && own != &intel_format) return "";
  return fmt::format("srun may need --mpi=pmi2 for this program; {} {} keeps its own launcher",
                     Parameter::format, own->name);
}

Launch srun_in_blocks(const Job& job, const RankBlocks& blocks) {
  LaunchLine line = own_srun_line(job).value();
  Section& section = line.sections.front();
  line.remove_options({OptionRole::rank_count, OptionRole::binding, OptionRole::cpu_count});
  section.remove_options(
      "N nodes m distribution ntasks-per-node tasks-per-node ntasks-per-socket ntasks-per-core spread-job "
      "threads-per-core");
  const std::size_t per_core = blocks.counts_hardware_threads ? blocks.node.cores.front().cpus.size() : 1;
  section.options.insert(
      section.options.begin(),
      {"",
       {fmt::format("--nodes={}", blocks.nodes), fmt::format("--ntasks={}", blocks.ranks()),
        fmt::format("--ntasks-per-node={}", blocks.ranks_per_node),
        fmt::format("--cpus-per-task={}", blocks.width), fmt::format("--threads-per-core={}", per_core),
        "--distribution=block:block",
        blocks.counts_hardware_threads ? "--cpu-bind=threads" : "--cpu-bind=cores"}});
  // srun refuses these beside those options.
  Command unset;
  for (const char* name : {"SLURM_HINT", "SLURM_NTASKS_PER_CORE", "SLURM_NTASKS_PER_SOCKET"}) {
    if (!line.variable(name).empty()) unset.emplace_back(name);
  }
  return line.launch({}, unset);
}

constexpr Launcher srun{
    .program = "srun",
    .rank_variable = "SLURM_PROCID",
    .hosts_option = "-w",
    .can_start = [](const MpiLibrary& /*library*/) { return true; },
    .own_line = own_srun_line,
    .recorded_options = recorded_srun_options,
    .starting_options = starting_srun_options,
    .policy =
        [](const Job& /*job*/) {
          return DefaultPolicy{
              .distribution = Distribution::even, .binding = Binding::by_package, .grants_cpus = true};
        },
    .start = srun_start,
    .check_start =
        [](const LaunchRequest& request) {
          require_short_node_map(request.job, request.machine, request.placement);
        },
    .reorderer = {"Slurm's host file", Reorderer::Slots::by_counts, srun_reorder},
    .caveat = srun_caveat,
    .start_in_blocks = srun_in_blocks,
    .options_for_cores =
        [](std::uint32_t cores, const Node& /*node*/) {
          return fmt::format("--cpus-per-task={} --threads-per-core=1 --cpu-bind=cores", cores);
        },
    .whole_job_option = "--whole",
    .pass_variables = pass_through_srun,
};

bool looks_like_slurm(std::string_view line) {
  return line.find_first_not_of("-0123456789,") != std::string_view::npos &&
         line.find_first_of(" \t={:;") == std::string_view::npos;
}

Placement read_slurm(LineReader& lines, const Machine& machine, std::uint32_t ranks) {
  return read_host_order(lines, machine, ranks, Binding::by_package);
}

/// Which of these srun reads depends on its version.
void drop_inherited_cpu_count(const LaunchLine& line, std::vector<Variable>& settings, Command& unset) {
  for (const char* name : {"SRUN_CPUS_PER_TASK", "SLURM_CPUS_PER_TASK"}) {
    if (!line.variable(name).empty()) unset.emplace_back(name);
  }
  const std::string resources(line.variable("SLURM_TRES_PER_TASK"));
  std::vector<std::string_view> others = words(resources, ",");
  if (std::erase_if(others, [](std::string_view one) {
        return one.starts_with("cpu=") || one.starts_with("cpu:");
      }) == 0)
    return;
  if (others.empty()) return void(unset.emplace_back("SLURM_TRES_PER_TASK"));
  settings.push_back({"SLURM_TRES_PER_TASK", fmt::to_string(fmt::join(others, ","))});
}

}  // namespace

constexpr Format slurm_format{
    "slurm", &srun, looks_like_slurm, read_slurm, write_host_order, Format::Holds::hosts};

Launch srun_wrapped(const LaunchRequest& request, LaunchLine line, BindTable table,
                    std::vector<Variable> settings) {
  Section& section = line.sections.front();
  line.remove_options({OptionRole::binding});
  section.options.push_back({"cpu-bind", {"--cpu-bind=none"}});
  // With a count of CPUs per task, a step gets just so many, of srun's choice, and others may run beside it.
  // If the plan needs other CPUs, the step takes them all; the ranks still learn the count.
  Command unset;
  if (const std::optional<std::uint32_t> cpus = request.launch_options.cpus_per_rank) {
    Placement planned = request.placement;
    Placement granted =
        bound_by_launcher(request.machine, hosts_of(request.machine, planned), Binding::by_package);
    std::ranges::sort(planned);
    std::ranges::sort(granted);
    const bool is_in_cores = request.launch_options.one_thread_per_core;
    const bool counts_cores = request.launch_options.cores_per_rank == cpus;
    if (planned == granted &&
        request.machine.cpus(planned.front(), is_in_cores || counts_cores).size() == *cpus) {
      if (is_in_cores && !section.has_option("threads-per-core"))
        section.options.push_back({"", {"--threads-per-core=1"}});
    } else {
      line.remove_options({OptionRole::cpu_count});
      table.settings["SLURM_CPUS_PER_TASK"] = std::to_string(*cpus);
      drop_inherited_cpu_count(line, settings, unset);
    }
  }
  table.rank_variable = srun.rank_variable;
  request.wrap(line, std::move(table));
  return line.launch(std::move(settings), unset);
}

}  // namespace rankfit
