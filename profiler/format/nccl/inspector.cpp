#include "profiler/format/nccl/inspector.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <filesystem>
#include <regex>
#include <set>

#include "core/containers/numbering.hpp"
#include "core/text.hpp"
#include "profiler/format/nccl/nccl_traffic.hpp"

namespace rankfit {
namespace {

class InspectorReader {
 public:
  explicit InspectorReader(std::string source) : source_(std::move(source)) {}

  /// An object is one line, or many if a tool has indented it.
  void read(LineReader& lines) {
    if (!lines.peek()) empty_file_ = lines.path();
    constexpr std::string_view remedy = "use the files as Inspector wrote them, after the job has ended";
    while (const auto line = lines.next()) {
      const Where where = lines.where();
      std::string text(*line);
      for (bool is_open = text == "{"; is_open && text.size() < max_line_bytes && lines.next();) {
        text += lines.whole_line();
        is_open = !lines.whole_line().starts_with('}');
      }
      try {
        add(nlohmann::json::parse(text), where);
      } catch (const nlohmann::json::exception&) {
        if (!lines.line_is_unterminated() || lines.line_number() != where.line)
          throw InputError(where, "this is not a whole record of NCCL Inspector", remedy);
        ++cut_files_;
      }
    }
  }

  Profile finish() && {
    if (members_.empty())
      throw InputError({source_}, "it has no operation", "set NCCL_INSPECTOR_ENABLE=1 for the job");
    const std::vector<Rank> rank_of = ranks_of_processes();
    Numbering<std::string> names;
    std::vector<std::uint32_t> hosts(processes_.size());
    for (std::uint32_t process = 0; process < hosts.size(); ++process)
      hosts[rank_of[process].value] = names.of(processes_[process].first);
    std::vector<NcclCounts> counts;
    for (const auto& [seat, member] : members_) {
      NcclCounts& one =
          counts.emplace_back(NcclCounts{rank_of[member.process], seat.first, member.size, seat.second});
      for (const auto& [peer, volume] : member.sends) one.sends.push_back({peer, volume});
      if (seat.second == 0) one.collectives = calls_of(seat.first);
    }
    const NcclTraffic nccl(std::move(counts), source_);
    Profile profile;
    profile.traffic = nccl.added_to({processes_.size(), {}, {}}, hosts, {});
    if (nccl.lacks_members()) profile.unrecorded.insert(Unrecorded::of(parts::Gap::nccl_members));
    profile.notes.push_back(
        fmt::format("Inspector leaves out small operations, and may keep only the latest: it has {} of at "
                    "least {} collectives. "
                    "Each is taken to use a ring, from the first rank",
                    kept_collectives_, made_collectives_));
    if (cut_files_ > 0)
      profile.notes.push_back(
          fmt::format("the last record of {} is cut off, and was left out", counted(cut_files_, "file")));
    return profile;
  }

 private:
  struct Member {
    std::uint32_t process;
    std::uint32_t size;
    std::map<std::uint32_t, Volume> sends{};
    std::set<std::uint64_t> send_numbers{};
  };

  static std::uint64_t number_in(const nlohmann::json& object, const char* key, std::uint64_t limit,
                                 const Where& where) {
    const nlohmann::json& value = object.at(key);
    if (value.is_number_unsigned() && value < limit) return value;
    throw InputError(where, fmt::format("'{}' is not a whole number below {}", key, limit),
                     "use the files as Inspector wrote them");
  }

  void add(const nlohmann::json& record, const Where& where) {
    constexpr std::uint64_t largest_message = std::uint64_t{1} << 42;
    const nlohmann::json& header = record.at("header");
    const auto size = static_cast<std::uint32_t>(number_in(header, "n_ranks", max_ranks, where));
    const auto position = static_cast<std::uint32_t>(number_in(header, "rank", size, where));
    const std::string communicator = header.at("id");
    const nlohmann::json& metadata = record.at("metadata");
    const std::uint32_t process =
        processes_.of({metadata.at("hostname"), number_in(metadata, "pid", UINT32_MAX, where)});
    Member& member = members_.try_emplace({communicator, position}, Member{process, size}).first->second;
    if (member.process != process || member.size != size)
      throw InputError(where,
                       fmt::format("rank {} of the communicator {} stands for two processes", position,
                                   quote(communicator)),
                       "keep each job's files in a folder of their own");
    if (record.contains("p2p_perf")) {
      const nlohmann::json& call = record.at("p2p_perf");
      if (call.at("p2p") != "Send" ||
          !member.send_numbers.insert(number_in(call, "p2p_sn", max_volume, where)).second)
        return;
      Volume& sum = member.sends[static_cast<std::uint32_t>(number_in(call, "p2p_peer", size, where))];
      sum = {std::min(max_volume, sum.bytes + number_in(call, "p2p_msg_size_bytes", largest_message, where)),
             sum.messages + 1};
      return;
    }
    const nlohmann::json& call = record.at("coll_perf");
    const std::string function = call.at("coll");
    const auto operation = value_named(schema::nccl_functions, function);
    if (!operation)
      throw InputError(where, quote(function) + " is not a collective that rankfit knows",
                       "record the job with 'rankfit profile'");
    collectives_[communicator][*operation][number_in(call, "coll_sn", max_volume, where)] =
        number_in(call, "coll_msg_size_bytes", largest_message, where);
  }

  /// Each that any member has kept counts once.
  std::vector<NcclCounts::Calls> calls_of(const std::string& communicator) {
    std::vector<NcclCounts::Calls> calls;
    for (const auto& [operation, by_number] : collectives_[communicator]) {
      Volume& blocks = calls.emplace_back(NcclCounts::Calls{operation, 0, {0, by_number.size()}}).blocks;
      for (const auto& entry : by_number) blocks.bytes = std::min(max_volume, blocks.bytes + entry.second);
      kept_collectives_ += by_number.size();
      made_collectives_ += by_number.rbegin()->first + 1;
    }
    return calls;
  }

  /// By a communicator that has them all. Of several, that in which the ranks of a host are most often
  /// neighbours.
  std::vector<Rank> ranks_of_processes() const {
    std::map<std::string, std::vector<std::uint32_t>> processes_of;
    for (const auto& [seat, member] : members_) processes_of[seat.first].push_back(member.process);
    std::vector<Rank> best;
    std::size_t fewest_changes = SIZE_MAX;
    for (const auto& [communicator, listed] : processes_of) {
      Numbering<std::uint32_t> order;
      std::vector<Rank> ranks(processes_.size());
      std::size_t changes = 0;
      for (std::size_t i = 0; i < listed.size(); ++i) {
        ranks[listed[i]] = Rank(order.of(listed[i]));
        changes += i > 0 && processes_[listed[i]].first != processes_[listed[i - 1]].first ? 1 : 0;
      }
      const bool is_whole = listed.size() == members_.lower_bound({communicator, 0})->second.size;
      if (is_whole && order.size() == processes_.size() && changes < fewest_changes)
        best = ranks, fewest_changes = changes;
    }
    if (best.empty() && !empty_file_.empty())
      throw InputError({empty_file_}, "it is empty, so the rank of its process is unknown",
                       "let the job run for longer than NCCL_INSPECTOR_DUMP_THREAD_INTERVAL_MICROSECONDS, or "
                       "record it with 'rankfit profile'");
    if (best.empty())
      throw InputError(
          {source_},
          fmt::format("no communicator has just the {} processes of these files, as when they are of "
                      "several jobs or some are missing, so their ranks are unknown",
                      processes_.size()),
          "put the files of all of one job's processes in a folder of their own, or record the "
          "job with 'rankfit profile'");
    return best;
  }

  std::string source_;
  Numbering<std::pair<std::string, std::uint64_t>> processes_;       // by host and process id
  std::map<std::pair<std::string, std::uint32_t>, Member> members_;  // by communicator and position
  std::map<std::string, std::map<schema::NcclOperation, std::map<std::uint64_t, std::uint64_t>>> collectives_;
  std::string empty_file_;
  std::size_t cut_files_ = 0;
  std::uint64_t kept_collectives_ = 0;
  std::uint64_t made_collectives_ = 0;
};

}  // namespace

std::optional<std::string> inspector_set_of(const std::string& path) {
  static const std::regex pattern("-pid[0-9]{1,10}\\.log(\\.gz)?$", std::regex::icase);
  constexpr std::size_t longest_ending = 24;
  if (!std::regex_search(path.substr(path.size() - std::min(path.size(), longest_ending)), pattern))
    return std::nullopt;
  const std::filesystem::path folder = std::filesystem::path(path).parent_path();
  return folder.empty() ? "." : folder.string();
}

std::vector<std::string> inspector_files(const std::string& path) {
  std::error_code ignored;
  std::vector<std::string> files;
  if (!std::filesystem::exists(path, ignored)) return files;
  for (const auto& entry :
       std::filesystem::directory_iterator(inspector_set_of(path).value_or(path), ignored)) {
    if (inspector_set_of(entry.path())) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

bool is_inspector_dump(LineReader& lines) {
  const std::string first(trim(lines.peek().value_or("")));
  const std::string_view start = first == "{" ? lines.peek(1).value_or("") : first;
  return first.starts_with('{') &&
         std::ranges::any_of(std::array{"\"header\":", "_perf\":"}, [&](const char* key) {
           return start.find(key) != std::string_view::npos && !is_profile_header(start);
         });
}

Profile read_inspector_dumps(std::span<const std::string> files) {
  InspectorReader reader(inspector_set_of(files.front()).value());
  for (const std::string& file : files) {
    LineReader lines(file);
    reader.read(lines);
  }
  return std::move(reader).finish();
}

Profile read_inspector_dumps(LineReader& lines) {
  InspectorReader reader(lines.path());
  reader.read(lines);
  return std::move(reader).finish();
}

}  // namespace rankfit
