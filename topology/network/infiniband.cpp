#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/text.hpp"
#include "topology/network/network_file.hpp"

namespace rankfit {
namespace {

/// A switch or an adapter.
struct Record {
  bool is_switch;
  std::string description;
  std::vector<std::pair<std::string, std::size_t>> peers;  // their ids, with the lines that name them
  std::size_t line;
};

std::string_view first_quoted(std::string_view text) {
  const std::size_t open = text.find('"');
  const std::size_t close = open == std::string_view::npos ? open : text.find('"', open + 1);
  return close == std::string_view::npos ? "" : text.substr(open + 1, close - open - 1);
}

/// For "CA 2 1 GUID 4x EDR - SW 1 1 GUID ( 'n1 HCA-1' - 'leaf0' )", as the option -p prints each port.
void add_port(std::string_view line, const LineReader& lines, std::map<std::string, Record>& records) {
  const std::vector<std::string_view> pieces = split(line, '\'');
  const std::vector<std::string_view> fields = words(pieces.front());
  const auto dash = std::ranges::find(fields, "-");
  if (dash == fields.end() && fields.size() > 3) return;  // no cable is in it
  if (fields.end() - dash < 5 || dash - fields.begin() < 4 || pieces.size() != 5)
    lines.fail(quote(line) + " is not a line of ibnetdiscover's", "give its output unchanged and whole");
  Record& record =
      records
          .try_emplace(std::string(fields[3]),
                       Record{lowercase(fields[0]) == "sw", std::string(pieces[1]), {}, lines.line_number()})
          .first->second;
  record.peers.emplace_back(dash[4], lines.line_number());
}

/// By their ids. Names stand in the part that looks like a comment.
std::map<std::string, Record> read_records(LineReader& lines) {
  std::map<std::string, Record> records;
  Record* current = nullptr;
  while (const auto line = lines.next()) {
    if (line->starts_with('#')) continue;
    const std::string kind = lowercase(line->substr(0, line->find_first_of(" \t=")));
    const std::string id(first_quoted(*line));
    const bool is_header = kind == "switch" || kind == "ca" || kind == "hca" || kind == "rt";
    if (is_infiniband_port(*line)) {
      add_port(*line, lines, records);
    } else if (line->starts_with('[') && current != nullptr && !id.empty()) {
      current->peers.emplace_back(id, lines.line_number());
    } else if (is_header && !id.empty()) {
      const std::string_view description = first_quoted(line->substr(line->find('"') + id.size() + 2));
      const auto [entry, is_new] =
          records.try_emplace(id, Record{kind == "switch",
                                         description.empty() ? id : std::string(description),
                                         {},
                                         lines.line_number()});
      if (!is_new)
        lines.fail(fmt::format("{} already has a record on line {}", quote(id), entry->second.line),
                   "give the output of one run of ibnetdiscover");
      current = &entry->second;
    } else if (!kind.ends_with("id") && !kind.ends_with("chassis") && !kind.starts_with("hostname")) {
      lines.fail(quote(*line) + " is not a line of ibnetdiscover's", "give its output unchanged and whole");
    }
  }
  return records;
}

/// By convention an adapter is described as "HOST DEVICE". Vendors' and installers' defaults name no host.
std::string_view host_in(std::string_view description) {
  const auto fields = words(description);
  if (fields.empty() || fields.size() > 2) return "";
  const std::string name = lowercase(fields[0].substr(0, fields[0].find('.')));
  const bool is_default = name == "localhost" || name == "ubuntu" || name == "debian" || name == "(none)" ||
                          (fields.size() == 2 && fields[1].starts_with("ConnectX")) ||
                          name.find_first_of("[],") != std::string::npos;
  return is_default ? "" : fields[0];
}

/// Managed switches describe themselves as "MF0;NAME:MODEL/U1".
std::string switch_name_in(const std::string& description) {
  const std::size_t begin = description.find(';');
  const std::size_t end = description.find(':');
  return begin != std::string::npos && end != std::string::npos && begin + 1 < end
             ? description.substr(begin + 1, end - begin - 1)
             : description;
}

}  // namespace

bool is_infiniband_port(std::string_view line) {
  const std::vector<std::string_view> fields = words(line);
  return fields.size() > 3 && is_among(lowercase(fields[0]), "ca sw rt") && parse_digits(fields[1]) &&
         lowercase(fields[3]).starts_with("0x");
}

Network read_infiniband(LineReader& lines) {
  const std::map<std::string, Record> records = read_records(lines);
  std::map<std::string, int> uses;  // of each name of a switch, and each description of an adapter
  for (const auto& entry : records)
    ++uses[entry.second.is_switch ? switch_name_in(entry.second.description) : entry.second.description];
  const auto name_of = [&](const std::string& id, const Record& record) {
    const std::string name = switch_name_in(record.description);
    return uses[name] == 1 ? name : id;
  };

  SwitchList list;
  for (const auto& [id, record] : records) {
    std::vector<std::string> hosts;
    std::vector<std::string> links;
    for (const auto& [peer_id, line] : record.peers) {
      const auto peer = records.find(peer_id);
      if (peer == records.end())
        throw InputError({lines.path(), line}, quote(peer_id) + " has no record",
                         "copy the file again: it was cut short or edited");
      if (peer->second.peers.empty())
        throw InputError({lines.path(), peer->second.line}, quote(peer_id) + " has no ports",
                         "copy the file again: it was cut short or edited");
      // Two adapters with one host and device name are in two machines of one name, and neither can be told
      // apart.
      if (peer->second.is_switch) {
        links.push_back(name_of(peer_id, peer->second));
      } else if (const std::string_view host = host_in(peer->second.description);
                 !host.empty() && (host == peer->second.description || uses[peer->second.description] == 1)) {
        hosts.emplace_back(host);
      }
    }
    if (record.is_switch)
      list.add(name_of(id, record), std::move(hosts), std::move(links), {lines.path(), record.line});
  }
  if (list.empty())
    throw InputError({lines.path()}, "the file has no switch", "give the whole output of ibnetdiscover");
  return std::move(list).finish(lines.path(), true);
}

}  // namespace rankfit
