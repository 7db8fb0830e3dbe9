#include "emitters/launchers/hydra/hydra.hpp"

#include <fmt/format.h>
#include <fmt/ostream.h>

#include "core/process/environment.hpp"
#include "core/text.hpp"
#include "emitters/files/host_order.hpp"

namespace rankfit {
namespace {

template <std::string LaunchOptions::*member>
void read_hydra_hosts(const Option& option, LaunchOptions& options) {
  if (options.names_hosts()) options.note_obstacle("the hosts are named twice");
  options.*member = option.value();
}

void read_hydra_binding(const Option& option, LaunchOptions& options) {
  const std::string value = option.value();
  if (split(value, ':').front() != "core") {
    effects::mapping(option, options);
    return effects::conflict(option, options);
  }
  options.binding = Binding::by_core;
  if (value != "core") options.cores_per_rank = options.count_in(value.substr(value.find(':') + 1));
}

constexpr auto hydra_rules = [] {
  using enum OptionRole;
  using namespace effects;
  using Options = LaunchOptions;
  constexpr auto one_per_host = [](const Option& /*option*/, Options& options) {
    options.ranks_per_host = 1;
  };
  return std::to_array<OptionRule>({
      {"n np", Takes::value, rank_count},
      {"f hostfile machinefile machine", Takes::value, placement, {read_hydra_hosts<&Options::host_file>}},
      {"hosts host hostlist", Takes::value, placement, {read_hydra_hosts<&Options::host_list>}},
      {"ppn perhost grr", Takes::value, placement, {count<&Options::ranks_per_host>, mapping}},
      {"rr", Takes::nothing, placement, {one_per_host, mapping, conflict}},
      {"map-by rankmap order-nodes", Takes::value, placement, {mapping, conflict}},
      {"bind-to binding", Takes::value, binding, {read_hydra_binding}},
      {"membind", Takes::value, other, {mapping, conflict}},
      {"wdir gwdir", Takes::value, other, {text<&Options::folder>}},
      {"configfile gtool gtoolfile hosts-group", Takes::value, other, {obstacle}},
      {"pmi-port skip-launch-node nolocal", Takes::nothing, other, {obstacle}},
      {"outfile-pattern errfile-pattern outfile errfile prepend-pattern",
       Takes::value,
       output,
       {stream_target}},
      {"l prepend-rank", Takes::nothing, output, {numbered_streams}},
      {"s", Takes::value, other, {stream_target}},
      {"genv env", Takes::setting},
      {"genvlist envlist path gpath launcher launcher-exec bootstrap bootstrap-exec bootstrap-exec-args",
       Takes::value},
      {"rmk topolib demux iface localhost nameserver usize gpus-per-proc g umask", Takes::value},
      {"memory-alloc-kinds branch-count", Takes::value},
  });
}();

/// Where a -genv or -env has the value of this variable: in its last word, from this position on.
std::optional<std::size_t> value_position(const Option& option, const std::string& name) {
  if (!is_among(option.name, "genv env") || option.words.size() < 2) return std::nullopt;
  if (option.words[1].starts_with(name + "=")) return name.size() + 1;
  return option.words[1] == name && option.words.size() == 3 ? std::optional<std::size_t>(0) : std::nullopt;
}

}  // namespace

std::optional<LaunchLine> hydra_line(const Job& job, MpiLibrary::Vendor vendor) {
  const auto at = find_launcher(job.launch, mpirun_names);
  if (!at || job.mpirun.vendor != vendor) return std::nullopt;
  return parse_launch_line(job.launch, *at, {OptionTable::Syntax::any_dashes, hydra_rules});
}

LaunchLine bare_hydra_line(const Job& job, MpiLibrary::Vendor vendor) {
  LaunchLine line = hydra_line(job, vendor).value_or(LaunchLine{{"mpiexec"}, {{{}, job.program}}});
  line.remove_options({OptionRole::placement, OptionRole::binding});
  Section& first = line.sections.front();
  if (!first.has_option(OptionRole::rank_count) && !first.has_option("configfile"))
    first.options.push_back({"n", {"-n", std::to_string(job.ranks)}});
  return line;
}

LaunchLine hydra_line_for(const Job& job, const RankBlocks& blocks) {
  LaunchLine line = hydra_line(job, job.mpirun.vendor).value();
  Section& section = line.sections.front();
  line.remove_options({OptionRole::rank_count, OptionRole::binding});
  section.remove_options("ppn perhost grr rr map-by rankmap");
  section.options.insert(
      section.options.begin(),
      {"", {"-n", std::to_string(blocks.ranks()), "-ppn", std::to_string(blocks.ranks_per_node)}});
  return line;
}

LaunchOptions hydra_options(const LaunchLine& line) {
  LaunchOptions options;
  for (const Section& section : line.sections) {
    if (line.sections.size() > 1 && section.has_option("host"))
      options.note_obstacle("the programs name hosts of their own");
  }
  options.read(line);
  return options;
}

std::string hydra_variable(const LaunchLine& line, const std::string& name) {
  std::string value = line.variable(name);
  for (const Option& option : line.sections.front().options) {
    if (const auto at = value_position(option, name)) value = option.words.back().substr(*at);
  }
  return value;
}

Launch pass_through_hydra(LaunchLine line, const Job& /*job*/, std::span<const Variable> variables) {
  for (const Variable& variable : variables) {
    // The user's own setting would replace ours.
    bool is_set_for_all = false;
    for (Section& section : line.sections) {
      for (Option& option : section.options) {
        const std::optional<std::size_t> at = value_position(option, variable.name);
        if (!at) continue;
        std::string& word = option.words.back();
        word = word.substr(0, *at) + variable.merged_with(word.substr(*at));
        is_set_for_all = is_set_for_all || option.name == "genv";
      }
    }
    std::vector<Option>& options = line.sections.front().options;
    if (!is_set_for_all)
      options.insert(options.begin(),
                     {"genv", {"-genv", variable.name, variable.merged_with(environment(variable.name))}});
  }
  return {line.words(), {}};
}

std::string hydra_host_line(const Host& host, std::uint32_t ranks) {
  const HostAccess& access = host.access;
  return fmt::format("{}:{}{}{}", host.name, ranks,
                     access.interface.empty() ? "" : " ifhn=" + access.interface,
                     access.user.empty() ? "" : " user=" + access.user);
}

void write_hydra_hosts(std::ostream& out, const Machine& machine, const Placement& placement) {
  for (const HostRun& run : host_runs(machine, placement))
    fmt::print(out, "{}\n", hydra_host_line(machine.hosts()[run.host], run.ranks));
}

}  // namespace rankfit
