#include "emitters/slurm.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <ostream>

#include "core/text.hpp"
#include "emitters/formats.hpp"
#include "emitters/seating.hpp"
#include "topology/host_list.hpp"

namespace rankfit {
namespace {

constexpr std::string_view short_options_with_values = "AbBcCdDeGiJLmMnNopqrStTwWx";
/// These never take the next word, though some take "=value".
constexpr std::string_view long_switches =
    "bcast compress contiguous disable-status exact exclusive external-launcher hold kill-on-bad-exit label "
    "multi-prog nice no-allocate no-kill overcommit overlap oversubscribe preserve-env propagate pty quiet "
    "quit-on-interrupt reboot resv-ports spread-job test-only unbuffered use-min-nodes verbose x11";
/// What a host file replaces, or what would switch it off.
constexpr std::string_view placement_options =
    "m distribution w nodelist F nodefile N nodes r relative ntasks-per-node ntasks-per-socket "
    "ntasks-per-core "
    "tasks-per-node cpu-bind cpu_bind hint spread-job n ntasks";

constexpr std::string_view cpu_count_options = "c cpus-per-task";

OptionShape srun_option(std::string_view word) {
  if (word.starts_with("--")) {
    const std::size_t equals = word.find('=');
    const std::string name(word.substr(2, equals - 2));
    return {name, equals == std::string_view::npos && !is_among(name, long_switches) ? 1U : 0U};
  }
  const std::size_t valued = word.find_first_of(short_options_with_values);
  return {std::string(word.substr(1, 1)), valued == word.size() - 1 ? 1U : 0U};
}

/// Hands out each host's slots as srun binds its tasks: in rank order, over the packages in turn.
class TaskBinder {
 public:
  explicit TaskBinder(const Machine& machine)
      : machine_(machine), free_(machine.hosts().size()), used_(free_.size(), 0) {}

  bool is_full(std::uint32_t host) const { return used_[host] == machine_.slots_of_host(host).size(); }

  Slot next_slot(std::uint32_t host) {
    const std::uint32_t task = used_[host]++;
    if (machine_.parts().fills_in_slot_order) return Slot(machine_.slots_of_host(host).begin + task);
    if (task == 0) free_[host] = machine_.round_robin(host, &Core::package);
    return free_[host][task];
  }

 private:
  const Machine& machine_;
  std::vector<std::vector<Slot>> free_;
  std::vector<std::uint32_t> used_;
};

/// The nodes get equal shares, as far as their slots allow, and each share is a block of ranks.
Placement srun_default(const Machine& machine, std::uint32_t ranks) {
  const auto hosts = static_cast<std::uint32_t>(machine.hosts().size());
  std::vector<std::uint32_t> shares(hosts, 0);
  for (std::uint32_t host = 0, dealt = 0; dealt < ranks; host = (host + 1) % hosts) {
    if (shares[host] == machine.slots_of_host(host).size()) continue;
    ++shares[host];
    ++dealt;
  }
  TaskBinder binder(machine);
  Placement placement;
  for (std::uint32_t host = 0; host < hosts; ++host) {
    for (std::uint32_t task = 0; task < shares[host]; ++task) placement.push_back(binder.next_slot(host));
  }
  return placement;
}

std::optional<LaunchLine> own_srun_line(const Job& job) {
  const auto at = find_launcher(job.launch, "srun");
  if (!at) return std::nullopt;
  LaunchLine line = parse_launch_line(job.launch, *at, srun_option);
  return line.sections.size() == 1 ? std::optional(std::move(line)) : std::nullopt;
}

std::optional<Wishes> srun_wishes(const Job& job, const Node& node) {
  const std::optional<LaunchLine> line = own_srun_line(job);
  if (!line) return std::nullopt;
  Wishes wishes;
  const std::size_t threads = node.cores.front().cpus.size();  // Slurm counts each as a CPU
  for (const Option& option : line->sections.front().options) {
    if (is_among(option.name, "m distribution ntasks-per-node tasks-per-node ntasks-per-socket")) {
      wishes.mapping_options.insert(wishes.mapping_options.end(), option.words.begin(), option.words.end());
    }
    const auto cpus = is_among(option.name, cpu_count_options) ? parse_digits(option.value()) : std::nullopt;
    if (cpus > 0 && cpus <= max_cpus_per_node)
      wishes.cores_per_rank = static_cast<std::uint32_t>((*cpus + threads - 1) / threads);
  }
  return wishes;
}

std::string srun_line(const Job& job, const Machine& machine, const std::string& file) {
  LaunchLine line = own_srun_line(job).value_or(LaunchLine{{"srun"}, {{{}, job.program}}});
  Section& section = line.sections.front();
  section.remove_options(placement_options);
  Command added{"-n", std::to_string(job.ranks), "--distribution=arbitrary", "--cpu-bind=cores"};
  const std::uint32_t cores = machine.parts().cores_per_rank;
  // The slots of a bare hierarchy may stand for any number of CPUs.
  if (cores > 1 || (section.has_option(cpu_count_options) && !machine.parts().fills_in_slot_order)) {
    section.remove_options(cpu_count_options);
    added.push_back(fmt::format("--cpus-per-task={}", cores * machine.node().cores.front().cpus.size()));
  }
  section.options.insert(section.options.begin(), {"", added});

  // The variable is for srun alone: salloc and sbatch would act on it too.
  const std::string setting = "SLURM_HOSTFILE=" + file;
  if (line.head.size() == 1) return "SLURM_HOSTFILE=" + shell_word(file) + " " + shell_line(line.words());
  line.head.insert(line.head.end() - 1, {"env", setting});
  return shell_line(line.words());
}

constexpr Launcher srun{"slurm", "srun", "", srun_default, srun_line, srun_wishes};

Placement as_launched(const Machine& machine, const Placement& placement) {
  TaskBinder binder(machine);
  Placement launched;
  for (const Slot slot : placement) launched.push_back(binder.next_slot(machine.host_of(slot)));
  return launched;
}

bool looks_like_slurm(std::string_view line) {
  return !parse_digits(line.substr(line.starts_with('-') ? 1 : 0)) &&
         line.find_first_of(" \t={:;") == std::string_view::npos;
}

Placement read_slurm(LineReader& lines, const Machine& machine, std::uint32_t ranks) {
  const HostIndex hosts(machine.hosts());
  TaskBinder binder(machine);
  Seating seating(machine, ranks);
  while (const auto line = lines.next_uncommented()) {
    const Where where = lines.where();
    for (const std::string& item : expand_host_list(*line, where)) {
      const std::size_t star = item.find('*');
      const std::uint32_t host = hosts.find(item.substr(0, star), where);
      const std::uint32_t tasks =
          star == std::string::npos ? 1 : parse_number(item.substr(star + 1), 1, ranks, "task count", where);
      for (std::uint32_t task = 0; task < tasks; ++task) {
        const Rank rank = seating.next_rank(where);
        if (binder.is_full(host)) {
          lines.fail(fmt::format("host {} gets more ranks than its {} slots", machine.hosts()[host].name,
                                 machine.slots_of_host(host).size()),
                     "move some to another host");
        }
        seating.seat(rank, binder.next_slot(host), where);
      }
    }
  }
  return std::move(seating).finish(lines.where());
}

void write_slurm(std::ostream& out, const Machine& machine, const Placement& placement) {
  for (const Slot slot : placement) out << machine.host_name(slot) << '\n';
}

}  // namespace

constexpr Format slurm_format{"slurm", &srun, false, looks_like_slurm, read_slurm, write_slurm, as_launched};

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
