#include "planner/discovery/discovery.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <map>

#include "core/parameter.hpp"
#include "core/process/capture.hpp"
#include "core/process/environment.hpp"
#include "core/process/subprocess.hpp"
#include "emitters/formats.hpp"
#include "planner/discovery/survey.hpp"
#include "topology/network/host_paths.hpp"
#include "topology/network/network_file.hpp"
#include "topology/node/affinity.hpp"
#include "topology/node/hwloc_node.hpp"

namespace rankfit {
namespace {

std::string slurm_topology() try {
  const TimeoutPause pause;
  return output_of({"env", "-u", "SLURM_TOPO_LEN", "scontrol", "show", "topology"}, std::chrono::seconds(5));
} catch (const InputError&) {
  return "";
}

class Discovery {
 public:
  Discovery(MachineDescription& description, const DiscoveryInputs& inputs)
      : description_(description),
        hosts_(description.hosts.value()),
        inputs_(inputs),
        has_this_host_(std::ranges::any_of(hosts_, is_this_host, &Host::name)) {
    if (!inputs.allocation || inputs.allocation->system != BatchSystem::slurm) return;
    for (std::size_t i = 0; i < inputs.allocation->hosts.size(); ++i)
      slurm_cpus_[host_key(inputs.allocation->hosts[i].name)] =
          inputs.allocation->cpus.empty() ? 0 : inputs.allocation->cpus[i];
    is_in_slurm_job_ = std::ranges::all_of(
        hosts_, [&](const Host& host) { return slurm_cpus_.contains(host_key(host.name)); });
  }

  void find_nodes() {
    const bool is_described = std::ranges::all_of(
        hosts_, [&](const Host& host) { return description_.nodes.find(host.name) != nullptr; });
    const bool is_given = is_described && inputs_.nodes_are_given;
    if (is_given && !may_use_launcher()) return;
    const bool has_evidence = is_described || guess_nodes();
    if (is_alone_here()) {
      const Node node = node_of_this_host();
      const bool is_confined = launcher() == nullptr || launcher()->policy(*inputs_.job).keeps_to_own_cpus;
      reports_ = {{is_confined ? node.restricted_to(own_cpus()) : node, ""}};
      if (reports_.front().node.cores.empty() || (is_described && !inputs_.may_reach_hosts)) return;
    } else if (!can_survey() || (has_evidence && std::ranges::all_of(hosts_, [&](const Host& host) {
                                   return is_whole(host, is_given);
                                 }))) {
      if (!has_evidence && !has_this_host_ && assumes_this_node_)
        note(
            fmt::format("this host stands for nodes that it may not be like; describe a compute node with {}",
                        Parameter::node));
      return;
    } else if (!survey(inputs_.job != nullptr && !is_given)) {
      return;
    }
    if (!is_given || !reports_bear_out_the_description()) take_reports(is_described);
  }

  void find_network() {
    if (is_in_slurm_job_) add_slurm_network(description_, [&] { return addresses(); });
  }

 private:
  void note(std::string text) { description_.origins.notes.push_back(std::move(text)); }

  const Launcher* launcher() const {
    const Format* format = own_format(*inputs_.job);
    return format == nullptr ? nullptr : format->launcher;
  }
  bool may_use_launcher() const { return inputs_.job != nullptr && inputs_.may_reach_hosts; }

  bool is_alone_here() const {
    return inputs_.job != nullptr && has_this_host_ && hosts_.size() == 1 && !is_in_slurm_job_;
  }

  /// A launcher fails a job that is bound to cores which it does not have.
  bool reports_bear_out_the_description() const {
    for (std::size_t i = 0; i < hosts_.size(); ++i) {
      const std::vector<Core>& real = reports_[i].node.cores;
      const std::vector<Core>& described = description_.nodes.find(hosts_[i].name)->cores;
      const auto is_same = [](const Core& a, const Core& b) {
        return a.number == b.number && a.cpus.front() == b.cpus.front();
      };
      if (real.size() < described.size() ||
          !std::equal(described.begin(), described.end(), real.begin(), is_same))
        return false;
    }
    return true;
  }

  void take_reports(bool was_described) {
    NodeCatalog found;
    for (std::size_t i = 0; i < hosts_.size(); ++i) {
      const Node& supposed = *description_.nodes.find(hosts_[i].name);
      Node node = reports_[i].node;
      if (node.gpus.empty()) node.take_gpus_of(supposed);
      if (node.nics.empty()) node.nics = supposed.nics;
      if (description_.distances && was_described && supposed.levels.size() != node.levels.size()) {
        description_.distances.reset();
        note("the nodes have other levels than their description, so its distances are left out");
      }
      if (i == 0) found.set_default(node);
      found.set({&hosts_[i].name, 1}, std::move(node));
    }
    description_.nodes = std::move(found);
    description_.origins.nodes = is_alone_here() ? "this host" : "the hosts themselves";
  }

  /// Returns whether the guess has some ground.
  bool guess_nodes() {
    std::map<std::uint64_t, Node> recorded;
    if (!has_this_host_ || inputs_.profile.node_xml.size() > 1) {
      try {
        for (const auto& [kind, xml] : inputs_.profile.node_xml)
          recorded[kind] = node_from_xml(xml, {"the profile's node"});
      } catch (const InputError& error) {
        note(error.what());
      }
    }
    std::map<std::uint64_t, std::vector<std::string>> hosts_of_kind;
    for (const RankLoad& load : inputs_.profile.loads) {
      if (recorded.contains(load.node_kind) && description_.nodes.find(load.host) == nullptr)
        hosts_of_kind[load.node_kind].push_back(load.host);
    }
    std::string& origin = description_.origins.nodes;
    if (!origin.empty()) origin += " and ";
    if (hosts_of_kind.empty()) {
      description_.nodes.set_default(node_of_this_host());
      assumes_this_node_ = origin.empty();
      origin += "this host";
      return has_this_host_;
    }
    for (const auto& [kind, names] : hosts_of_kind) description_.nodes.set(names, recorded[kind]);
    const auto commonest =
        std::ranges::max_element(hosts_of_kind, {}, [](const auto& entry) { return entry.second.size(); });
    description_.nodes.set_default(recorded[commonest->first]);
    origin += "the profile";
    return hosts_of_kind.size() == 1 && !inputs_.needs_devices && !is_in_slurm_job_;
  }

  /// Whether the job has as many CPUs of the host as its supposed node has.
  bool is_whole(const Host& host, bool is_trusted) const {
    const Node& node = *description_.nodes.find(host.name);
    const std::uint32_t cpus =
        is_in_slurm_job_ ? slurm_cpus_.at(host_key(host.name)) : host.slots.value_or(0);
    if (cpus == 0) return is_trusted;
    // To a batch system, as many CPUs as there are cores may be half of the cores.
    const bool may_count_cores = !is_in_slurm_job_ && (!inputs_.allocation || assumes_this_node_);
    return (node.is_whole || is_trusted) &&
           (cpus == node.cpu_count() || (may_count_cores && cpus == node.core_count()));
  }

  bool can_run_a_step() const { return is_in_slurm_job_ && !environment("SLURM_JOB_ID").empty(); }

  bool can_survey() const {
    return can_run_a_step() ||
           (may_use_launcher() && launcher() != nullptr && launcher()->write_survey != nullptr);
  }

  /// A job is never started on a guess that has failed its check.
  bool survey(bool is_needed) {
    try {
      reports_ = can_run_a_step() ? survey_by_srun(hosts_) : survey_by_launcher(hosts_, *inputs_.job);
    } catch (const InputError&) {
      const std::string cause = fmt::format("{} could not start rankfit on each host, to ask for its cores",
                                            can_run_a_step() ? "srun" : launcher()->program);
      if (is_needed)
        throw InputError({"the job's hosts"}, cause, "check their names, and that they see rankfit's folder");
      note(cause);
    }
    return !reports_.empty();
  }

  /// A process knows only its own host's.
  std::string addresses() {
    if (reports_.empty() && can_run_a_step() && ranks_know_their_switches()) survey(false);
    std::string text;
    for (const HostReport& report : reports_) text += report.address.empty() ? "" : report.address + "\n";
    return text;
  }

  MachineDescription& description_;
  const std::vector<Host>& hosts_;
  const DiscoveryInputs& inputs_;
  bool has_this_host_;
  bool is_in_slurm_job_ = false;
  bool assumes_this_node_ = false;  // for all hosts, as nothing else describes any
  std::map<std::string, std::uint32_t> slurm_cpus_;
  std::vector<HostReport> reports_;
};

}  // namespace

bool ranks_know_their_switches() {
  return environment("SLURM_TOPOLOGY_ADDR_PATTERN").find('.') != std::string_view::npos;
}

void add_slurm_network(MachineDescription& description, const std::function<std::string()>& addresses) try {
  if (description.network || description.hosts.value().size() == 1) return;
  std::string source = "scontrol show topology";
  std::string text = slurm_topology();
  if (text.find("Name=") == std::string::npos) {
    source = "SLURM_TOPOLOGY_ADDR";
    text = addresses();
  }
  if (text.empty()) return;
  LineReader lines(source, text);
  Network network = read_network(lines);
  const HostPaths has_every_host(network, *description.hosts);
  description.network = std::move(network);
  description.origins.network = source;
} catch (const InputError& error) {
  description.origins.notes.push_back(fmt::format("Slurm's network is left out: {}", error.what()));
}

void discover(MachineDescription& description, const DiscoveryInputs& inputs) {
  Discovery discovery(description, inputs);
  discovery.find_nodes();
  discovery.find_network();
}

}  // namespace rankfit
