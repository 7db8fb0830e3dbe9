#include "profiler/format/profile.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "profiler/format/collectives.hpp"
#include "profiler/format/record.hpp"
#include "profiler/parts/parts.hpp"

namespace rankfit {
namespace {

constexpr double nanosecond = 1e-9;

Record read_header(LineReader& lines) {
  const auto line = lines.next();
  if (!line || !is_profile_header(*line)) {
    lines.fail(line ? "this is not a rankfit profile" : "the file is empty",
               "give a file from 'rankfit profile'");
  }
  Record header(*line, lines);
  if (header.text("format") != parts::profile_format) header.fail("this is not a rankfit profile");
  if (const std::uint64_t version = header.number("version");
      version == 0 || version > parts::profile_version) {
    lines.fail(fmt::format("profile version {} is not one that this rankfit reads", version),
               "use a newer rankfit");
  }
  if (header.number("ranks", max_ranks) == 0) header.fail("the profile has no ranks");
  return header;
}

class ProfileReader {
 public:
  ProfileReader(const Record& header, const TrafficKind& kind)
      : kind_(kind),
        ranks_(static_cast<std::uint32_t>(header.number("ranks"))),
        traffic_(ranks_, header.where().source),
        has_record_(ranks_, false) {
    profile_.complete = header.flag("complete");
    profile_.launch = header.texts("launch");
    profile_.missing_ranks = ranks_ - static_cast<std::uint32_t>(header.number("recorded_ranks", ranks_));
  }

  void read(const std::string& kind, const Record& record) {
    if (kind == "rank") read_rank(record);
    if (kind == "job") read_job(record);
    if (kind == "traffic") read_traffic(record);
    if (kind == "collective") read_collective(record);
    if (kind == "unrecorded") profile_.unrecorded.insert(record.text("what"));
  }

  Profile finish(const Record& end) && {
    if (const std::uint32_t promised = ranks_ - profile_.missing_ranks; profile_.loads.size() != promised) {
      end.fail(fmt::format("the profile has records of {} ranks, not the {} that its header names",
                           profile_.loads.size(), promised));
    }
    std::ranges::sort(profile_.loads, {}, &RankLoad::rank);
    std::move(collectives_).expand(profile_.mpi_library, traffic_);
    profile_.traffic = std::move(traffic_).finish();
    return std::move(profile_);
  }

 private:
  Rank rank_of(const Record& record) const {
    return Rank(static_cast<std::uint32_t>(record.number("rank", ranks_ - 1)));
  }

  void read_rank(const Record& record) {
    const Rank rank = rank_of(record);
    if (has_record_[rank.value]) record.fail(fmt::format("rank {} has two records", rank.value));
    has_record_[rank.value] = true;
    const auto seconds = [&](const char* key) {
      return static_cast<double>(record.number(key)) * nanosecond;
    };
    profile_.loads.push_back({rank, record.text("host"), record.text("cpus"), seconds("wall_ns"),
                              seconds("mpi_ns"), seconds("user_ns") + seconds("system_ns"),
                              record.number("peak_memory_bytes")});
  }

  void read_job(const Record& record) {
    profile_.mpi_library = record.text("mpi_library");
    profile_.program = record.texts("program");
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
    const bool comes_from_peer = channel.name == "get";
    for (const nlohmann::json& element : record.list("peers")) {
      const nlohmann::json& entry = record.triple(element, "peer, bytes, messages");
      const Rank peer(static_cast<std::uint32_t>(record.number(entry[0], "peer", ranks_ - 1)));
      const std::uint64_t bytes = record.number(entry[1], "byte count");
      const std::uint64_t messages = record.number(entry[2], "message count");
      if (channel.wanted)
        traffic_.add(comes_from_peer ? peer : rank, comes_from_peer ? rank : peer, bytes, messages);
    }
  }

  std::vector<Run> read_members(const Record& record) const {
    std::vector<Run> runs;
    std::uint64_t size = 0;
    for (const nlohmann::json& element : record.list("members")) {
      const nlohmann::json& entry = record.triple(element, "first, count, stride");
      const auto first = static_cast<std::int64_t>(record.number(entry[0], "member", ranks_ - 1));
      const auto count = static_cast<std::int64_t>(record.number(entry[1], "member count", ranks_ - size));
      if (!entry[2].is_number_integer() || entry[2] == 0 || std::abs(entry[2].get<double>()) > ranks_) {
        record.fail("a stride of the members is not a whole number within the job");
      }
      const auto stride = entry[2].get<std::int64_t>();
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
    for (const nlohmann::json& element : record.list("series")) {
      const nlohmann::json& entry = record.triple(element, "root, bytes, calls");
      series.push_back({static_cast<std::uint32_t>(record.number(entry[0], "root", size - 1)),
                        record.number(entry[1], "byte count"), record.number(entry[2], "call count")});
    }
    if (kind_.collectives) collectives_.add(members, operation, series, record.where());
  }

  const TrafficKind& kind_;
  std::uint32_t ranks_;
  Profile profile_;
  TrafficBuilder traffic_;
  Collectives collectives_;
  std::vector<bool> has_record_;
};

}  // namespace

std::span<const TrafficKind> traffic_kinds() {
  static constexpr std::array table{
      TrafficKind{"all", true, true, true}, TrafficKind{"p2p", true, true, false},
      TrafficKind{"sends", true, false, false}, TrafficKind{"one-sided", false, true, false},
      TrafficKind{"collective", false, false, true}};
  return table;
}

bool is_profile_header(std::string_view line) {
  return line.starts_with('{') &&
         line.find(fmt::format("\"{}\"", parts::profile_format)) != std::string_view::npos;
}

Profile read_profile(LineReader& lines, const TrafficKind& kind) {
  ProfileReader reader(read_header(lines), kind);
  while (const auto line = lines.next()) {
    const Record record(*line, lines);
    if (!record.has("kind") && record.has("format")) record.fail("another profile starts here");
    if (record.text("kind") != "end") {
      reader.read(record.text("kind"), record);
    } else if (lines.next()) {
      lines.fail("there is more after the profile's end record", "keep one profile in a file");
    } else {
      return std::move(reader).finish(record);
    }
  }
  lines.fail("the profile is truncated: it has no end record", "copy it again, or record it anew");
}

}  // namespace rankfit
