#include "planner/identity/job_inputs.hpp"

#include <algorithm>
#include <cctype>
#include <fstream>
#include <iterator>
#include <map>

#include "core/digest.hpp"
#include "core/process/environment.hpp"
#include "core/process/linked_libraries.hpp"
#include "core/text.hpp"
#include "emitters/formats.hpp"
#include "emitters/launcher_queries.hpp"
#include "profiler/parts/output_name.hpp"
#include "profiler/parts/variable_values.hpp"

namespace rankfit {
namespace {

namespace fs = std::filesystem;

std::map<std::string, std::uint16_t> variables_on(const Command& launch) {
  std::map<std::string, std::uint16_t> variables;
  for (const parts::VariableValue& value : parts::private_values(launch)) {
    std::uint16_t& bits = variables[value.name];
    bits = static_cast<std::uint16_t>(
        checksum_of(launch[value.word].substr(value.begin, value.end - value.begin), bits));
  }
  return variables;
}

/// They stand for the number of ranks, where a wrapper such as ibrun takes that from the batch job.
void add_batch_counts(std::map<std::string, std::uint16_t>& variables) {
  for (const char* name : {"SLURM_NTASKS", "SLURM_JOB_NUM_NODES", "NSLOTS", "LSB_DJOB_NUMPROC"}) {
    if (!environment(name).empty())
      variables[name] = static_cast<std::uint16_t>(checksum_of(environment(name)));
  }
  if (std::ifstream hosts{std::string(environment("PBS_NODEFILE"))})
    variables["PBS_NODEFILE"] =
        static_cast<std::uint16_t>(std::count(std::istreambuf_iterator<char>(hosts), {}, '\n'));
}

/// A copy of a library in another folder is the same one.
std::uint64_t fingerprint_of_libraries(const Command& programs) {
  Fingerprint print;
  for (const LinkedLibrary& library : linked_libraries(programs)) {
    if (!library.path.starts_with('/')) continue;
    std::error_code ignored;
    print.add_text(file_name_of(library.path));
    print.add({fs::file_size(library.path, ignored)});
  }
  return print.value();
}

std::string without_last_slash(std::string path) {
  if (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return path;
}

}  // namespace

Command program_words(const Job& job) {
  Job shown = job;
  shown.launch = parts::without_private_values(job.launch);
  const Format* format = own_format(shown);
  std::vector<Section> sections(1);
  sections.front().program = shown.launch;
  if (format != nullptr) sections = format->launcher->own_line(shown).value().sections;
  Command all;
  for (const Section& section : sections) {
    if (!all.empty()) all.emplace_back(":");
    bool follows_shell = false;
    for (const std::string& word : section.program) {
      if (word == "--" && &word == &section.program.front()) continue;
      if (follows_shell && all.back().starts_with('-') && all.back().ends_with('c')) {
        for (const std::string_view piece : words(word, " \t\n;&|<>()'\"")) all.emplace_back(piece);
      } else {
        all.push_back(word);
      }
      follows_shell = follows_shell || is_among(file_name_of(word), "sh bash dash ksh zsh");
    }
    // Several programs may share out the same number of ranks in another way.
    for (const Option& option : section.options) {
      if (sections.size() > 1 && option.role() == OptionRole::rank_count)
        all.push_back("ranks=" + option.value());
    }
  }
  if (all.empty()) all.emplace_back();
  return all;
}

InputFinder::InputFinder(fs::path folder, const Command& words) : folder_(std::move(folder)) {
  for (const std::string& word : words) {
    const std::string& value = values_.emplace_back(value_in(word));
    std::string& path = named_.emplace_back();
    if (value.empty() || value.starts_with('-')) continue;
    path = without_last_slash((folder_ / value).lexically_normal());
    // A launcher looks for the program on the PATH first, and a wrapper's program is one of its arguments.
    std::error_code ignored;
    if (word.find_first_of("/=") == std::string::npos && (named_.size() == 1 || !fs::exists(path, ignored))) {
      if (const auto program = find_program(word)) path = fs::absolute(*program, ignored).lexically_normal();
    }
  }
}

std::string InputFinder::path_of(const InputPlace& place) const {
  if (place.anchor == InputPlace::Anchor::folder) return folder_ / place.path;
  if (place.anchor == InputPlace::Anchor::standard_input || place.word >= named_.size() ||
      named_[place.word].empty())
    return "";
  if (place.anchor == InputPlace::Anchor::around_word) return folder_ / place.path_with(values_[place.word]);
  if (place.anchor == InputPlace::Anchor::word) return named_[place.word] + place.path;
  return fs::path(named_[place.word]).replace_filename(place.path);
}

/// A program may reach the working folder by another name, such as that in $PWD.
std::string InputFinder::from_folder(const std::string& path) const {
  const std::string start = without_last_slash(folder_) + "/";
  if (path.starts_with(start)) return fs::path(path.substr(start.size())).lexically_normal();
  fs::path above;
  for (const fs::path& step : fs::path(path).parent_path()) {
    if (std::error_code ignored; fs::equivalent(above /= step, folder_, ignored))
      return fs::path(path).lexically_relative(above).lexically_normal();
  }
  return fs::path(path).lexically_normal();
}

/// A file that is one of a series, such as a rank's piece of a mesh, has an argument's number by chance.
InputPlace InputFinder::around_a_word(const std::string& path, std::span<const std::string> all) const {
  const auto joins = [](unsigned char a, unsigned char b) {
    return (std::isdigit(a) != 0 && std::isdigit(b) != 0) || (std::isalpha(a) != 0 && std::isalpha(b) != 0);
  };
  for (std::uint32_t word = 1; word < values_.size(); ++word) {
    const std::string& value = values_[word];
    const std::size_t at = named_[word].empty() ? std::string::npos : path.rfind(value);
    if (at == std::string::npos) continue;
    const std::string start = path.substr(0, at);
    const std::string end = path.substr(at + value.size());
    if ((!start.empty() && joins(start.back(), value.front())) ||
        (!end.empty() && joins(value.back(), end.front())))
      continue;
    const auto is_of_series = [&](const std::string& other) {
      return other.ends_with(end) && from_folder(other).starts_with(start);
    };
    if (std::ranges::count_if(all, is_of_series) == 1)
      return {InputPlace::Anchor::around_word, word, std::string(path).replace(at, value.size(), 1, '\0')};
  }
  return {.path = path};
}

InputPlace InputFinder::place_of(const std::string& path, std::span<const std::string> all) const {
  InputPlace best{.path = from_folder(path)};
  const std::string whole = (folder_ / best.path).lexically_normal();
  const std::string own = without_last_slash(folder_);
  // An anchor counts if it says more of the path than the working folder does.
  std::size_t longest = whole.starts_with(own + "/") ? own.size() + 1 : 1;
  for (std::uint32_t word = 0; word < named_.size(); ++word) {
    const std::string& named = named_[word];
    const std::size_t beside = named.rfind('/') + 1;
    std::error_code ignored;
    if (named.size() > longest && whole.starts_with(named) &&
        (whole.size() == named.size() || whole[named.size()] == '/' || whole[named.size()] == '.')) {
      best = {InputPlace::Anchor::word, word, whole.substr(named.size())};
      longest = named.size();
    } else if (beside > longest && whole.starts_with(named.substr(0, beside)) &&
               fs::is_regular_file(named, ignored)) {
      best = {InputPlace::Anchor::beside_word, word, whole.substr(beside)};
      longest = beside;
    }
  }
  return best.anchor == InputPlace::Anchor::folder ? around_a_word(best.path, all) : best;
}

JobInputs::JobInputs(const StartingJob& job, const FileState& standard_input)
    : identity_{job.ranks, program_words(job), variables_on(job.launch), 0, {}},
      folder_(without_last_slash((fs::current_path() / launch_options_of(job).folder).lexically_normal())),
      finder_(folder_, identity_.words) {
  if (job.ranks == 0) add_batch_counts(identity_.variables);
  identity_.libraries = fingerprint_of_libraries(identity_.words);
  const std::string input_file = launch_options_of(job).input_file;
  const FileState redirected = input_file.empty() ? FileState() : state_of_file(input_file);
  identity_.inputs[{InputPlace::Anchor::standard_input}] =
      redirected.kind == FileState::Kind::absent ? standard_input : redirected;
  for (std::uint32_t word = 0; word < identity_.words.size(); ++word) {
    const InputPlace place{InputPlace::Anchor::word, word};
    if (const FileState& state = state_at(place, Detail::lines); state.kind != FileState::Kind::absent)
      identity_.inputs[place] = state;
  }
  // To a wrapper or a program that reads it, the index of an array's task is an argument.
  const auto reads_it = [](const auto& input) { return input.second.reads_task_index; };
  const auto names_it = [](const std::string& word) { return state_of_bytes(word).reads_task_index; };
  if (std::ranges::none_of(identity_.inputs, reads_it) && std::ranges::none_of(identity_.words, names_it))
    return;
  for (const char* name : parts::task_variables) {
    if (!environment(name).empty())
      identity_.variables[name] = static_cast<std::uint16_t>(checksum_of(environment(name)));
  }
}

const FileState& JobInputs::state_at(const InputPlace& place, Detail detail) {
  const auto [entry, is_new] = states_.try_emplace({finder_.path_of(place), detail});
  if (is_new) entry->second = state_of_file(entry->first.first, detail);
  return entry->second;
}

Identity JobInputs::seen_like(const Identity& recorded) {
  Identity seen = identity_;
  for (const auto& [place, state] : recorded.inputs) {
    const bool lacks_lines = state.kind == FileState::Kind::whole && state.lines.empty();
    if (!seen.inputs.contains(place))
      seen.inputs[place] = state_at(place, lacks_lines ? Detail::whole_file : Detail::lines);
  }
  return seen;
}

}  // namespace rankfit
