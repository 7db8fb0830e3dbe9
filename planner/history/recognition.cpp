#include "planner/history/recognition.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/text.hpp"
#include "planner/history/campaign.hpp"

namespace rankfit {
namespace {

/// Of the recordings with other arguments, the newest are read.
constexpr std::size_t most_other_lines = 200;
/// In lines of their inputs. It allows for several recordings of the largest kind.
constexpr std::size_t most_effort = 300'000;
constexpr std::size_t effort_of_a_file = 50;
constexpr std::size_t most_anchors = 8;

class Recogniser {
 public:
  Recogniser(const Store& store, const Identity& job,
             const std::function<Identity(const Identity&)>& seen_like)
      : store_(store), job_(job), seen_like_(seen_like), names_(recordings_in(store)) {
    std::ranges::reverse(names_);
    result_.identity = job;
  }

  Recognition run(const std::string& folder) && {
    const std::string program = program_key_of(job_);
    const std::string line = line_key_of(job_);
    for (const bool is_same_line : {true, false}) {
      for (const bool is_same_folder : {true, false}) {
        read(
            [&](const RecordingName& name) {
              return name.program_key == program && (name.line_key == line) == is_same_line &&
                     (name.folder_key == folder) == is_same_folder;
            },
            is_same_line ? names_.size() : most_other_lines);
      }
    }
    if (recordings_.empty()) read([&](const RecordingName& name) { return name.line_key == line; }, 1);
    if (!result_.recording && !take_variant()) explain();
    if (result_.recording) result_.identity = seen_like_(result_.recording->identity);
    return std::move(result_);
  }

 private:
  /// Newest first, until one is of this very job.
  void read(const std::function<bool(const RecordingName&)>& is_wanted, std::size_t most) {
    std::size_t effort = 0;
    for (const RecordingName& name : names_) {
      if (result_.recording || most == 0 || effort > most_effort) return;
      std::optional<Recording> recording = is_wanted(name) ? read_recording(store_, name) : std::nullopt;
      if (!recording) continue;
      --most;
      for (const auto& input : recording->identity.inputs)
        effort += effort_of_a_file + input.second.lines.size();
      const Identity& recorded = recording->identity;
      // The files of a job that is plainly another one need not be read.
      const bool is_other = recorded.ranks != job_.ranks || recorded.words.size() != job_.words.size();
      changes_.push_back(differences(recorded, is_other ? job_ : seen_like_(recorded)));
      recordings_.push_back(std::move(*recording));
      if (changes_.back().empty()) take(recordings_.back());
    }
  }

  bool is_outdated(const Recording& recording) const {
    return std::ranges::count(result_.outdated, recording.name.id, &RecordingName::id) > 0;
  }

  void take(const Recording& recording) {
    if (result_.recording) {
      if (result_.kin.size() < most_anchors && is_like_traffic(result_.recording->traffic, recording.traffic))
        result_.kin.push_back(recording.name);
      return;
    }
    if (is_outdated(recording)) return;
    const std::string profile = printable((store_.folder() / recording.name.profile).string());
    if (!is_intact(store_, recording)) {
      result_.reason = fmt::format("its profile {} is damaged or gone", profile);
    } else if (!recording.flaw.empty() && !recording.was_crowded) {
      result_.reason = fmt::format("{} is nothing to map by: {}", profile, recording.flaw);
    } else {
      result_.recording = recording;
      return result_.kin.push_back(recording.name);
    }
    result_.outdated.push_back(recording.name);
    result_.identity = seen_like_(recording.identity);
  }

  /// Nearest first. Among equals it is the oldest, so that all jobs of a campaign share one profile and
  /// placement.
  std::vector<std::size_t> by_nearness() const {
    std::vector<std::size_t> order(recordings_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::size_t i) {
      const bool is_other = !changes_[i].empty() && changes_[i].front().aspect.always_counts();
      return std::tuple(is_other, changes_[i].size(), recordings_[i].name.id);
    });
    return order;
  }

  bool take_variant() {
    if (!result_.outdated.empty()) return false;
    std::vector<std::size_t> order = by_nearness();
    // The oldest may be of a traffic that the job has left behind.
    constexpr std::size_t most_tried = 4 * most_anchors;
    if (order.size() > most_tried) {
      std::sort(order.begin() + most_tried / 2, order.end(), std::less());
      order.resize(most_tried);
    }
    for (const std::size_t i : order) {
      if (is_variant_of(recordings_[i], changes_[i], recordings_)) take(recordings_[i]);
    }
    return result_.is_variant = result_.recording.has_value();
  }

  void explain() {
    if (!result_.reason.empty()) return;
    result_.reason = "this job is new";
    if (recordings_.empty()) return;
    const std::size_t nearest = by_nearness().front();
    const Recording& recording = recordings_[nearest];
    const std::vector<Difference>& changes = changes_[nearest];
    if (!changes.front().aspect.always_counts()) {
      result_.identity = seen_like_(recording.identity);
      result_.nearest_traffic = recording.traffic;
    }
    result_.reason = fmt::format("this job differs from that of {}: {}",
                                 printable((store_.folder() / recording.name.profile).string()),
                                 describe(changes.front().aspect, recording.identity, job_));
    if (changes.size() > 1 && !changes.front().aspect.always_counts())
      result_.reason += ", among other things";
  }

  const Store& store_;
  const Identity& job_;
  const std::function<Identity(const Identity&)>& seen_like_;
  std::vector<RecordingName> names_;  // newest first
  std::vector<Recording> recordings_;
  std::vector<std::vector<Difference>> changes_;  // from each of those
  Recognition result_;
};

}  // namespace

Recognition recognise(const Store& store, const Identity& job, const std::string& working_folder,
                      const std::function<Identity(const Identity&)>& seen_like) {
  return Recogniser(store, job, seen_like).run(folder_key_of(working_folder));
}

}  // namespace rankfit
