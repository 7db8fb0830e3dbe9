#include "planner/run/trial_file.hpp"

#include <fmt/format.h>

#include <fstream>

#include "core/digest.hpp"
#include "core/io/json_entry.hpp"
#include "core/io/output_file.hpp"
#include "core/text.hpp"
#include "emitters/files/placement_builder.hpp"
#include "planner/store/placement_cache.hpp"

namespace rankfit {
namespace {

constexpr std::string_view trial_format_name = "rankfit-trial";
constexpr std::uint32_t trial_format_version = 1;

/// The arguments do not count, so that a short trial holds for a long run.
std::string job_fingerprint(const TrialSubject& subject) {
  const Traffic& traffic = subject.request.traffic;
  Fingerprint print;
  // Behind a wrapper, the program is not known.
  const std::string& program =
      (subject.job.program.empty() ? subject.job.launch : subject.job.program).front();
  for (const unsigned char letter : file_name_of(program)) print.add({letter});
  print.add({traffic.ranks});
  for (const Flow& flow : traffic.flows) print.add({flow.from.value, flow.to.value, flow.volume.bytes});
  for (const AllToAll& all_to_all : traffic.all_to_alls)
    print.add({all_to_all.members.size(), all_to_all.per_pair.bytes});
  return print.text();
}

}  // namespace

TrialFile::TrialFile(std::string path, const TrialSubject& subject)
    : path_(std::move(path)), subject_(subject) {
  try {
    if (const SavedTrial saved = read_trial_file(path_, subject_); saved.winner || saved.keeps_default)
      std::getline(std::ifstream(path_), earlier_decision_, '\0');
  } catch (const InputError&) {
    earlier_decision_.clear();
  }
}

void TrialFile::update(const TrialState& state) try {
  if (path_.empty()) return;
  nlohmann::ordered_json json{{"format", trial_format_name},
                              {"version", trial_format_version},
                              {"job", job_fingerprint(subject_)},
                              {"allocation", allocation_fingerprint(subject_.request)}};
  json.update(state.results);
  if (state.winner != nullptr) {
    json["objective"] = state.winner->objective == Objective::time ? "time" : "distance";
    for (const Slot slot : state.winner->mapping.placement) json["slots"].push_back(slot.value);
  }
  const bool is_decided = state.is_decided;
  const bool keeps_earlier = !is_decided && !earlier_decision_.empty();
  write_output(path_, [&](std::ostream& out) {
    out << (keeps_earlier ? earlier_decision_
                          : json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
  });
  remark_ = printable(keeps_earlier ? path_ + " keeps the decision of an earlier trial"
                                    : "saved in " + path_ + (is_decided ? ", for 'rankfit run'" : ""));
} catch (const InputError& error) {
  remark_ = fmt::format("the last results are not saved: {}", error.what());
}

SavedTrial read_trial_file(const std::string& path, const TrialSubject& subject) {
  const MapRequest& request = subject.request;
  LineReader lines(path);
  const JsonFile file(lines, std::size_t{256} * max_ranks);
  const JsonEntry root(file);
  if (const auto format = root.find("format"); !format || format->text() != trial_format_name)
    throw InputError({path}, "this is not the file of a trial", "give one from 'rankfit trial'");
  root.at("version").number(1, trial_format_version, "format version");
  if (root.at("job").text() != job_fingerprint(subject))
    throw InputError({path}, "the trial was of another program or other traffic",
                     "run 'rankfit trial' again, or delete the file");

  SavedTrial saved;
  if (const auto objective = root.find("objective"))
    saved.objective = objective->text() == "time" ? Objective::time : Objective::distance;
  if (root.at("allocation").text() != allocation_fingerprint(request)) return saved;
  saved.keeps_default = root.at("winner").json() == "default";
  const std::optional<JsonEntry> slots = root.find("slots");
  if (!slots) return saved;
  if (const JsonEntry speedup = root.at("speedup"); speedup.json().is_number())
    saved.speedup = speedup.json();
  PlacementBuilder builder(request.machine, request.traffic.ranks);
  Rank rank;
  for (const JsonEntry& slot : slots->elements()) {
    if (rank.value == request.traffic.ranks)
      throw InputError(slot.where(), "there are more slots than ranks", "delete the file");
    builder.assign(rank, Slot(slot.number(0, request.machine.slots() - 1, "slot")), slot.where());
    ++rank.value;
  }
  saved.winner = std::move(builder).finish(slots->where());
  return saved;
}

}  // namespace rankfit
