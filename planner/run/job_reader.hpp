#pragma once

#include <functional>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>

#include "planner/layout/job_layout.hpp"
#include "planner/options.hpp"
#include "planner/run/doubts.hpp"
#include "planner/store/store.hpp"

namespace rankfit {

/// Why a job cannot be given a placement, where nothing is wrong with a file.
struct Declined : std::runtime_error {
  explicit Declined(const std::string& reason);
};

/// The way by which a job is to get its placement.
struct Route {
  enum class Way { renumbering, reordering, binding };

  Way way = Way::renumbering;
  /// Whether renumbering is still worth a try if this way fails.
  bool may_fall_back = false;
  std::optional<Doubt> doubt{};  // why not by renumbering
  /// None for renumbering, whose slots are known only once the ranks have started.
  std::optional<JobLayout> layout{};
};

/// Throws the reason if this line cannot be given the library that renumbers.
using PreloadCheck = std::function<void(const Command& launch)>;

/// Reads a job that is about to start, and today's hosts.
class JobReader {
 public:
  explicit JobReader(const RunOptions& options);

  /// That of the job's profiles, unless the user has named one, or a matrix or a grid.
  std::optional<Store> store() const;

  /// With the ranks that it is expected to have; 0 if that cannot be told.
  const StartingJob& job() const { return job_; }
  const LaunchOptions& line() const { return line_; }

  /// That profile, or else the user's input. Throws the reason if it does not suit the job. `cache` speeds up
  /// the reading of a large profile.
  Profile read(const std::optional<std::string>& stored, const std::optional<Store>& cache = std::nullopt);

  /// The same, but of a large profile only the outline, which is all that renumbering needs before the
  /// launch.
  Profile read_outline(const std::optional<std::string>& stored, const std::optional<Store>& cache);
  /// With all that the outline lacks.
  Profile whole(Profile profile) const;

  /// Without its layout. Throws the reason if there is none. `memory` may know what the ranks of an earlier
  /// run have found.
  Route choose_route(const Profile& profile, const std::optional<Store>& memory) const;
  /// Takes another way if that one turns out to be closed, and throws the reason if all are.
  Route lay_out(Route route, const Profile& profile, const PreloadCheck& check_preload) const;
  Route route(const Profile& profile, const std::optional<Store>& memory,
              const PreloadCheck& check_preload) const {
    return lay_out(choose_route(profile, memory), profile, check_preload);
  }

  /// For renumbering, from what the ranks say. Throws the reason if it is not safe, and has `memory` keep
  /// that.
  JobLayout layout_of(Profile profile, std::vector<Process> processes,
                      const std::optional<Store>& memory) const;

  /// The same from what can be expected of them.
  JobLayout expected_layout(Profile profile) const;

  /// That layout, if it spares asking the ranks or the launcher, and the ranks are sure to be spread as the
  /// recorded ones were.
  std::optional<JobLayout> layout_as_recorded(const Profile& profile, const Route& route) const;

 private:
  Profile read_to(Extent extent, const std::optional<std::string>& stored, const std::optional<Store>& cache);
  void require_ranks(const Profile& profile, std::size_t ranks) const;
  bool asks_for_slots(const Route& route) const;
  bool is_spread_as_recorded(const Profile& profile, std::span<const Process> expected) const;
  JobLayout layout_for_binding(const Profile& outline) const;
  JobLayout layout_for_launcher(const Profile& outline, const std::optional<Doubt>& doubt) const;

  const RunOptions& options_;
  StartingJob job_;
  LaunchOptions line_;
  std::string input_name_;
  std::function<Profile()> read_whole_;  // if only an outline has been read
  std::uint32_t expected_ranks_;
};

}  // namespace rankfit
