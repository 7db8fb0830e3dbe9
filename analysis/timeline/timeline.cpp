#include "analysis/timeline/timeline.hpp"

#include <fmt/format.h>
#include <fmt/ostream.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "profiler/parts/parts.hpp"

namespace rankfit {
namespace {

/// For each meeting, when the host's last rank entered it and its first one left.
using HostSyncPoints = std::map<std::uint64_t, SyncPoint>;

struct Estimate {
  double time;
  double offset;
  double half_range;
};

Estimate estimate(std::span<const std::pair<SyncPoint, SyncPoint>> pairs) {
  double least = -HUGE_VAL;
  double most = HUGE_VAL;
  double time = 0;
  for (const auto& [reference, own] : pairs) {
    least = std::max(least, static_cast<double>(reference.begin - own.end));
    most = std::min(most, static_cast<double>(reference.end - own.begin));
    time += static_cast<double>(own.end) / static_cast<double>(pairs.size());
  }
  return {time, (least + most) / 2, std::abs(most - least) / 2};
}

}  // namespace

Clocks::Clocks(const RunData& run) {
  std::map<std::uint32_t, std::string> hosts;
  for (const RankLoad& load : run.profile.loads) hosts[load.rank.value] = load.host;
  if (run.traces.empty()) return;
  const std::int64_t base = run.traces.begin()->second.origin_ns;
  std::map<std::string, HostSyncPoints> sync_points;
  for (const auto& [rank, trace] : run.traces) {
    HostSyncPoints& of_host = sync_points[hosts[rank]];
    for (const auto& [number, sync_point] : trace.sync_points) {
      const SyncPoint own{sync_point.begin + (trace.origin_ns - base),
                          sync_point.end + (trace.origin_ns - base)};
      SyncPoint& all = of_host.try_emplace(number, own).first->second;
      all = {std::max(all.begin, own.begin), std::min(all.end, own.end)};
    }
  }
  const std::string& first_host = hosts[run.traces.begin()->first];
  std::map<std::string, Correction> of_hosts;
  for (const auto& [host, own] : sync_points) {
    if (host == first_host) continue;
    std::vector<std::pair<SyncPoint, SyncPoint>> pairs;
    for (const auto& [number, sync_point] : own) {
      if (sync_points[first_host].contains(number))
        pairs.emplace_back(sync_points[first_host][number], sync_point);
    }
    if (pairs.empty()) uncertainty_.reset();
    if (pairs.empty()) continue;
    const Estimate early = estimate(std::span(pairs).first((pairs.size() + 1) / 2));
    const Estimate late = estimate(std::span(pairs).last((pairs.size() + 1) / 2));
    // Only a difference that both ranges cannot explain is drift, and no clock drifts by more than this.
    constexpr double fastest_drift = 1e-3;
    const bool drifts =
        std::abs(late.offset - early.offset) > early.half_range + late.half_range && late.time > early.time;
    const double drift = drifts ? std::clamp((late.offset - early.offset) / (late.time - early.time),
                                             -fastest_drift, fastest_drift)
                                : 0;
    const Estimate start = drifts ? early : estimate(pairs);
    of_hosts[host] = {start.offset - drift * start.time, drift};
    if (uncertainty_)
      uncertainty_ = std::max(*uncertainty_, 1e-9 * std::max(start.half_range, drifts ? late.half_range : 0));
  }
  double earliest = HUGE_VAL;
  for (const auto& [rank, trace] : run.traces) {
    const Correction& host = of_hosts[hosts[rank]];
    corrections_[rank] = {host.at_origin + static_cast<double>(trace.origin_ns - base) * (1 + host.drift),
                          host.drift};
    earliest = std::min(earliest, corrections_[rank].at_origin);
  }
  for (auto& correction : corrections_) correction.second.at_origin -= earliest;
}

std::int64_t Clocks::aligned(std::uint32_t rank, std::int64_t time) const {
  const Correction& correction = corrections_.at(rank);
  return time + std::llround(correction.at_origin + correction.drift * static_cast<double>(time));
}

std::vector<Track> tracks_of(const RunData& run) {
  std::vector<Track> tracks;
  for (const auto& [rank, trace] : run.traces) {
    for (const auto& [thread, events] : trace.calls)
      tracks.push_back({rank, thread, fmt::format("thread {}: MPI", thread), Track::Kind::mpi, events});
    for (const auto& [thread, events] : trace.samples)
      tracks.push_back(
          {rank, thread, fmt::format("thread {}: samples", thread), Track::Kind::samples, events});
    for (const auto& [stream, events] : trace.gpu_work)
      tracks.push_back({rank, stream.second, fmt::format("GPU {}: stream {}", stream.first, stream.second),
                        Track::Kind::gpu, events});
  }
  return tracks;
}

void walk_track(const RunData& run, const Clocks& clocks, const Track& track,
                const std::function<void(bool, std::int64_t, std::uint32_t, std::uint64_t)>& step) {
  std::vector<std::uint32_t> open;
  std::int64_t now = 0;
  const auto leave_to = [&](std::size_t depth) {
    for (; open.size() > depth; open.pop_back()) step(false, now, open.back(), 0);
  };
  for (const TraceEvent& event : track.events) {
    std::vector<std::uint32_t> functions = run.tree.shape().path_to(event.node);
    for (std::uint32_t& node : functions) node = run.tree.function_of(node);
    const std::int64_t begin = std::max(now, clocks.aligned(track.rank, event.begin));
    // Samples fall at uneven moments, so a gap that is no longer than a sample is none.
    const bool goes_on = track.has_samples() && begin - now <= 2 * (event.end - event.begin);
    leave_to(goes_on ? std::ranges::mismatch(open, functions).in1 - open.begin() : 0);
    if (open.empty()) now = begin;
    while (open.size() < functions.size())
      step(true, now, open.emplace_back(functions[open.size()]), event.count);
    now = std::max(now, clocks.aligned(track.rank, event.end));
  }
  leave_to(0);
}

void write_chrome_trace(std::ostream& out, const RunData& run, const Clocks& clocks) {
  out << R"({"displayTimeUnit":"ms","traceEvents":[)";
  std::string_view comma = "\n";
  const auto name = [&](std::string_view what, std::uint32_t rank, std::size_t track,
                        const std::string& text) {
    fmt::print(out, R"({}{{"ph":"M","name":"{}_name","pid":{},"tid":{},"args":{{"name":{}}}}})",
               std::exchange(comma, ",\n"), what, rank, track, parts::json_string(text));
  };
  for (const RankLoad& load : run.profile.loads)
    name("process", load.rank.value, 0, fmt::format("rank {} on {}", load.rank.value, load.host));
  std::size_t number = 0;
  for (const Track& track : tracks_of(run)) {
    name("thread", track.rank, ++number, track.name);
    struct Entered {
      std::int64_t time;
      std::uint64_t count;
    };
    std::vector<Entered> entered;
    walk_track(
        run, clocks, track, [&](bool enters, std::int64_t time, std::uint32_t function, std::uint64_t count) {
          if (enters) return entered.push_back({time, count});
          const Entered start = entered.back();
          entered.pop_back();
          fmt::print(
              out, R"({}{{"ph":"X","name":{},"cat":"{}","pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f}{}}})",
              std::exchange(comma, ",\n"), parts::json_string(run.tree.function_name(function)),
              track.category(), track.rank, number, static_cast<double>(start.time) / 1e3,
              static_cast<double>(time - start.time) / 1e3,
              track.has_samples() || start.count < 2 ? ""
                                                     : fmt::format(R"(,"args":{{"calls":{}}})", start.count));
        });
  }
  out << "\n]}\n";
}

}  // namespace rankfit
