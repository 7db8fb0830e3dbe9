#include "planner/mending/mending.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <map>

#include "core/process/environment.hpp"
#include "core/text.hpp"
#include "emitters/launcher_queries.hpp"
#include "emitters/slurm_step.hpp"
#include "planner/discovery/survey.hpp"
#include "planner/eligibility.hpp"
#include "planner/layout/threads.hpp"
#include "planner/mending/wider_binding.hpp"
#include "planner/run/job_reader.hpp"
#include "topology/allocation/allocation.hpp"
#include "topology/node/hwloc_node.hpp"

namespace rankfit {
namespace {

/// A script's shell has the commands that it starts with '&' ignore interrupts.
bool runs_in_background() {
  struct sigaction action {};
  return ::sigaction(SIGINT, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

/// Other launches of the same script may be about to start, on CPUs that look idle now.
std::optional<std::string> neighbour_obstacle(const StartingJob& job, const LaunchOptions& line,
                                              bool is_exact_step) {
  if (!line.cpu_limit.empty()) return fmt::format("{} keeps the job to some CPUs", quote(line.cpu_limit));
  if (!line.binder.empty()) return fmt::format("{} binds the ranks", quote(line.binder));
  const std::optional<std::uint64_t> tasks = parse_digits(environment("SLURM_NTASKS"));
  const bool has_all_tasks = tasks && job.ranks >= *tasks;
  if (runs_in_background() && !has_all_tasks && (present_allocation() || !line.conflict.empty()))
    return "it runs in the background, and other launches may want the idle CPUs";
  if (is_exact_step && !has_all_tasks) return "the step may leave some of the job's CPUs to other steps";
  if (inside_slurm_job() && has_other_steps()) return "another step of the job is running";
  return std::nullopt;
}

/// Without the cores that another busy process is bound to, unless they are among `kept`.
Node unclaimed_part(const HostReport& report, std::span<const RankDemand> kept) {
  std::vector<std::uint32_t> cpus;
  for (const Core& core : report.node.cores) {
    const auto is_among_cpus = [&](const std::vector<std::uint32_t>& some) {
      return std::ranges::any_of(core.cpus,
                                 [&](OsCpu cpu) { return std::ranges::binary_search(some, cpu.value); });
    };
    if (!is_among_cpus(report.claimed_cpus) || std::ranges::any_of(kept, is_among_cpus, &RankDemand::cpus))
      std::ranges::transform(core.cpus, std::back_inserter(cpus), &OsCpu::value);
  }
  std::ranges::sort(cpus);
  return report.node.restricted_to(cpus);
}

class Mender {
 public:
  Mender(const StartingJob& job, std::span<const std::uint32_t> threads)
      : job_(without_library(job)), line_(launch_options_of(job_)), threads_(threads) {
    for (const auto& obstacle : {launcher_obstacle(job_), line_obstacle(line_, true)}) {
      if (obstacle) throw Declined(*obstacle);
    }
    if (const auto obstacle = program_obstacle(job_, line_)) throw Declined(*obstacle);
  }

  Mending run(const PlanFiles& files) && {
    const bool is_exact_step = line_.cpus_per_rank && !launcher().whole_job_option.empty();
    if (const auto obstacle = neighbour_obstacle(job_, line_, is_exact_step)) throw Declined(*obstacle);
    find_ranks();
    if (const auto obstacle =
            allocation_obstacle(job_, line_, static_cast<std::uint32_t>(hosts_as_typed(job_, line_).size())))
      throw Declined(*obstacle);
    const auto needs_cores = [&](const std::vector<RankDemand>& ranks) {
      return is_crowded(ranks) || (binds_threads_ && share_cpus(ranks));
    };
    if (std::ranges::any_of(demands_, needs_cores)) {
      const std::vector<HostReport> reports = survey_hosts(hosts_, job_);
      std::vector<Node> nodes;
      std::ranges::transform(reports, std::back_inserter(nodes), &HostReport::node);
      if (const auto obstacle = shared_host_obstacle(hosts_, nodes)) throw Declined(*obstacle);
      for (std::size_t host = 0; host < hosts_.size(); ++host) {
        if (needs_cores(demands_[host])) widen(host, reports[host]);
      }
      if (change_.empty()) throw Declined("the job has no idle cores that are sure to be its own");
    } else if (!binds_threads_) {
      throw Declined("the launcher gives the ranks enough CPUs, so a wrapper or the program has bound them");
    }
    set_openmp_variables();
    Mending mending{{}, change_};
    LaunchLine line = launcher().own_line(job_).value();
    if (is_exact_step)
      line.sections.front().options.push_back({"", {std::string(launcher().whole_job_option)}});
    line.put_before_programs(bind_wrapper(table_, files, mending.start.files));
    mending.start.launch = line.launch();
    mending.start.slots.resize(job_.ranks);
    for (const BindTable::HostRanks& host : table_.hosts) {
      for (std::size_t i = 0; i < host.ranks.size(); ++i)
        mending.start.slots[host.ranks[i]] = {host.host, format_ranges(table_.layouts[host.layout][i].cpus)};
    }
    return mending;
  }

 private:
  const Launcher& launcher() const { return *own_format(job_)->launcher; }

  void find_ranks() {
    const std::vector<Process> processes = survey_processes({job_.launch, {}}, job_);
    job_.ranks = static_cast<std::uint32_t>(processes.size());
    if (threads_.size() > 1 && threads_.size() != job_.ranks)
      throw Declined("the job has another number of ranks now");
    const std::vector<std::string> names = host_names_of(processes);
    std::map<std::string, std::size_t> numbers;
    for (std::uint32_t rank = 0; rank < job_.ranks; ++rank) {
      const std::size_t host = numbers.try_emplace(names[rank], numbers.size()).first->second;
      if (host == hosts_.size()) {
        hosts_.push_back({.name = names[rank],
                          .slots = {},
                          .where = {"the launcher"},
                          .node = static_cast<std::uint32_t>(host)});
        table_.hosts.push_back({processes[rank].host, host, {}});
        table_.layouts.emplace_back();
        demands_.emplace_back();
      }
      table_.hosts[host].ranks.push_back(rank);
      table_.layouts[host].push_back({cpus_of(processes[rank]), {}});
      demands_[host].push_back({cpus_of(processes[rank]), threads_[threads_.size() > 1 ? rank : 0]});
      binds_threads_ = binds_threads_ || processes[rank].binds_threads != 0;
    }
    table_.rank_variable = launcher().rank_variable;
  }

  void widen(std::size_t host, const HostReport& report) {
    const std::vector<RankDemand>& ranks = demands_[host];
    // Bound threads of ranks that share their CPUs all start on the first.
    double best =
        is_crowded(ranks) && !(binds_threads_ && share_cpus(ranks)) ? running_threads(ranks) + 0.5 : 0;
    for (const Node& node : {unclaimed_part(report, {}), unclaimed_part(report, ranks)}) {
      const std::optional<std::vector<CoreRange>> cores = cores_for_threads(node, ranks);
      if (!cores || running_threads(node, ranks, *cores) <= best) continue;
      best = running_threads(node, ranks, *cores);
      for (std::size_t i = 0; i < ranks.size(); ++i) {
        Node own;
        own.cores.assign(node.cores.begin() + (*cores)[i].begin, node.cores.begin() + (*cores)[i].end);
        table_.layouts[host][i].cpus = own.cpus();
      }
      const std::uint32_t width = std::ranges::max(*cores, {}, &CoreRange::size).size();
      change_ = fmt::format("each rank gets {}{} of its own", threads_.size() > 1 ? "up to " : "",
                            counted(width, "core"));
      if (launcher().options_for_cores != nullptr)
        change_ += fmt::format(", as with '{} {}'", file_name_of(launcher().own_line(job_)->head.back()),
                               launcher().options_for_cores(width, node));
    }
  }

  void set_openmp_variables() {
    if (binds_threads_) {
      for (const char* name : thread_binding_variables) table_.settings[name] = "";
      table_.settings["OMP_PLACES"] = "cores";
      table_.settings["OMP_PROC_BIND"] = "close";
      change_ += change_.empty() ? "each thread gets a core of its rank, as with" : " and";
      change_ += " OMP_PLACES=cores OMP_PROC_BIND=close";
    }
    // OpenMP starts a thread for each CPU that it finds, and another number could change the results. A
    // program that has the number as an argument may refuse a variable that differs.
    const auto sets_threads = [](const std::string& word) {
      return word.starts_with('-') && (word.starts_with("-nt") || word.find("omp") != std::string::npos);
    };
    if (openmp_threads(job_) > 0 || std::ranges::any_of(job_.program, sets_threads)) return;
    for (std::size_t host = 0; host < demands_.size(); ++host) {
      for (std::size_t i = 0; i < demands_[host].size(); ++i)
        table_.layouts[host][i].settings["OMP_NUM_THREADS"] = std::to_string(demands_[host][i].cpus.size());
    }
  }

  StartingJob job_;
  LaunchOptions line_;
  std::span<const std::uint32_t> threads_;
  bool binds_threads_ = false;
  std::vector<Host> hosts_;
  std::vector<std::vector<RankDemand>> demands_;  // of each of those
  BindTable table_{.binds = false, .widens = true};
  std::string change_;
};

}  // namespace

Mending plan_mending(const StartingJob& job, std::span<const std::uint32_t> threads, const PlanFiles& files) {
  return Mender(job, threads).run(files);
}

std::string remedy_for_crowding(const StartingJob& job, std::span<const std::uint32_t> threads) {
  const std::uint32_t cores = std::ranges::max(threads);
  std::string remedy = fmt::format("give each rank {} of its own", counted(cores, "core"));
  const Format* format = own_format(without_library(job));
  if (format == nullptr || format->launcher->options_for_cores == nullptr) return remedy;
  return fmt::format("{}, as with '{}'", remedy,
                     format->launcher->options_for_cores(cores, node_of_this_host()));
}

}  // namespace rankfit
