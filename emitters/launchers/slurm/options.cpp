#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/process/capture.hpp"
#include "core/text.hpp"
#include "emitters/launchers/slurm/slurm.hpp"
#include "topology/allocation/allocation.hpp"
#include "topology/allocation/host_list.hpp"

namespace rankfit {
namespace {

void read_nodelist(const Option& option, LaunchOptions& options) {
  const std::string value = option.value();
  (value.find('/') == std::string::npos ? options.host_list : options.host_file) = value;
}

void read_distribution(const Option& option, LaunchOptions& options) {
  const std::string value = lowercase(option.value());
  const auto levels = split(split(value, ',').front(), ':');
  options.is_cyclic = levels[0] == "cyclic";
  if (levels.size() > 1 && levels[1] == "block") options.binding = Binding::by_core;
  const bool is_packed = value.find(",pack") != std::string::npos;
  if (!is_among(levels[0], "block *") || is_packed) effects::conflict(option, options);
  // With a host file, srun deals out a node's CPUs by the site's default.
  const bool deals_cpus =
      std::ranges::any_of(levels.begin() + 1, levels.end(), [](std::string_view one) { return one != "*"; });
  if (!is_among(levels[0], "block cyclic *") || is_packed) effects::own_order(option, options);
  if (deals_cpus) options.cpu_distribution = shell_line(option.words);
}

void read_ntasks_per_core(const Option& option, LaunchOptions& options) {
  if (option.value() != "1") effects::conflict(option, options);
}

void read_thread_use(const Option& option, LaunchOptions& options) {
  if (is_among(option.value(), "1 nomultithread compute_bound memory_bound"))
    options.one_thread_per_core = true;
}

void read_cpu_bind(const Option& option, LaunchOptions& options) {
  const std::string value = option.value();
  for (const std::string_view kind : words(value, ",")) {
    if (!is_among(kind, "q quiet v verbose core cores thread threads")) effects::conflict(option, options);
  }
}

void read_mem_bind(const Option& option, LaunchOptions& options) {
  if (!option.value().ends_with("none")) effects::conflict(option, options);
}

/// Slurm picks a task's GPUs by the CPUs that it binds the task to.
void read_gpu_bind(const Option& option, LaunchOptions& options) {
  if (!option.value().ends_with("none")) effects::conflict(option, options);
}

void srun_decides(const Option& option, LaunchOptions& options) {
  options.note_obstacle(
      fmt::format("with {}, srun decides itself what the step gets", quote(option.words.front())));
}

void read_tres_per_task(const Option& option, LaunchOptions& options) {
  if (option.value().find("cpu") != std::string::npos) srun_decides(option, options);
  if (option.value().find("gpu") != std::string::npos) effects::conflict(option, options);
}

/// A host file replaces the options for placement, or they would switch it off.
constexpr auto srun_rules = [] {
  using enum OptionRole;
  using namespace effects;
  using Options = LaunchOptions;
  return std::to_array<OptionRule>({
      {"n ntasks", Takes::value, rank_count},
      {"N nodes", Takes::value, placement, {count<&Options::hosts_wanted>}},
      {"w nodelist", Takes::value, placement, {read_nodelist}},
      {"F nodefile", Takes::value, placement, {conflict, own_order}},
      {"x exclude r relative", Takes::value, placement, {srun_decides}},
      {"m distribution", Takes::value, placement, {read_distribution, mapping}},
      {"ntasks-per-node tasks-per-node", Takes::value, placement, {count<&Options::ranks_per_host>, mapping}},
      {"ntasks-per-socket", Takes::value, placement, {count<&Options::ranks_per_package>, mapping}},
      {"ntasks-per-core", Takes::value, placement, {read_ntasks_per_core}},
      {"spread-job", Takes::nothing, placement},
      {"cpu-bind cpu_bind", Takes::value, binding, {read_cpu_bind}},
      {"hint", Takes::value, binding, {read_thread_use}},
      {"c cpus-per-task", Takes::value, cpu_count, {count<&Options::cpus_per_rank>}},
      {"threads-per-core", Takes::value, other, {read_thread_use}},
      {"B extra-node-info accel-bind gpus-per-task", Takes::value, other, {conflict}},
      {"mem-bind", Takes::value, other, {read_mem_bind}},
      {"gpu-bind tres-bind", Takes::value, other, {read_gpu_bind}},
      {"tres-per-task", Takes::value, other, {read_tres_per_task}},
      {"D chdir", Takes::value, other, {text<&Options::folder>}},
      {"i input", Takes::value, other, {text<&Options::input_file>, stream_target}},
      {"o output e error", Takes::value, other, {stream_target}},
      {"l label", Takes::nothing, other, {numbered_streams}},
      {"environment", Takes::value, other, {conflict}},
      {"exact exclusive overlap multi-prog bcast O overcommit", Takes::nothing, other, {srun_decides}},
      {"C constraint het-group jobid ntasks-per-gpu cpus-per-gpu container*",
       Takes::value,
       other,
       {srun_decides}},
      {"A b d G J L M p q S t T W extra gpus mem threads", Takes::value},
      // Some of these take "=value", but none takes the next word.
      {"compress contiguous disable-status external-launcher hold kill-on-bad-exit immediate nice",
       Takes::nothing},
      {"no-allocate no-kill oom-kill-step oversubscribe preserve-env propagate pty quiet reboot resv-ports",
       Takes::nothing},
      {"quit-on-interrupt send-libs test-only unbuffered use-min-nodes verbose wait-for-children whole x11",
       Takes::nothing},
  });
}();

/// getopt takes both forms, but such an option could not be replaced by itself, or might be taken for
/// another.
void refuse_short_forms(const Option& option, LaunchOptions& options) {
  const std::string& word = option.words.front();
  if (!word.starts_with("--") && word.substr(1, 1) != option.name && option.role() != OptionRole::other)
    options.note_obstacle(quote(word) + " joins several options");
  const auto is_abbreviated = [&](const OptionRule& rule) {
    return (rule.role != OptionRole::other || rule.effects.front() != nullptr) &&
           std::ranges::any_of(words(rule.names),
                               [&](std::string_view name) { return name.starts_with(option.name); });
  };
  if (word.starts_with("--") && option.rule == nullptr && std::ranges::any_of(srun_rules, is_abbreviated))
    options.note_obstacle(quote(word) + " is abbreviated; write it out");
}

/// As in 2205 for 22.05. One that does not tell is taken for a new one.
std::uint64_t srun_version(const LaunchLine& line) {
  const std::vector<std::string_view> fields =
      words(cached_output_of({line.head.back(), "--version"}), " .\n");
  if (fields.size() < 3 || !fields[0].starts_with("slurm")) return UINT64_MAX;
  return 100 * parse_digits(fields[1]).value_or(99) + parse_digits(fields[2]).value_or(0);
}

bool inherits_cpus_per_task(const LaunchLine& line) {
  return line.variable("SRUN_CPUS_PER_TASK").empty() &&
         (srun_version(line) < 2205 || srun_version(line) >= 2311);
}

/// From 23.11, a step that names its nodes gets its ranks from the count for each, and not from the job's
/// total.
void recount_for_own_nodes(const LaunchLine& line, LaunchOptions& options) {
  const Section& section = line.sections.front();
  if (section.has_option(OptionRole::rank_count) || !section.has_option("N nodes w nodelist")) return;
  const std::uint64_t each = options.ranks_per_host
                                 ? *options.ranks_per_host
                                 : parse_digits(line.variable("SLURM_NTASKS_PER_NODE")).value_or(0);
  const std::uint64_t nodes = options.hosts_wanted
                                  ? *options.hosts_wanted
                                  : expand_host_list(options.host_list, {"the launch line"}).size();
  const std::uint64_t ranks = each * nodes;
  if (ranks == 0 || ranks > max_ranks || ranks == options.ranks ||
      (options.ranks && srun_version(line) < 2311))
    return;
  options.ranks = ranks;
  options.ranks_per_host = each;
}

/// The options that the job's variables stand for, unless the line has one that replaces them.
std::vector<Option> options_of_variables(const LaunchLine& line) {
  constexpr std::array<std::pair<const char*, std::string_view>, 24> variables{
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
       {"SLURM_GPUS_PER_TASK", "gpus-per-task"},
       {"SLURM_LABELIO", "label l"},
       {"SLURM_STDINMODE", "input i"},
       {"SLURM_STDOUTMODE", "output o"},
       {"SLURM_STDERRMODE", "error e"},
       {"SLURM_CPUS_PER_TASK", "cpus-per-task c"},
       {"SLURM_HET_SIZE", "het-group"}}};
  std::vector<Option> options;
  for (const auto& [variable, names] : variables) {
    const std::string value = line.variable(variable);
    // A step, such as the shell of salloc, has the binding of its own tasks in these.
    const bool is_a_steps =
        is_among(variable, "SLURM_DISTRIBUTION SLURM_CPU_BIND") && !line.variable("SLURM_STEP_ID").empty();
    const std::string_view name = words(names).front();
    if (value.empty() || is_a_steps || line.sections.front().has_option(names)) continue;
    if (std::string_view(variable) != "SLURM_CPUS_PER_TASK" || inherits_cpus_per_task(line))
      options.push_back(srun_table.implied(name, {fmt::format("--{}={}", name, value)}));
  }
  return options;
}

void read_step(const LaunchLine& line, std::vector<Option> all, LaunchOptions& options) {
  if (line.sections.size() > 1) options.note_obstacle("the job is heterogeneous");
  all.insert(all.end(), line.sections.front().options.begin(), line.sections.front().options.end());
  options.read(LaunchLine{line.head, {{all, {}}}});
  for (const Option& option : all) refuse_short_forms(option, options);
}

}  // namespace

constexpr OptionTable srun_table{OptionTable::Syntax::getopt, srun_rules};

LaunchOptions recorded_srun_options(const LaunchLine& line) {
  LaunchOptions options;
  read_step(line, {}, options);
  return options;
}

LaunchOptions starting_srun_options(const LaunchLine& line, const StartingJob& /*job*/) {
  LaunchOptions options;
  if (!inside_slurm_job() && line.sections.size() == 1)
    options.note_obstacle("srun has yet to get its nodes; use 'rankfit run' inside sbatch or salloc");
  read_step(line, options_of_variables(line), options);
  recount_for_own_nodes(line, options);
  return options;
}

}  // namespace rankfit
