#include "planner/run/doubts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "core/digest.hpp"
#include "core/process/environment.hpp"
#include "core/process/linked_libraries.hpp"
#include "core/text.hpp"
#include "emitters/formats.hpp"
#include "planner/identity/job_inputs.hpp"
#include "planner/store/job_notes.hpp"
#include "profiler/renumber/scripts.hpp"

namespace rankfit {
namespace {

Doubt dependence(const std::string& reader, const char* variable) {
  return {Doubt::Kind::dependent, fmt::format("{} reads {}", quote(reader), variable)};
}

/// Only the words up to the MPI program can be wrappers.
std::optional<Doubt> doubt_about_words(std::span<const std::string> words,
                                       const std::optional<LinkedMpi>& linked) {
  std::optional<Doubt> doubt;
  bool binds = false;
  for (const std::string& word : words) {
    if (linked && word == linked->program) break;
    const char* in_word = renumber::rank_variable_in(word);
    const std::string code =
        in_word != nullptr ? word : renumber::code_of_script(find_program(word).value_or(word));
    const char* variable = renumber::rank_variable_in(code);
    if (variable == nullptr) continue;
    if (!doubt) doubt = dependence(in_word != nullptr ? words.front() : word, variable);
    binds = binds || renumber::chooses_resources(code);
  }
  if (doubt) return binds ? Doubt{Doubt::Kind::binding, doubt->reason} : doubt;
  const char* variable = linked ? renumber::rank_variable_in(start_of_program(linked->program)) : nullptr;
  return variable == nullptr ? std::nullopt : std::optional(dependence(linked->program, variable));
}

/// A variable that goes by the local rank changes in the same way from rank to rank on every host.
bool have_variables_by_rank(std::span<const Process> processes) {
  const std::vector<std::string> hosts = host_names_of(processes);
  std::map<std::pair<std::string_view, std::uint64_t>, std::vector<std::uint64_t>> on_host;
  auto entry = on_host.end();
  for (std::size_t i = 0; i < processes.size(); ++i) {
    entry = on_host.try_emplace(entry, {hosts[i], processes[i].program});
    entry->second.push_back(processes[i].environment);
  }
  std::map<std::pair<std::uint64_t, std::size_t>, std::uint64_t> usual;
  const bool is_one_host = std::ranges::count(hosts, hosts.front()) == std::ssize(hosts);
  for (const auto& [key, sums] : on_host) {
    for (std::size_t local = 1; local < sums.size(); ++local) {
      const std::uint64_t change = sums[local] - sums.front();
      if (usual.try_emplace({key.second, local}, is_one_host ? 0 : change).first->second != change)
        return true;
    }
  }
  return false;
}

std::string doubt_key(const Job& job) {
  Fingerprint print;
  for (const std::string& word : program_words(job)) {
    std::error_code ignored;
    const std::optional<std::string> program = find_program(word);
    print.add_text(program ? std::filesystem::absolute(*program, ignored).string() : word);
    if (program)
      print.add({static_cast<std::uint64_t>(
          std::filesystem::last_write_time(*program, ignored).time_since_epoch().count())});
  }
  return print.text();
}

}  // namespace

std::optional<Doubt> doubt_about_streams(const LaunchOptions& line) {
  if (line.numbered_streams.empty()) return std::nullopt;
  return Doubt{Doubt::Kind::dependent,
               fmt::format("{} goes by the launcher's ranks", quote(line.numbered_streams))};
}

std::optional<Doubt> doubt_about_line(const Job& job, const LaunchOptions& line, const Profile& profile) {
  // What stands before the program on any other line runs once, and not for each rank.
  const Format* format = own_format(job);
  if (format == nullptr) return std::nullopt;
  const LaunchLine parsed = format->launcher->own_line(job).value();
  for (const Section& section : parsed.sections) {
    const auto words = std::span(section.program).first(std::min<std::size_t>(section.program.size(), 8));
    std::optional<LinkedMpi> linked = linked_mpi(words);
    if (!linked && !profile.program.empty()) linked = linked_mpi({&profile.program.front(), 1});
    if (auto doubt = doubt_about_words(words, linked)) return doubt;
    if (auto doubt = doubt_about_streams(line)) return doubt;
    if (linked) continue;
    const auto interpreter = std::ranges::find_if(words, is_interpreter);
    if (interpreter != words.end() || (!profile.program.empty() && is_interpreter(profile.program.front())))
      return Doubt{Doubt::Kind::unprovable, "the program is an interpreter"};
    return Doubt{Doubt::Kind::unseen,
                 "no program on the line links MPI dynamically, and no recorded run shows one yet"};
  }
  return std::nullopt;
}

std::optional<Doubt> doubt_about_processes(std::span<const Process> processes) {
  // The mark of a script that has started the whole job is the same in all ranks.
  const auto marked =
      std::ranges::find_if(processes, [](const Process& one) { return !one.wrapper.empty(); });
  if (std::ranges::any_of(marked, processes.end(), [&](const Process& one) {
        return !one.wrapper.empty() && one.wrapper != marked->wrapper;
      }))
    return Doubt{marked->wrapper_binds != 0 ? Doubt::Kind::binding : Doubt::Kind::dependent,
                 marked->wrapper.substr(marked->wrapper.find(' ') + 1)};
  if (have_variables_by_rank(processes))
    return Doubt{Doubt::Kind::dependent,
                 "something before the program sets a variable by the launcher's rank"};
  for (const Process& process : processes) {
    if (!process.doubt.empty()) return Doubt{Doubt::Kind::unprovable, process.doubt};
  }
  return std::nullopt;
}

void remember_doubt(const Store& store, const Job& job, const Doubt& doubt) {
  store_doubt(store, doubt_key(job), {doubt.kind == Doubt::Kind::binding, percent_encoded(doubt.reason)});
}

std::optional<Doubt> remembered_doubt(const Store& store, const Job& job) {
  const std::optional<StoredDoubt> stored = load_doubt(store, doubt_key(job));
  if (!stored) return std::nullopt;
  return Doubt{stored->is_binding ? Doubt::Kind::binding : Doubt::Kind::unprovable,
               percent_decoded(stored->reason)};
}

}  // namespace rankfit
