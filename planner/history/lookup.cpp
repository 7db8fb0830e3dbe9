#include "planner/history/lookup.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "planner/history/loose_profiles.hpp"
#include "planner/history/recognition.hpp"
#include "planner/store/traffic_cache.hpp"

namespace rankfit {
namespace {

/// Something that rankfit cannot see, such as a variable, decides the traffic of such a job.
std::optional<std::string> skip_reason_by_surprises(const Recording& recording,
                                                    std::span<const MeasuredRun> runs) {
  constexpr std::uint32_t most_awaited = 16;
  const auto alike = static_cast<std::uint32_t>(std::ranges::count(runs, false, &MeasuredRun::has_failed));
  const std::uint32_t awaited = std::min(2 * recording.surprises, most_awaited);
  if (recording.surprises < surprises_to_pause || alike >= awaited) return std::nullopt;
  return fmt::format(
      "the traffic of this job changes with no change in its inputs; it is mapped again after {} runs that "
      "are alike",
      awaited);
}

}  // namespace

RunNote first_note(const JobInputs& job) {
  RunNote note;
  note.folder = job.folder();
  note.identity = job.identity();
  note.run.program = file_name_of(note.identity.words.front());
  note.run.ranks = note.identity.ranks;
  return note;
}

StoreLookup look_up_job(const Store& store, JobInputs& job) {
  const Recognition known = recognise(store, job.identity(), job.folder(),
                                      [&](const Identity& recorded) { return job.seen_like(recorded); });
  StoreLookup lookup{first_note(job), {}, {}, {}};
  RunNote& note = lookup.note;
  note.identity = known.identity;
  note.outdated = known.outdated;
  if (known.recording) {
    note.source = RunNote::Source::recording;
    note.expected = known.recording->traffic;
    note.is_variant = known.is_variant;
    note.kin = known.kin;
    note.run.profile = known.recording->name.profile;
    note.run.job = known.recording->name.id;
    for (const RecordingName& name : known.is_variant ? known.kin : std::vector<RecordingName>())
      note.run.campaign.push_back(name.id);
    lookup.runs = runs_of(store, known.kin);
    lookup.skip_reason = skip_reason_by_surprises(*known.recording, lookup.runs);
    if (!lookup.skip_reason) lookup.skip_reason = reason_not_to_plan(lookup.runs);
    lookup.flaw = known.recording->flaw;
  } else if (const auto loose = known.outdated.empty() ? loose_profile_of(store, job) : std::nullopt) {
    note.source = RunNote::Source::loose;
    note.expected = signature_of(read_profile_by(store, store.folder() / *loose).traffic);
    note.run.profile = *loose;
  } else {
    note.run.action = Action::recorded;
    note.run.reason = known.reason;
    return lookup;
  }
  lookup.profile = store.folder() / note.run.profile;
  return lookup;
}

}  // namespace rankfit
