#include "profiler/format/profile.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <iterator>

#include "core/containers/numbering.hpp"
#include "core/parameter.hpp"
#include "core/text.hpp"
#include "profiler/format/collectives/collectives.hpp"
#include "profiler/format/events/run_sample.hpp"
#include "profiler/format/records/decoder.hpp"
#include "profiler/format/records/record.hpp"
#include "profiler/parts/variable_values.hpp"

namespace rankfit {
namespace {

/// Adds up the decoded records.
class ProfileReader {
 public:
  ProfileReader(const ProfileHeader& header, const std::string& file, const Selection& selection)
      : selection_(selection),
        kind_(selection.kind),
        ranks_(header.ranks),
        traffic_(ranks_, file),
        has_record_(ranks_, false) {
    if (!selection.wants_files) unwanted_.add(schema::Kind::files);
    if (!selection.wants_events) unwanted_.add(schema::Kind::events);
    for (const auto& named : schema::kinds) {
      if (!is_within_extent(named.value)) unwanted_.add(named.value);
    }
    profile_.complete = header.complete;
    // Earlier releases stored the values.
    profile_.launch = parts::without_private_values(header.launch);
    profile_.was_mapped = header.was_mapped;
    profile_.missing_ranks = ranks_ - header.recorded_ranks;
  }

  const KindSet& unwanted() const { return unwanted_; }

  void read(schema::Kind kind, const Record& record) {
    if (!is_within_extent(kind)) return;
    switch (kind) {
      case schema::Kind::rank:
        return read_rank(record);
      case schema::Kind::phase:
        return read_phase(record);
      case schema::Kind::job:
        return add_job(decode::job(record));
      case schema::Kind::affinity:
        if (selection_.wants_threads) threads_[decode::rank(record, ranks_)] = decode::threads(record);
        return read_busy_threads(record);
      case schema::Kind::counters:
        return read_cache_misses(record);
      case schema::Kind::node:
        if (auto node = decode::node(record)) profile_.node_xml[node->kind] = std::move(node->hwloc_xml);
        return;
      case schema::Kind::traffic:
        return read_traffic(record);
      case schema::Kind::collective:
        return read_collective(record);
      case schema::Kind::files:
        if (selection_.wants_files)
          std::ranges::move(decode::files(record), std::back_inserter(profile_.files));
        return;
      case schema::Kind::local_file:
        return profile_.local_files.push_back(decode::local_file(record, ranks_));
      case schema::Kind::events:
        if (selection_.wants_events) events_.push_back(decode::events(record, ranks_, selection_.phases));
        return;
      case schema::Kind::nccl:
        is_selected(nccl_.emplace_back(decode::nccl_counts(record, ranks_)).phase);
        split_phase(nccl_.back().phase, record);
        return;
      case schema::Kind::gpus:
        return read_gpus(record);
      case schema::Kind::unrecorded:
        profile_.unrecorded.insert(decode::unrecorded(record));
        return;
      default:
        return;
    }
  }

  Profile outline(LineReader& lines) && {
    constexpr int first_records = 10'000;
    for (int left = first_records; left > 0 && lines.next(); --left) {
      const Record record(lines.whole_line(), lines);
      if (const auto kind = record.kind(); kind == schema::Kind::job || kind == schema::Kind::unrecorded)
        read(*kind, record);
      if (!profile_.mpi_library.empty() && lines.line_number() > ranks_looked_at) break;
    }
    profile_.traffic.ranks = ranks_;
    return std::move(profile_);
  }

  Profile finish(const Record& end) && {
    if (const std::uint32_t promised = ranks_ - profile_.missing_ranks; profile_.loads.size() != promised) {
      end.fail(fmt::format("the profile has records of {} ranks, not the {} that its header names",
                           profile_.loads.size(), promised));
    }
    check_phase_names(end.where().source);
    if (!std::ranges::is_sorted(profile_.loads, {}, &RankLoad::rank))
      std::ranges::sort(profile_.loads, {}, &RankLoad::rank);
    const double longest = std::max(decode::seconds_per_ns, longest_seconds(profile_.loads));
    for (double& seconds : profile_.snapshot_coverage) seconds /= longest;
    for (RankLoad& load : profile_.loads) {
      if (const auto misses = cache_misses_.find(load.rank); misses != cache_misses_.end())
        load.cache_misses = misses->second;
      if (const auto threads = threads_.find(load.rank); threads != threads_.end())
        load.threads = std::move(threads->second);
      if (const auto gpus = gpus_.find(load.rank); gpus != gpus_.end()) load.gpus = std::move(gpus->second);
      keep_to_phases(load);
    }

    discount_waits_in_mpi_io(profile_.loads);
    if (RunSample sample = shared_stretches(events_, ranks_, profile_.library()); !sample.empty())
      profile_.sample = std::make_shared<RunSample>(std::move(sample));
    std::move(collectives_).expand(profile_.library(), traffic_);
    profile_.traffic = std::move(traffic_).finish();
    if (phases_.size() == 1 && profile_.phases_read.contains(phases_.begin()->first)) phases_.clear();
    for (auto& [name, phase] : phases_) {
      std::move(phase.collectives).expand(profile_.library(), phase.traffic);
      profile_.traffic_of_phases[name] = std::move(phase.traffic).finish();
    }
    if (!nccl_.empty()) add_nccl_traffic(end.where().source);
    return std::move(profile_);
  }

 private:
  /// For the hints about threads and counters.
  static constexpr int ranks_looked_at = 256;

  struct Phase {
    TrafficBuilder traffic;
    Collectives collectives;
  };

  bool is_within_extent(schema::Kind kind) const {
    return selection_.extent == Extent::whole ||
           (kind != schema::Kind::traffic && kind != schema::Kind::collective);
  }

  /// Null unless the phases are split.
  Phase* split_phase(const std::string& name, const Record& record) {
    if (!selection_.splits_phases) return nullptr;
    return &phases_.try_emplace(name, Phase{{ranks_, record.where().source}, {}}).first->second;
  }

  bool is_selected(const std::string& phase) {
    const bool selected = selection_.phases.includes(phase);
    (selected ? profile_.phases_read : profile_.phases_left_out).insert(phase);
    return selected;
  }

  void add_nccl_traffic(const std::string& file) {
    const NcclTraffic nccl(std::move(nccl_), file);
    if (nccl.lacks_members()) profile_.unrecorded.insert(Unrecorded::of(parts::Gap::nccl_members));
    Numbering<std::string> names;
    std::vector<std::uint32_t> hosts(ranks_, UINT32_MAX);
    for (const RankLoad& load : profile_.loads) hosts[load.rank.value] = names.of(load.host);
    const auto add_to = [&](Traffic& traffic, const auto& includes) {
      traffic = nccl.added_to(std::move(traffic), hosts, {kind_.sends, kind_.collectives, includes});
    };
    add_to(profile_.traffic, [&](const std::string& phase) { return selection_.phases.includes(phase); });
    for (auto& entry : profile_.traffic_of_phases)
      add_to(entry.second, [&](const std::string& phase) { return phase == entry.first; });
  }

  void check_phase_names(const std::string& file) const {
    const std::optional<std::string> missing = selection_.phases.first_missing_from(profile_.phases_read);
    if (!missing) return;
    std::set<std::string> known = profile_.phases_left_out;
    known.insert(profile_.phases_read.begin(), profile_.phases_read.end());
    throw InputError({file}, "there is no phase " + quote(*missing),
                     printable(fmt::format("use 'all' or some of: {}", fmt::join(known, ", "))));
  }

  void read_phase(const Record& record) {
    phase_times_.resize(ranks_);
    std::optional<decode::Times>& sum = phase_times_[decode::rank(record, ranks_).value];
    if (!sum) sum.emplace();
    if (!is_selected(decode::phase(record))) return;
    const decode::Times times = decode::times(record);
    sum->wall_seconds += times.wall_seconds;
    sum->mpi_seconds += times.mpi_seconds;
    sum->mpi_io_seconds += times.mpi_io_seconds;
    sum->io_seconds += times.io_seconds;
  }

  /// CPU time and counters are not recorded by phase, and are shared out by wall time.
  void keep_to_phases(RankLoad& load) const {
    if (phase_times_.empty()) return;
    const std::optional<decode::Times>& times = phase_times_[load.rank.value];
    if (!times || profile_.phases_left_out.empty() || load.wall_seconds == 0) return;
    load.cpu_seconds_left_out = load.cpu_seconds * (1 - times->wall_seconds / load.wall_seconds);
    load.cpu_seconds *= times->wall_seconds / load.wall_seconds;
    load.cpu_wait_seconds *= times->wall_seconds / load.wall_seconds;
    if (load.cache_misses) *load.cache_misses *= times->wall_seconds / load.wall_seconds;
    decode::set_times(load, *times);
  }

  void read_rank(const Record& record) {
    const Rank rank = decode::rank(record, ranks_);
    if (has_record_[rank.value]) record.fail(fmt::format("rank {} has two records", rank.value));
    has_record_[rank.value] = true;
    decode::RankSummary summary = decode::rank_summary(record, ranks_);
    if (summary.is_snapshot) profile_.snapshot_coverage.push_back(summary.load.wall_seconds);
    // The header may claim more ranks than there are.
    if (const std::size_t count = profile_.loads.size(); count == profile_.loads.capacity())
      profile_.loads.reserve(std::min<std::size_t>(ranks_, 16 * count + 16));
    profile_.loads.push_back(std::move(summary.load));
  }

  /// A library's helper threads hardly run.
  void read_busy_threads(const Record& record) {
    constexpr std::uint64_t least_busy_ns = 50'000'000;
    if (++ranks_with_threads_ == ranks_looked_at && !selection_.wants_threads)
      unwanted_.add(schema::Kind::affinity);
    const std::optional<std::vector<std::uint64_t>> times = decode::thread_cpu_ns(record);
    if (!times) return;
    const std::uint64_t least = std::max(least_busy_ns, times->empty() ? 0 : std::ranges::max(*times) / 10);
    const auto busy = std::ranges::count_if(*times, [&](std::uint64_t time) { return time >= least; });
    profile_.busy_threads = std::max({profile_.busy_threads, static_cast<std::uint32_t>(busy), 1U});
  }

  void read_cache_misses(const Record& record) {
    if (const auto misses = decode::cache_misses(record))
      cache_misses_[decode::rank(record, ranks_)] = *misses;
    if (++ranks_with_counters_ == ranks_looked_at && cache_misses_.empty())
      unwanted_.add(schema::Kind::counters);
  }

  /// The runtime names the GPUs with a context, and the CUDA collector those that did any work.
  void read_gpus(const Record& record) {
    RankGpus gpus = decode::gpus(record);
    RankGpus& known = gpus_[decode::rank(record, ranks_)];
    if (known.used.empty() || (!gpus.used.empty() && gpus.used.size() < known.used.size()))
      known = std::move(gpus);
  }

  void add_job(decode::Job job) {
    profile_.mpi_library = std::move(job.mpi_library);
    profile_.program = std::move(job.program);
  }

  bool wants(schema::Channel channel) const {
    if (!kind_.has_mpi) return false;
    if (channel == schema::Channel::send) return kind_.sends;
    return channel == schema::Channel::collective ? kind_.collectives : kind_.one_sided;
  }

  void read_traffic(const Record& record) {
    const decode::PeerTraffic traffic = decode::traffic(record, ranks_);
    const bool is_in_selected_phase = is_selected(traffic.phase);
    if (!wants(traffic.channel)) return;
    Phase* const phase = split_phase(traffic.phase, record);
    for (const auto& [from, to, volume] : traffic.flows) {
      if (is_in_selected_phase) traffic_.add(from, to, volume.bytes, volume.messages);
      if (phase != nullptr) phase->traffic.add(from, to, volume.bytes, volume.messages);
    }
  }

  void read_collective(const Record& record) {
    const auto [operation, members, series] = decode::collective(record, ranks_);
    const std::string phase_name = decode::phase(record);
    if (Phase* const phase = wants(schema::Channel::collective) ? split_phase(phase_name, record) : nullptr)
      phase->collectives.add(members, *operation, series, record.where());
    if (!is_selected(phase_name) || !wants(schema::Channel::collective)) return;
    collectives_.add(members, *operation, series, record.where());
  }

  const Selection& selection_;
  const TrafficKind& kind_;
  std::uint32_t ranks_;
  Profile profile_;
  TrafficBuilder traffic_;
  Collectives collectives_;
  std::map<std::string, Phase> phases_;
  std::vector<RankEvents> events_;
  std::vector<NcclCounts> nccl_;
  std::map<Rank, RankGpus> gpus_;
  KindSet unwanted_{schema::Kind::calls, schema::Kind::sizes,   schema::Kind::topology,
                    schema::Kind::code,  schema::Kind::symbols, schema::Kind::stacks,
                    schema::Kind::trace, schema::Kind::stream,  schema::Kind::io};
  int ranks_with_threads_ = 0;
  int ranks_with_counters_ = 0;
  std::map<Rank, double> cache_misses_;
  std::map<Rank, std::vector<ThreadLoad>> threads_;
  std::vector<bool> has_record_;
  std::vector<std::optional<decode::Times>>
      phase_times_;  // of the selected phases, for ranks that had several
};

}  // namespace

std::span<const TrafficKind> traffic_kinds() {
  static constexpr std::array table{
      TrafficKind{.name = "all", .sends = true, .one_sided = true, .collectives = true},
      TrafficKind{.name = "p2p", .sends = true, .one_sided = true},
      TrafficKind{.name = "sends", .sends = true},
      TrafficKind{.name = "one-sided", .one_sided = true},
      TrafficKind{.name = "collective", .collectives = true},
      TrafficKind{.name = "nccl", .sends = true, .collectives = true, .has_mpi = false}};
  return table;
}

std::string program_name(const Profile& profile) {
  if (profile.program.empty()) return "";
  const auto script = std::ranges::find_if(profile.program, [](const std::string& word) {
    return word.ends_with(".py") || word.ends_with(".jl");
  });
  const std::string name = std::filesystem::path(profile.program.front()).filename();
  const bool is_interpreter = name.starts_with("python") || name.starts_with("julia");
  return is_interpreter && script != profile.program.end()
             ? std::filesystem::path(*script).filename().string()
             : name;
}

ProfileHeader read_profile_header(LineReader& lines) { return decode::header(read_header(lines)); }

Profile read_profile(LineReader& lines, const Selection& selection) {
  ProfileReader reader(read_profile_header(lines), lines.path(), selection);
  if (selection.extent == Extent::outline) return std::move(reader).outline(lines);
  const Record end =
      read_records(lines, reader.unwanted(), [&](std::optional<schema::Kind> kind, const Record& record) {
        if (kind) reader.read(*kind, record);
      });
  return std::move(reader).finish(end);
}

Profile read_profile(LineReader& lines, const Selection& selection, const DetailVisitor& visitor) {
  const ProfileHeader header = read_profile_header(lines);
  ProfileReader reader(header, lines.path(), selection);
  const Record end = read_records(lines, {}, [&](std::optional<schema::Kind> kind, const Record& record) {
    if (!kind) return;
    reader.read(*kind, record);
    decode::details(*kind, record, header.ranks, visitor);
  });
  return std::move(reader).finish(end);
}

}  // namespace rankfit
