#pragma once

#include <functional>
#include <iosfwd>
#include <string>
#include <vector>

#include "analysis/run_data.hpp"

namespace rankfit {

/// What to add to each rank's times, so that all are on one clock that starts at 0.
class Clocks {
 public:
  /// No rank leaves a meeting before all have entered it. That bounds how far each host's clock is from the
  /// first host's, early in the run and late, and the middle of each range is taken.
  explicit Clocks(const RunData& run);

  std::int64_t aligned(std::uint32_t rank, std::int64_t time) const;

  /// Half the widest range, in seconds. Nothing if a host shares no meeting, and so keeps its own time of
  /// day.
  std::optional<double> uncertainty() const { return uncertainty_; }

 private:
  struct Correction {
    double at_origin = 0;
    double drift = 0;
  };

  std::map<std::uint32_t, Correction> corrections_;
  std::optional<double> uncertainty_ = 0;
};

/// The samples or the MPI calls of one thread, or the work in one stream of a GPU.
struct Track {
  enum class Kind : std::uint8_t { mpi, samples, gpu };

  bool has_samples() const { return kind == Kind::samples; }
  const char* category() const {
    return kind == Kind::mpi ? "mpi" : kind == Kind::samples ? "sample" : "gpu";
  }

  std::uint32_t rank;
  std::uint32_t thread;  // or the stream
  std::string name;
  Kind kind;
  const std::vector<TraceEvent>& events;
};
std::vector<Track> tracks_of(const RunData& run);

/// Calls `step(enters, time, function, count)` with times that never fall, and with functions properly
/// nested.
void walk_track(const RunData& run, const Clocks& clocks, const Track& track,
                const std::function<void(bool, std::int64_t, std::uint32_t, std::uint64_t)>& step);

/// The JSON that Perfetto and Chrome read.
void write_chrome_trace(std::ostream& out, const RunData& run, const Clocks& clocks);

/// Makes a new folder, with the anchor file traces.otf2.
void write_otf2_trace(const std::string& folder, const RunData& run, const Clocks& clocks);

}  // namespace rankfit
