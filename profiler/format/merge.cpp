#include "profiler/format/merge.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <filesystem>
#include <map>
#include <ostream>
#include <set>

#include "core/text.hpp"
#include "profiler/format/profile.hpp"
#include "profiler/format/records/record.hpp"

namespace rankfit {
namespace {

using Json = nlohmann::json;

/// Reads all the files through, so that nothing is written if one is bad. Returns the merged header.
Json check_and_describe(std::span<const std::string> paths) {
  Json header;
  std::string program;
  std::set<Rank> recorded;
  for (const std::string& path : paths) {
    if (std::error_code ignored; std::filesystem::is_other(path, ignored))
      throw InputError({path}, "this is not a regular file", "save it first");
    LineReader start(path);
    if (header.is_null()) header = Json::parse(read_header(start).line());
    LineReader lines(path);
    const Profile profile = read_profile(lines);
    if (program.empty()) program = program_name(profile);
    if (&path == &paths.front()) header["launch"] = profile.launch;  // without private values
    constexpr std::string_view remedy = "merge only profiles of one job";
    if (header["ranks"] != profile.traffic.ranks) {
      throw InputError({path, 1},
                       fmt::format("it has {} ranks, and {} has {}", profile.traffic.ranks,
                                   quote(paths.front()), header["ranks"].dump()),
                       remedy);
    }
    if (!profile.program.empty() && program_name(profile) != program) {
      throw InputError(
          {path},
          fmt::format("it is of the program {}, not {}", quote(program_name(profile)), quote(program)),
          remedy);
    }
    header["complete"] = header["complete"] && profile.complete;
    for (const RankLoad& load : profile.loads) recorded.insert(load.rank);
  }
  header["recorded_ranks"] = recorded.size();
  return header;
}

/// The place is that of the first run.
void add_run(Json& sum, const Record& run) {
  if (sum.is_null()) {
    sum = Json::parse(run.line());
    return;
  }
  for (auto& [key, value] : sum.items()) {
    if (key == "rank" || key == "node_kind" || !run.has(key.c_str())) continue;
    if (key == "complete") value = value == true && run.flag("complete");
    if (!value.is_number_unsigned()) continue;
    const std::uint64_t more = run.number(key.c_str());
    value = key == "peak_memory_bytes" ? std::max(value.get<std::uint64_t>(), more)
                                       : value.get<std::uint64_t>() + more;
  }
}

}  // namespace

void merge_profiles(std::span<const std::string> paths, std::ostream& out) {
  using schema::Kind;
  out << check_and_describe(paths) << '\n';
  std::map<std::uint64_t, Json> ranks;
  std::set<std::string> written;  // records that describe the job, and do not add up
  for (const std::string& path : paths) {
    LineReader lines(path);
    read_header(lines);
    std::set<std::uint64_t> with_phases;
    std::vector<Json> whole_runs;
    read_records(lines, {}, [&](std::optional<Kind> kind, const Record& record) {
      if (kind == Kind::trace || kind == Kind::clock || kind == Kind::events || kind == Kind::stacks ||
          kind == Kind::hang || kind == Kind::stream)
        return;  // moments do not add up
      if (kind == Kind::phase) with_phases.insert(record.number("rank"));
      if (kind == Kind::rank) {
        Json& run = whole_runs.emplace_back(Json{{"kind", name_of(Kind::phase)}});
        for (const char* key : {"rank", "wall_ns", "mpi_ns", "mpi_io_ns", "io_ns"}) {
          if (record.has(key)) run[key] = record.number(key);
        }
        return add_run(ranks[record.number("rank")], record);
      }
      const std::string identity = kind == Kind::job        ? std::string(name_of(Kind::job))
                                   : kind == Kind::node     ? std::to_string(record.number("node_kind"))
                                   : kind == Kind::topology ? std::string(record.line())
                                                            : "";
      if (identity.empty() || written.insert(identity).second) out << record.line() << '\n';
    });
    // A run without phases was all in the main one.
    for (const Json& run : whole_runs) {
      if (!with_phases.contains(run["rank"])) out << run << '\n';
    }
  }
  for (const auto& [rank, record] : ranks) out << record << '\n';
  out << Json{{"kind", name_of(Kind::end)}} << '\n';
}

}  // namespace rankfit
