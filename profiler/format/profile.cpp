#include "profiler/format/profile.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <filesystem>

#include "core/random.hpp"
#include "core/text.hpp"
#include "profiler/format/collectives/collectives.hpp"
#include "profiler/format/records/record.hpp"
#include "profiler/format/symbols/code_paths.hpp"
#include "profiler/parts/parts.hpp"
#include "profiler/parts/variable_values.hpp"

namespace rankfit {
namespace {

constexpr double nanosecond = 1e-9;
constexpr std::string_view all_phases = "all";

class ProfileReader {
 public:
  ProfileReader(const Record& header, const Selection& selection)
      : selection_(selection),
        kind_(selection.kind),
        ranks_(static_cast<std::uint32_t>(header.number("ranks"))),
        traffic_(ranks_, header.where().source),
        has_record_(ranks_, false),
        phase_times_(ranks_),
        collective_masks_(ranks_, 0) {
    if (selection.phases) named_phases_ = split(*selection.phases, ',');
    if (!selection.wants_files) unwanted_.emplace_back("files");
    profile_.complete = header.flag("complete");
    // Earlier releases stored the values.
    profile_.launch = parts::without_private_values(header.texts("launch"));
    profile_.was_mapped = header.has("mapped") && header.flag("mapped");
    profile_.missing_ranks = ranks_ - static_cast<std::uint32_t>(header.number("recorded_ranks", ranks_));
  }

  const std::vector<std::string_view>& unwanted() const { return unwanted_; }

  void read(const std::string& kind, const Record& record) {
    if (kind == "rank") read_rank(record);
    if (kind == "phase") read_phase(record);
    if (kind == "job") read_job(record);
    if (kind == "residence") read_threads(record);
    if (kind == "counters") read_counters(record);
    if (kind == "node" && record.has("hwloc") && record.field("hwloc").is_string())
      profile_.node_xml[record.number("node_kind")] = record.text("hwloc");
    if (kind == "traffic") read_traffic(record);
    if (kind == "collective") read_collective(record);
    if (kind == "files" && selection_.wants_files) read_files(record);
    if (kind == "unrecorded") profile_.unrecorded.insert(record.text("what"));
  }

  Profile finish(const Record& end) && {
    if (const std::uint32_t promised = ranks_ - profile_.missing_ranks; profile_.loads.size() != promised) {
      end.fail(fmt::format("the profile has records of {} ranks, not the {} that its header names",
                           profile_.loads.size(), promised));
    }
    check_phase_names(end.where().source);
    std::ranges::sort(profile_.loads, {}, &RankLoad::rank);
    double longest = nanosecond;
    for (const RankLoad& load : profile_.loads) longest = std::max(longest, load.wall_seconds);
    for (double& seconds : profile_.snapshot_coverage) seconds /= longest;
    for (RankLoad& load : profile_.loads) {
      if (const auto misses = cache_misses_.find(load.rank); misses != cache_misses_.end())
        load.cache_misses = misses->second;
      keep_to_phases(load);
    }
    assign_roles();
    std::move(collectives_).expand(profile_.mpi_library, traffic_);
    profile_.traffic = std::move(traffic_).finish();
    if (phases_.size() == 1 && profile_.phases_read.contains(phases_.begin()->first)) phases_.clear();
    for (auto& [name, phase] : phases_) {
      std::move(phase.collectives).expand(profile_.mpi_library, phase.traffic);
      profile_.traffic_of_phases[name] = std::move(phase.traffic).finish();
    }
    return std::move(profile_);
  }

 private:
  Rank rank_of(const Record& record) const {
    return Rank(static_cast<std::uint32_t>(record.number("rank", ranks_ - 1)));
  }

  struct Times {
    double wall_seconds = 0;
    double mpi_seconds = 0;
  };

  struct Phase {
    TrafficBuilder traffic;
    Collectives collectives;
  };

  /// Null unless the phases are split.
  Phase* split_phase(const Record& record) {
    if (!selection_.splits_phases) return nullptr;
    return &phases_.try_emplace(phase_of(record), Phase{{ranks_, record.where().source}, {}}).first->second;
  }

  bool is_selected(const Record& record) {
    const std::string phase = phase_of(record);
    const bool selected = selection_.phases ? selection_.phases == all_phases || selection_.phases == phase ||
                                                  std::ranges::count(named_phases_, phase) > 0
                                            : counts_by_default(phase);
    (selected ? profile_.phases_read : profile_.phases_left_out).insert(phase);
    return selected;
  }

  void check_phase_names(const std::string& file) const {
    if (!selection_.phases || selection_.phases == all_phases ||
        profile_.phases_read.contains(*selection_.phases))
      return;
    for (const std::string_view name : named_phases_) {
      if (profile_.phases_read.contains(std::string(name)) || name == parts::main_phase) continue;
      std::set<std::string> known = profile_.phases_left_out;
      known.insert(profile_.phases_read.begin(), profile_.phases_read.end());
      throw InputError({file}, "there is no phase " + quote(name),
                       printable(fmt::format("use 'all' or some of: {}", fmt::join(known, ", "))));
    }
  }

  void read_phase(const Record& record) {
    std::optional<Times>& times = phase_times_[rank_of(record).value];
    if (!times) times.emplace();
    if (!is_selected(record)) return;
    times->wall_seconds += static_cast<double>(record.number("wall_ns")) * nanosecond;
    times->mpi_seconds += static_cast<double>(record.number("mpi_ns")) * nanosecond;
  }

  /// CPU time and counters are not recorded by phase, and are shared out by wall time.
  void keep_to_phases(RankLoad& load) const {
    const std::optional<Times>& times = phase_times_[load.rank.value];
    if (!times || profile_.phases_left_out.empty() || load.wall_seconds == 0) return;
    load.cpu_seconds *= times->wall_seconds / load.wall_seconds;
    if (load.cache_misses) *load.cache_misses *= times->wall_seconds / load.wall_seconds;
    load.wall_seconds = times->wall_seconds;
    load.mpi_seconds = times->mpi_seconds;
  }

  void read_rank(const Record& record) {
    const Rank rank = rank_of(record);
    if (has_record_[rank.value]) record.fail(fmt::format("rank {} has two records", rank.value));
    has_record_[rank.value] = true;
    const auto seconds = [&](const char* key) {
      return static_cast<double>(record.number(key)) * nanosecond;
    };
    if (record.has("snapshot") && record.flag("snapshot"))
      profile_.snapshot_coverage.push_back(seconds("wall_ns"));
    profile_.loads.push_back({rank, record.text("host"), record.text("cpus"), seconds("wall_ns"),
                              seconds("mpi_ns"), seconds("user_ns") + seconds("system_ns"),
                              record.number("peak_memory_bytes"),
                              record.has("node_kind") ? record.number("node_kind") : 0});
  }

  /// A library's helper threads hardly run.
  void read_threads(const Record& record) {
    constexpr std::uint64_t least_busy_ns = 50'000'000;
    constexpr int ranks_looked_at = 256;
    if (++ranks_with_threads_ == ranks_looked_at) unwanted_.emplace_back("residence");
    std::vector<std::uint64_t> times{0};
    simdjson::dom::array threads;
    if (record.json()["threads"].get(threads) != simdjson::SUCCESS) return;
    for (const JsonValue thread : threads) {
      if (std::uint64_t time = 0; thread["cpu_ns"].get(time) == simdjson::SUCCESS) times.push_back(time);
    }
    const std::uint64_t least = std::max(least_busy_ns, std::ranges::max(times) / 10);
    const auto busy = std::ranges::count_if(times, [&](std::uint64_t time) { return time >= least; });
    profile_.busy_threads = std::max({profile_.busy_threads, static_cast<std::uint32_t>(busy), 1U});
  }

  void read_counters(const Record& record) {
    constexpr int ranks_looked_at = 256;
    simdjson::dom::array counters;
    if (record.json()["counters"].get(counters) != simdjson::SUCCESS) return;
    for (const JsonValue counter : counters) {
      std::string_view name;
      double value = 0;
      if (counter["name"].get(name) == simdjson::SUCCESS &&
          counter["value"].get(value) == simdjson::SUCCESS &&
          (name == "perf::CACHE-MISSES" || name == "PAPI_L3_TCM"))
        cache_misses_[rank_of(record)] = std::max(0.0, value);
    }
    if (++ranks_with_counters_ == ranks_looked_at && cache_misses_.empty())
      unwanted_.emplace_back("counters");
  }

  void read_job(const Record& record) {
    profile_.mpi_library = record.text("mpi_library");
    profile_.program = record.texts("program");
  }

  void read_files(const Record& record) {
    for (const JsonValue element : record.list("files")) {
      const auto entry = record.tuple<4>(element, "path, size, time, use");
      std::int64_t modified_ns = 0;
      if (entry[2].get(modified_ns) != simdjson::SUCCESS) record.fail("a file's time is not a whole number");
      profile_.files.push_back({decoded_text(record, entry[0]), record.number(entry[1], "size"), modified_ns,
                                decoded_text(record, entry[3]) == "written"});
    }
  }

  void read_traffic(const Record& record) {
    struct Channel {
      std::string_view name;
      bool wanted;
    };
    const std::array channels{Channel{"send", kind_.sends}, Channel{"put", kind_.one_sided},
                              Channel{"get", kind_.one_sided}, Channel{"collective", kind_.collectives}};
    const Channel& channel = find_by_name(channels, record.text("channel"), "channel", record.where());
    const Rank rank = rank_of(record);
    const bool is_wanted = is_selected(record) && channel.wanted;
    const bool comes_from_peer = channel.name == "get";
    Phase* const phase = channel.wanted ? split_phase(record) : nullptr;
    for (const JsonValue element : record.list("peers")) {
      const auto entry = record.tuple<3>(element, "peer, bytes, messages");
      const Rank peer(static_cast<std::uint32_t>(record.number(entry[0], "peer", ranks_ - 1)));
      const std::uint64_t bytes = record.number(entry[1], "byte count");
      const std::uint64_t messages = record.number(entry[2], "message count");
      const auto [from, to] = comes_from_peer ? std::pair(peer, rank) : std::pair(rank, peer);
      if (is_wanted) traffic_.add(from, to, bytes, messages);
      if (phase != nullptr) phase->traffic.add(from, to, bytes, messages);
    }
  }

  std::vector<Run> read_members(const Record& record) const {
    std::vector<Run> runs;
    std::uint64_t size = 0;
    for (const JsonValue element : record.list("members")) {
      const auto entry = record.tuple<3>(element, "first, count, stride");
      const auto first = static_cast<std::int64_t>(record.number(entry[0], "member", ranks_ - 1));
      const auto count = static_cast<std::int64_t>(record.number(entry[1], "member count", ranks_ - size));
      std::int64_t stride = 0;
      if (entry[2].get(stride) != simdjson::SUCCESS || stride == 0 ||
          std::abs(static_cast<double>(stride)) > ranks_)
        record.fail("a stride of the members is not a whole number within the job");
      const std::int64_t last = first + (count - 1) * stride;
      if (count == 0 || last < 0 || last >= ranks_)
        record.fail("a run of members is empty, or leaves the job's ranks");
      runs.push_back({first, count, stride});
      size += count;
    }
    if (runs.empty()) record.fail("the collective has no members");
    return runs;
  }

  void read_collective(const Record& record) {
    const std::span<const Operation> table = operations();
    const Operation& operation = find_by_name(table, record.text("op"), "collective", record.where());
    const std::vector<Run> members = read_members(record);
    std::uint64_t size = 0;
    for (const Run& run : members) size += run.count;
    std::vector<Series> series;
    for (const JsonValue element : record.list("series")) {
      const auto entry = record.tuple<3>(element, "root, bytes, calls");
      series.push_back({static_cast<std::uint32_t>(record.number(entry[0], "root", size - 1)),
                        record.number(entry[1], "byte count"), record.number(entry[2], "call count")});
    }
    if (Phase* const phase = kind_.collectives ? split_phase(record) : nullptr)
      phase->collectives.add(members, operation, series, record.where());
    if (!is_selected(record) || !kind_.collectives) return;
    collectives_.add(members, operation, series, record.where());
    // Sizes, such as those of a grid's rows, may differ a little among ranks that do the same.
    const std::uint64_t bit = Random::derive(&operation - table.data(), std::bit_width(size)) % 64;
    for (const Run& run : size > 1 ? members : std::vector<Run>()) {
      for (std::int64_t i = 0; i < run.count; ++i)
        collective_masks_[run.first + i * run.stride] |= std::uint64_t{1} << bit;
    }
  }

  /// Ranks that call the same collectives, on communicators of like sizes, have one role. Many roles mean
  /// none.
  void assign_roles() {
    constexpr std::size_t most_roles = 4;
    std::map<std::uint64_t, std::uint8_t> roles;
    for (const RankLoad& load : profile_.loads) {
      roles.try_emplace(collective_masks_[load.rank.value], roles.size());
      if (roles.size() > most_roles) return;
    }
    for (RankLoad& load : profile_.loads) load.role = roles[collective_masks_[load.rank.value]];
  }

  const Selection& selection_;
  const TrafficKind& kind_;
  std::vector<std::string_view> named_phases_;
  std::uint32_t ranks_;
  Profile profile_;
  TrafficBuilder traffic_;
  Collectives collectives_;
  std::map<std::string, Phase> phases_;
  std::vector<std::string_view> unwanted_{"calls", "sizes", "topology", "code", "symbols", "stacks", "trace"};
  int ranks_with_threads_ = 0;
  int ranks_with_counters_ = 0;
  std::map<Rank, double> cache_misses_;
  std::vector<bool> has_record_;
  std::vector<std::optional<Times>> phase_times_;  // of the selected phases, for ranks that had several
  std::vector<std::uint64_t>
      collective_masks_;  // of each rank, a bit for each kind of collective that it calls
};

}  // namespace

std::span<const TrafficKind> traffic_kinds() {
  static constexpr std::array table{
      TrafficKind{.name = "all", .sends = true, .one_sided = true, .collectives = true},
      TrafficKind{.name = "p2p", .sends = true, .one_sided = true},
      TrafficKind{.name = "sends", .sends = true}, TrafficKind{.name = "one-sided", .one_sided = true},
      TrafficKind{.name = "collective", .collectives = true}};
  return table;
}

bool counts_by_default(std::string_view phase) {
  return phase != parts::startup_phase && phase != parts::off_phase;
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

std::string phase_of(const Record& record) {
  return record.has("phase") ? record.text("phase") : std::string(parts::main_phase);
}

Profile read_profile(LineReader& lines, const Selection& selection,
                     const std::function<void(const Record&, std::uint32_t)>& visit) {
  const Record header = read_header(lines);
  const auto ranks = static_cast<std::uint32_t>(header.number("ranks"));
  ProfileReader reader(header, selection);
  const std::vector<std::string_view> nothing;
  const Record end = read_records(lines, visit ? nothing : reader.unwanted(), [&](const Record& record) {
    reader.read(record.text("kind"), record);
    if (visit) visit(record, ranks);
  });
  return std::move(reader).finish(end);
}

}  // namespace rankfit
