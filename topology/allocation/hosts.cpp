#include "topology/allocation/hosts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/io/line_reader.hpp"
#include "core/parameter.hpp"
#include "core/process/environment.hpp"
#include "core/text.hpp"
#include "topology/allocation/host_list.hpp"
#include "topology/node/node.hpp"

namespace rankfit {
namespace {

constexpr std::string_view name_letters = "abcdefghijklmnopqrstuvwxyz0123456789_-.";

std::uint32_t parse_slots(std::string_view text, const Where& where) {
  return parse_number(text, 1, max_cpus_per_node, "slot count", where);
}

/// Adds up the mentions of each host.
class HostTally {
 public:
  void add(std::string_view list, std::optional<std::uint32_t> slots, const Where& where,
           const HostAccess& access = {}) {
    for (const std::string& item : expand_host_list(list, where)) {
      const std::size_t colon = item.find(':');
      if (colon == std::string::npos) {
        mention(item, slots, where);
      } else if (slots) {
        throw InputError(where, fmt::format("{} has two slot counts", quote(item)), "keep one of them");
      } else {
        mention(item.substr(0, colon), parse_slots(item.substr(colon + 1), where), where);
      }
      if (!(access.user + access.port + access.interface).empty())
        hosts_[positions_.at(host_key(item.substr(0, colon)))].access = access;
    }
  }

  std::vector<Host> finish(const Where& where) && {
    if (hosts_.empty()) throw InputError(where, "no host is named", "name at least one");
    // A list that repeats bare names has one for each slot, as batch systems write it.
    const bool name_per_slot = std::ranges::max(bare_mentions_) > 1;
    for (std::size_t i = 0; i < hosts_.size(); ++i) {
      if (name_per_slot || hosts_[i].slots) hosts_[i].slots = hosts_[i].slots.value_or(0) + bare_mentions_[i];
    }
    return std::move(hosts_);
  }

 private:
  void mention(const std::string& name, std::optional<std::uint32_t> slots, const Where& where) {
    require_host_name(name, where);
    const auto [entry, is_new] = positions_.try_emplace(host_key(name), hosts_.size());
    if (is_new) {
      if (hosts_.size() == max_hosts) {
        throw InputError(where, fmt::format("there are more than {} hosts", max_hosts),
                         "list only the job's hosts");
      }
      hosts_.push_back({name, std::nullopt, where});
      bare_mentions_.push_back(0);
    }
    Host& host = hosts_[entry->second];
    host.is_named_apart = host.is_named_apart || entry->second + 1 != hosts_.size();
    if (name.find('.') != std::string::npos && host.name.find('.') != std::string::npos &&
        lowercase(name) != lowercase(host.name)) {
      throw InputError(where,
                       fmt::format("{} and {} differ only in their domains", quote(host.name), quote(name)),
                       "launchers take them for one host: use names that differ before the first dot");
    }
    if (slots) {
      host.slots = std::min(host.slots.value_or(0) + *slots, 2 * max_cpus_per_node);
    } else {
      ++bare_mentions_[entry->second];
    }
  }

  std::vector<Host> hosts_;
  std::vector<std::uint32_t> bare_mentions_;
  std::unordered_map<std::string, std::size_t> positions_;
};

/// It goes into a launcher's file, and so must be as plain as a name.
std::string access_word(std::string_view word, const Where& where) {
  if (word.empty() || word.front() == '-' ||
      lowercase(word).find_first_not_of(name_letters) != std::string::npos)
    throw InputError(where, quote(word) + " is no user, port or interface",
                     "use letters, digits, '-', '_' and '.'");
  return std::string(word);
}

/// Reads what follows the name on a line of a host file, and returns the slots.
std::optional<std::uint32_t> parse_settings(std::string_view text, HostAccess& access, const Where& where) {
  std::string kept;
  for (const std::string_view word : words(text)) {
    const std::string key = lowercase(word.substr(0, word.find('=') + 1));
    std::string* const setting = key == "ifhn=" ? &access.interface : key == "port=" ? &access.port
                                 : is_among(key, "user= username= user-name= user_name=") ? &access.user : nullptr;
    if (setting != nullptr) *setting = access_word(word.substr(key.size()), where);
    if (setting == nullptr && key != "binding=") kept.append(word).append(" ");
  }
  const auto fields = words(kept, " \t=:");
  // Grid Engine adds the queue, as in "4 all.q@n1 UNDEFINED".
  const bool is_count_alone =
      fields.size() == 1 || (fields.size() > 1 && fields[1].find('@') != std::string_view::npos);
  if (is_count_alone && parse_digits(fields[0])) return parse_slots(fields[0], where);
  std::optional<std::uint32_t> slots;
  std::optional<std::uint32_t> max_slots;
  for (std::size_t i = 0; i < fields.size(); i += 2) {
    const std::string key = lowercase(fields[i]);
    const bool is_limit = key == "max_slots" || key == "max-slots";
    if (!is_limit && key != "slots" && key != "cpu" && key != "count") {
      throw InputError(where, fmt::format("unknown key {}", quote(fields[i])),
                       "write 'NAME slots=N', one host a line, and start comments with '#'");
    }
    std::optional<std::uint32_t>& setting = is_limit ? max_slots : slots;
    if (setting) throw InputError(where, "the line has two slot counts", "keep one of them");
    setting = parse_slots(i + 1 < fields.size() ? fields[i + 1] : "", where);
  }
  return slots ? slots : max_slots;
}

/// A heading of one word would pass for a host, here as with the launchers.
void refuse_heading(LineReader& lines) {
  constexpr std::string_view headings = "hosts hostname hostnames hostfile hostlist nodes nodelist machines";
  const auto line = lines.next_uncommented();
  if (!line) return;
  const std::string_view word = line->ends_with(':') ? line->substr(0, line->size() - 1) : *line;
  if (std::ranges::count(words(headings), lowercase(word)) > 0)
    lines.fail(quote(*line) + " looks like a heading, which a launcher would take for a host",
               "put '#' before it or, if it is a host, give its slots");
  lines.put_back();
}

}  // namespace

void require_host_name(std::string_view name, const Where& where) {
  if (name.empty() || name.front() == '-' || name.front() == '.' || parse_digits(name) ||
      lowercase(name).find_first_not_of(name_letters) != std::string::npos) {
    throw InputError(where, fmt::format("{} is not a host name", quote(name)),
                     "use letters, digits, '-', '_' and '.', and give slots as NAME:SLOTS");
  }
}

std::vector<std::string> names_of(const std::vector<Host>& hosts) {
  std::vector<std::string> names;
  names.reserve(hosts.size());
  for (const Host& host : hosts) names.push_back(host.name);
  return names;
}

std::vector<Host> parse_hosts(std::string_view list, const Where& where) {
  HostTally tally;
  tally.add(list, std::nullopt, where);
  return std::move(tally).finish(where);
}

std::vector<Host> read_hostfile(const std::string& path) {
  LineReader lines(path);
  HostTally tally;
  refuse_heading(lines);
  while (const auto line = lines.next_uncommented()) {
    std::string_view names = line->substr(0, line->find_first_of(blanks));
    const std::string_view settings = line->substr(names.size());
    if (names.ends_with(':')) names.remove_suffix(1);
    HostAccess access;
    if (const std::size_t at = names.find('@'); at != std::string_view::npos) {
      access.user = access_word(names.substr(0, at), lines.where());
      names.remove_prefix(at + 1);
    }
    const std::optional<std::uint32_t> slots = parse_settings(settings, access, lines.where());
    tally.add(names, slots, lines.where(), access);
  }
  return std::move(tally).finish({path});
}

std::string_view short_host_name(std::string_view name) {
  const bool is_address = name.find_first_not_of("0123456789.") == std::string_view::npos;
  return is_address ? name : name.substr(0, name.find('.'));
}

std::string host_key(std::string_view name) { return lowercase(short_host_name(name)); }

bool is_this_host(std::string_view name) {
  static const std::string own = host_key(this_host_name());
  const std::string key = host_key(name);
  return key == own || key == "localhost" || key == "127.0.0.1" ||
         key == host_key(environment("SLURMD_NODENAME"));
}

HostIndex::HostIndex(const std::vector<Host>& hosts) : first_name_(hosts.front().name) {
  for (std::uint32_t i = 0; i < hosts.size(); ++i) positions_.emplace(host_key(hosts[i].name), i);
  if (hosts.size() == 1) positions_.emplace("localhost", 0);
}

std::uint32_t HostIndex::find(std::string_view name, const Where& where) const {
  const auto found = positions_.find(host_key(name));
  if (found != positions_.end()) return found->second;
  throw InputError(
      where,
      fmt::format("host {} is not in the machine, whose first host is {}", quote(name), quote(first_name_)),
      fmt::format("name the placement's hosts with {} or {}", Parameter::hosts, Parameter::hostfile));
}

}  // namespace rankfit
