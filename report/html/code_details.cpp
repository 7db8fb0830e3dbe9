#include <algorithm>
#include <utility>

#include "analysis/merged_stacks.hpp"
#include "analysis/timeline/timeline.hpp"
#include "core/containers/numbering.hpp"
#include "report/html/details.hpp"

namespace rankfit {
namespace {

constexpr std::size_t most_call_paths = 20'000;
constexpr std::size_t longest_name = 400;
constexpr std::size_t most_timeline_rows = 256;
constexpr std::size_t slices_in_a_timeline = std::size_t{1} << 18;
constexpr std::size_t most_slices_in_a_row = std::size_t{1} << 15;

class Names {
 public:
  std::uint32_t of(const std::string& name) {
    const std::uint32_t number = numbers_.of(name);
    if (number == list_.size())
      list_.push_back(name.size() > longest_name ? name.substr(0, longest_name) + "…" : name);
    return number;
  }
  const std::vector<std::string>& list() const { return list_; }

 private:
  Numbering<std::string> numbers_;
  std::vector<std::string> list_;
};

/// Cuts a track into equal slices of time, each with what took most of it and the percentage that was busy.
class Slicer {
 public:
  Slicer(std::size_t slices, double nanoseconds)
      : slices_(slices), width_(nanoseconds / static_cast<double>(slices)) {}

  /// Events come in the order of their times.
  void add(std::int64_t begin_ns, std::int64_t end_ns, std::uint32_t name) {
    const double end = std::min(static_cast<double>(end_ns) / width_, static_cast<double>(slices_));
    for (double now = std::max(static_cast<double>(begin_ns) / width_, reached_); now < end; reached_ = now) {
      while (static_cast<double>(done_ + 1) <= now) close_slice();
      const double next = std::min(end, static_cast<double>(done_ + 1));
      shares_[name] += next - std::exchange(now, next);
    }
  }

  /// For each run of like slices: their number, the name and the percentage.
  std::vector<std::uint32_t> finish() && {
    while (done_ < slices_) close_slice();
    return std::move(runs_);
  }

 private:
  void close_slice() {
    double busy = 0;
    for (const auto& [name, share] : shares_) busy += share;
    const auto percent = static_cast<std::uint32_t>(std::lround(100 * busy));
    const std::uint32_t name = percent == 0 ? 0 : std::ranges::max_element(shares_, {}, [](const auto& one) {
                                                    return one.second;
                                                  })->first;
    if (runs_.empty() || runs_.back() != percent || runs_[runs_.size() - 2] != name)
      runs_.insert(runs_.end(), {0, name, percent});
    ++runs_[runs_.size() - 3];
    shares_.clear();
    ++done_;
  }

  std::size_t slices_;
  double width_;
  std::size_t done_ = 0;
  double reached_ = 0;
  std::map<std::uint32_t, double> shares_;
  std::vector<std::uint32_t> runs_;
};

PageData timeline_view(const RunData& run, const Clocks& clocks, Track::Kind kind, double nanoseconds,
                       Names& names) {
  std::vector<const Track*> tracks;
  const std::vector<Track> all = tracks_of(run);
  for (const Track& track : all) {
    if (track.kind == kind && !track.events.empty()) tracks.push_back(&track);
  }
  if (tracks.empty()) return nullptr;
  const std::size_t rows = std::min(tracks.size(), most_timeline_rows);
  const std::size_t slices = std::min(most_slices_in_a_row, slices_in_a_timeline / rows);
  PageData view{{"tracks", tracks.size()}, {"slices", slices}};
  for (std::size_t row = 0; row < rows; ++row) {
    const Track& track = *tracks[row * tracks.size() / rows];
    Slicer slicer(slices, nanoseconds);
    for (const TraceEvent& event : track.events) {
      const CallTree::Node shown = run.tree.is_waiting(event.node) ? event.node : run.tree.owner(event.node);
      slicer.add(clocks.aligned(track.rank, event.begin), clocks.aligned(track.rank, event.end),
                 names.of(run.tree.frame(shown).function));
    }
    view["rows"].push_back({{"rank", track.rank},
                            {"thread", track.thread},
                            {"name", track.name},
                            {"runs", std::move(slicer).finish()}});
  }
  return view;
}

}  // namespace

PageData call_tree_details(const RunData& run) {
  const PrefixTree& shape = run.tree.shape();
  std::vector<double> self(shape.size(), 0);
  double events = 0;
  for (const Sample& sample : run.samples) self[sample.node] += sample.share, events += sample.weight;
  std::vector<double> total = self;
  for (CallTree::Node node = shape.size() - 1; node > 0; --node) total[shape.parent(node)] += total[node];
  if (total[CallTree::root] == 0) return nullptr;
  std::vector<double> heaviest = total;
  std::ranges::sort(heaviest, std::greater());
  const double too_light = heaviest.size() > most_call_paths ? heaviest[most_call_paths] : 0;

  constexpr std::array origins{"program", "library", "mpi", "openmp", "mpi", "library"};
  const double whole = run.sampled_event.empty() ? run.seconds() : events / run.recorded_ranks();
  total[CallTree::root] = 1;  // with the time of ranks that have ended
  Names names;
  PageData nodes = PageData::array();
  std::vector<std::size_t> positions(shape.size(), 0);
  for (CallTree::Node node = 0; node < shape.size(); ++node) {
    if (node != CallTree::root && total[node] <= too_light) continue;
    positions[node] = nodes.size();
    const CodeFrame& frame = run.tree.frame(node);
    nodes.push_back({positions[shape.parent(node)], names.of(frame.function), names.of(frame.location()),
                     origins.at(static_cast<std::size_t>(frame.origin)), brief(total[node] * whole, 7),
                     brief(self[node] * whole, 7)});
  }
  return {{"names", names.list()}, {"nodes", nodes}};
}

PageData timeline_details(const RunData& run) {
  const Clocks clocks(run);
  std::int64_t end = 0;
  for (const Track& track : tracks_of(run)) {
    for (const TraceEvent& event : track.events) end = std::max(end, clocks.aligned(track.rank, event.end));
  }
  if (end == 0) return nullptr;
  Names names;
  PageData fields{{"seconds", 1e-9 * static_cast<double>(end)},
                  {"uncertainty", clocks.uncertainty() ? PageData(*clocks.uncertainty()) : PageData()}};
  fields["calls"] = timeline_view(run, clocks, Track::Kind::mpi, static_cast<double>(end), names);
  fields["samples"] = timeline_view(run, clocks, Track::Kind::samples, static_cast<double>(end), names);
  fields["gpus"] = timeline_view(run, clocks, Track::Kind::gpu, static_cast<double>(end), names);
  fields["names"] = names.list();
  return fields;
}

PageData hang_details(const RunData& run) {
  if (run.stacks.empty()) return nullptr;
  constexpr std::size_t most_classes = 50;
  constexpr std::size_t most_frames = 2000;
  constexpr std::size_t most_runs = 8;
  const MergedStacks merged = merge_stacks(run.tree, run.stacks);
  PageData fields{
      {"class_count", merged.classes.size()}, {"classes", PageData::array()}, {"frames", PageData::array()}};
  for (const RankClass& group :
       std::span(merged.classes).first(std::min(most_classes, merged.classes.size()))) {
    const RankClass::Activity& activity = group.activities.front();
    fields["classes"].push_back({{"ranks", group.ranks.phrase()},
                                 {"activity", activity_text(run.tree, group, activity)},
                                 {"path", run.tree.path_text(activity.node)}});
  }
  const std::vector<CallTree::Node> nodes = nodes_in_order(run.tree, merged);
  fields["frames_left_out"] = nodes.size() - std::min(most_frames, nodes.size());
  for (const CallTree::Node node : std::span(nodes).first(std::min(most_frames, nodes.size()))) {
    fields["frames"].push_back({{"depth", run.tree.shape().depth(node)},
                                {"name", run.tree.frame(node).function},
                                {"location", run.tree.frame(node).location()},
                                {"ranks", merged.ranks_of(node).text(most_runs)},
                                {"count", merged.ranks_of(node).size()}});
  }
  return fields;
}

}  // namespace rankfit
