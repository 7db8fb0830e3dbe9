#include "emitters/launchers/slurm.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>

#include "core/text.hpp"
#include "emitters/files/host_order.hpp"
#include "topology/allocation/allocation.hpp"

namespace rankfit {
namespace {

/// These never take the next word, though some take "=value".
constexpr std::string_view long_switches =
    "bcast compress contiguous disable-status exact exclusive external-launcher hold kill-on-bad-exit "
    "immediate label "
    "multi-prog nice no-allocate no-kill oom-kill-step overcommit overlap oversubscribe preserve-env "
    "propagate pty quiet "
    "quit-on-interrupt reboot resv-ports send-libs spread-job test-only unbuffered use-min-nodes verbose "
    "wait-for-children whole x11";
/// What a host file replaces, or what would switch it off.
constexpr std::string_view layout_options =
    "m distribution w nodelist F nodefile x exclude N nodes r relative ntasks-per-node ntasks-per-socket "
    "ntasks-per-core "
    "tasks-per-node spread-job n ntasks";
constexpr std::string_view binding_options = "cpu-bind cpu_bind hint";
constexpr std::string_view cpu_count_options = "c cpus-per-task";

OptionShape srun_option(std::string_view word, std::string_view /*next_word*/) {
  return getopt_option(word, "AbBcCdDeFGiJLmMnNopqrStTwWx", long_switches);
}

std::optional<LaunchLine> own_srun_line(const Job& job) {
  const auto at = find_launcher(job.launch, "srun");
  return at ? std::optional(parse_launch_line(job.launch, *at, srun_option)) : std::nullopt;
}

/// The options that the job's variables stand for, and then the line's own, which replace them.
std::vector<Option> srun_options(const LaunchLine& line, const Job& job) {
  constexpr std::array<std::pair<const char*, std::string_view>, 18> variables{
      {{"SLURM_NTASKS", "ntasks n"},
       {"SLURM_NTASKS_PER_NODE", "ntasks-per-node tasks-per-node n ntasks N nodes"},
       {"SRUN_CPUS_PER_TASK", "cpus-per-task c"},
       {"SLURM_DISTRIBUTION", "distribution m"},
       {"SLURM_CPU_BIND", "cpu-bind cpu_bind"},
       {"SLURM_HINT", "hint"},
       {"SLURM_THREADS_PER_CORE", "threads-per-core"},
       {"SLURM_HOSTFILE", "nodefile w nodelist"},
       {"SLURM_EXACT", "exact"},
       {"SLURM_EXCLUSIVE", "exclusive"},
       {"SLURM_OVERCOMMIT", "overcommit O"},
       {"SLURM_CPUS_PER_GPU", "cpus-per-gpu"},
       {"SLURM_NTASKS_PER_GPU", "ntasks-per-gpu"},
       {"SLURM_MEM_BIND", "mem-bind"},
       {"SLURM_GPU_BIND", "gpu-bind"},
       {"SLURM_TRES_BIND", "tres-bind"},
       {"SLURM_ACCEL_BIND", "accel-bind"},
       {"SLURM_HET_SIZE", "het-group"}}};
  const Section& section = line.sections.front();
  std::vector<Option> options;
  for (const auto& [variable, names] : variables) {
    const std::string value = job.starts_now ? line.variable(variable) : "";
    // A step, such as the shell of salloc, has the binding of its own tasks in these.
    const bool is_a_steps =
        is_among(variable, "SLURM_DISTRIBUTION SLURM_CPU_BIND") && !line.variable("SLURM_STEP_ID").empty();
    if (!value.empty() && !is_a_steps && !section.has_option(names))
      options.push_back(
          {std::string(words(names).front()), {fmt::format("--{}={}", words(names).front(), value)}});
  }
  options.insert(options.end(), section.options.begin(), section.options.end());
  return options;
}

void read_distribution(const Option& option, LaunchOptions& launch_options) {
  const std::string value = lowercase(option.value());
  const auto levels = split(split(value, ',').front(), ':');
  launch_options.is_cyclic = levels[0] == "cyclic";
  if (levels.size() > 1 && levels[1] == "block") launch_options.binding = Binding::by_core;
  if (!is_among(levels[0], "block *") || value.find(",pack") != std::string::npos)
    launch_options.note_conflict(option);
  launch_options.note_mapping(option);
}

void read_srun_option(const Option& option, LaunchOptions& launch_options) {
  const std::string& name = option.name;
  const std::string value = option.value();
  if (is_among(name, "n ntasks")) {
    launch_options.ranks = launch_options.count_in(value);
  } else if (is_among(name, "N nodes")) {
    launch_options.hosts_wanted = launch_options.count_in(value);
  } else if (is_among(name, "w nodelist")) {
    (value.find('/') == std::string::npos ? launch_options.host_list : launch_options.host_file) = value;
  } else if (is_among(name, "m distribution")) {
    read_distribution(option, launch_options);
  } else if (is_among(name, "ntasks-per-node tasks-per-node ntasks-per-socket")) {
    (name.ends_with("node") ? launch_options.ranks_per_host : launch_options.ranks_per_package) =
        launch_options.count_in(value);
    launch_options.note_mapping(option);
  } else if (is_among(name, cpu_count_options)) {
    launch_options.cpus_per_rank = launch_options.count_in(value);
  } else if ((name == "hint" && is_among(value, "nomultithread compute_bound memory_bound")) ||
             (name == "threads-per-core" && value == "1")) {
    launch_options.one_thread_per_core = true;
  } else if (is_among(name, "cpu-bind cpu_bind")) {
    for (const std::string_view kind : words(value, ",")) {
      if (!is_among(kind, "q quiet v verbose core cores thread threads"))
        launch_options.note_conflict(option);
    }
  } else if (is_among(name, "F nodefile B extra-node-info accel-bind") ||
             (name == "mem-bind" && !value.ends_with("none")) ||
             (name == "ntasks-per-core" && value != "1") ||
             (is_among(name, "gpu-bind tres-bind") && value.find("closest") != std::string::npos)) {
    // The closest GPU is that of srun's own binding.
    launch_options.note_conflict(option);
  } else if (is_among(name, "D chdir")) {
    launch_options.folder = value;
  } else if (is_among(name, "i input")) {
    launch_options.input_file = value;
  } else if (is_among(name,
                      "exact exclusive overlap r relative x exclude C constraint het-group jobid multi-prog "
                      "bcast O overcommit "
                      "ntasks-per-gpu cpus-per-gpu") ||
             (name == "tres-per-task" && value.find("cpu") != std::string::npos) ||
             name.starts_with("container")) {
    launch_options.note_obstacle(
        fmt::format("with {}, srun decides itself what the step gets", quote(option.words.front())));
  }
  if (!option.words.front().starts_with("--") && option.words.front().substr(1, 1) != name &&
      is_among(name, "n N m w c"))
    launch_options.note_obstacle(quote(option.words.front()) + " joins several options");
  const auto is_short_for = [&](std::string_view names) {
    return !is_among(name, layout_options) && std::ranges::any_of(words(names), [&](std::string_view full) {
      return full != name && full.starts_with(name);
    });
  };
  if (option.words.front().starts_with("--") &&
      (is_short_for(layout_options) ||
       is_short_for(
           "cpu-bind cpu_bind hint cpus-per-task threads-per-core exact exclusive overlap multi-prog")))
    launch_options.note_obstacle(quote(option.words.front()) + " is abbreviated; write it out");
}

LaunchOptions srun_launch_options(const LaunchLine& line, const Job& job) {
  LaunchOptions launch_options;
  if (line.sections.size() > 1) launch_options.note_obstacle("the job is heterogeneous");
  if (!inside_slurm_job())
    launch_options.note_obstacle("srun has yet to get its nodes; use 'rankfit run' inside sbatch or salloc");
  for (const Option& option : srun_options(line, job)) read_srun_option(option, launch_options);

  return launch_options;
}

Launch srun_start(const LaunchRequest& plan) {
  std::optional<LaunchLine> own = own_srun_line(plan.job);
  LaunchLine line{{"srun"}, {{{}, plan.job.program}}};
  if (own && own->sections.size() == 1) line = *own;
  Section& section = line.sections.front();
  section.remove_options(layout_options);
  section.options.insert(section.options.begin(),
                         {"", {"-n", std::to_string(plan.job.ranks), "--distribution=arbitrary"}});
  const Variable host_file{"SLURM_HOSTFILE", plan.file};
  // An srun among the ranks must not find the file.
  if (plan.wrapper)
    return srun_wrapped(plan, line, {"", true, true, false, false, {{host_file.name, ""}}}, {host_file});

  section.remove_options(binding_options);
  Command added{"--cpu-bind=cores"};
  const std::uint32_t cores = plan.machine.parts().cores_per_rank;
  // The slots of a bare hierarchy may stand for any number of CPUs.
  if (cores > 1 || (section.has_option(cpu_count_options) && !plan.machine.parts().fills_in_slot_order)) {
    section.remove_options(cpu_count_options);
    added.push_back(fmt::format("--cpus-per-task={}", plan.machine.cpus(plan.placement.front()).size()));
  }
  section.options.insert(section.options.begin() + 1, {"", added});
  return line.launch({host_file});
}

constexpr Launcher srun{"srun",
                        "SLURM_PROCID",
                        [](const Vendor& /*library*/) { return true; },
                        own_srun_line,
                        srun_launch_options,
                        [](const Job& /*job*/) {
                          return DefaultPolicy{Distribution::even, Binding::by_package};
                        },
                        srun_start};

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

Launch srun_wrapped(const LaunchRequest& plan, LaunchLine line, BindTable table,
                    std::vector<Variable> settings) {
  Section& section = line.sections.front();
  section.remove_options(binding_options);
  section.options.push_back({"cpu-bind", {"--cpu-bind=none"}});
  // With a count of CPUs per task, a step gets just so many, of srun's choice, and others may run beside it.
  // If the plan needs other CPUs, the step takes them all; the ranks still learn the count.
  Command unset;
  if (const std::optional<std::uint32_t> cpus = plan.launch_options.cpus_per_rank) {
    Placement planned = plan.placement;
    Placement granted = bound_by_launcher(plan.machine, hosts_of(plan.machine, planned), Binding::by_package);
    std::ranges::sort(planned);
    std::ranges::sort(granted);
    const bool is_in_cores = plan.launch_options.one_thread_per_core;
    if (planned == granted && plan.machine.cpus(planned.front(), is_in_cores).size() == *cpus) {
      if (is_in_cores && !section.has_option("threads-per-core"))
        section.options.push_back({"", {"--threads-per-core=1"}});
    } else {
      section.remove_options(cpu_count_options);
      table.settings["SLURM_CPUS_PER_TASK"] = std::to_string(*cpus);
      drop_inherited_cpu_count(line, settings, unset);
    }
  } else if (const std::string inherited(line.variable("SLURM_CPUS_PER_TASK")); parse_digits(inherited)) {
    table.settings["SLURM_CPUS_PER_TASK"] = inherited;
    drop_inherited_cpu_count(line, settings, unset);
  }
  table.rank_variable = srun.rank_variable;
  plan.wrap(line, std::move(table));
  return line.launch(std::move(settings), unset);
}

Command srun_passing(const Command& command, std::size_t launcher, std::span<const Variable> variables) {
  LaunchLine line = parse_launch_line(command, launcher, srun_option);
  for (Section& section : line.sections) {
    const char* inherited = std::getenv("SLURM_EXPORT_ENV");
    std::string list = inherited == nullptr ? "ALL" : inherited;
    for (const Option& option : section.options) {
      if (option.name != "export") continue;
      list =
          option.words.size() > 1 ? option.words[1] : option.words[0].substr(option.words[0].find('=') + 1);
    }
    if (lowercase(list) == "all") continue;

    Command items;
    for (const std::string_view item : words(list, ",")) {
      if (lowercase(item) != "none") items.emplace_back(item);
    }
    const bool passes_all =
        std::ranges::any_of(items, [](const std::string& item) { return lowercase(item) == "all"; });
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
  return line.words();
}

}  // namespace rankfit
