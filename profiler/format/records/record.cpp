#include "profiler/format/records/record.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "profiler/format/profile.hpp"
#include "profiler/format/schema.hpp"

namespace rankfit {
namespace {

std::string shown(JsonValue value) {
  if (value.is_array() || value.is_object()) return value.is_array() ? "array" : "object";
  return quote(value.is_string() ? std::string(value.get_string().value()) : simdjson::minify(value));
}

/// A quotation mark is far too common to search for.
bool names_a_kind(std::string_view text) {
  for (std::size_t at = 0; (at = text.find("kind\"", at + 1)) != std::string_view::npos;) {
    if (text[at - 1] == '"') return true;
  }
  return false;
}

}  // namespace

Record::Record(std::string_view line, const LineReader& lines) : lines_(lines), line_(line) {
  thread_local simdjson::dom::parser parser;
  const auto root = parser.parse_into_document(*document_, line.data(), line.size());
  if (root.error() == simdjson::MEMALLOC) throw std::bad_alloc();
  if (root.error() != simdjson::SUCCESS) {
    if (lines.line_is_unterminated()) fail("the profile is truncated: it ends inside this record");
    fail(fmt::format("this is not a JSON record ({})", simdjson::error_message(root.error())));
  }
  if (root.get(object_) != simdjson::SUCCESS) fail("this record is not a JSON object");
}

void Record::fail(std::string_view cause) const {
  lines_.fail(cause, "copy the profile again, or record it anew");
}

JsonValue Record::field(const char* key) const {
  JsonValue found;
  if (object_[key].get(found) != simdjson::SUCCESS) fail(fmt::format("the record has no '{}'", key));
  return found;
}

bool Record::flag(const char* key) const {
  if (!field(key).is_bool()) fail(fmt::format("'{}' is neither true nor false", key));
  return field(key).get_bool().value();
}

std::string_view Record::text_view(const char* key) const {
  const JsonValue value = field(key);
  if (!value.is_string()) fail(fmt::format("'{}' is not a string", key));
  return value.get_string().value();
}

std::vector<std::string> Record::texts(const char* key) const {
  std::vector<std::string> items;
  for (const JsonValue item : list(key)) {
    if (!item.is_string()) fail(fmt::format("'{}' is not a list of strings", key));
    items.emplace_back(item.get_string().value());
  }
  return items;
}

simdjson::dom::array Record::list(const char* key) const {
  const JsonValue value = field(key);
  if (!value.is_array()) fail(fmt::format("'{}' is not a list", key));
  return value.get_array().value();
}

std::uint64_t Record::number(JsonValue value, std::string_view what, std::uint64_t most) const {
  if (std::uint64_t whole = 0; value.get(whole) == simdjson::SUCCESS && whole <= most) return whole;
  if (!value.is_number()) fail(fmt::format("{} {} is not a number", what, shown(value)));
  if (value.get_double().value() < 0) fail(fmt::format("{} {} is negative", what, shown(value)));
  fail(fmt::format("{} {} is not a whole number from 0 to {}", what, shown(value), most));
}

simdjson::dom::array Record::items_of(JsonValue element, std::size_t size, std::string_view form) const {
  simdjson::dom::array items;
  if (element.get(items) != simdjson::SUCCESS || items.size() != size)
    fail(fmt::format("an entry is not of the form [{}]", form));
  return items;
}

Record Record::part(JsonValue object, std::string_view what) const {
  Record inner = *this;
  if (object.get(inner.object_) != simdjson::SUCCESS) fail(fmt::format("'{}' is not an object", what));
  return inner;
}

bool is_profile_header(std::string_view line) {
  return line.starts_with('{') &&
         line.find(fmt::format("\"{}\"", schema::format_name)) != std::string_view::npos;
}

Record read_header(LineReader& lines) {
  const auto line = lines.next();
  if (!line || !is_profile_header(*line)) {
    lines.fail(line ? "this is not a rankfit profile" : "the file is empty",
               "give a file from 'rankfit profile'");
  }
  Record header(*line, lines);
  if (header.text("format") != schema::format_name) header.fail("this is not a rankfit profile");
  if (const std::uint64_t version = header.number("version");
      version == 0 || version > schema::format_version) {
    lines.fail(fmt::format("profile version {} is not one that this rankfit reads", version),
               "use a newer rankfit");
  }
  if (header.number("ranks", max_ranks) == 0) header.fail("the profile has no ranks");
  return header;
}

std::optional<schema::Kind> leading_kind(std::string_view line) {
  if (!line.starts_with(schema::record_prefix)) return std::nullopt;
  line.remove_prefix(schema::record_prefix.size());
  return value_named(schema::kinds, line.substr(0, line.find('"')));
}

Record read_records(LineReader& lines, const KindSet& unwanted,
                    const std::function<void(std::optional<schema::Kind>, const Record&)>& visit) {
  // A line that may have swallowed another record is parsed, so that the fault shows.
  const auto can_skip = [&](std::string_view line) {
    const std::optional<schema::Kind> kind = leading_kind(line);
    return kind && unwanted.contains(*kind) && line.ends_with('}') &&
           !names_a_kind(line.substr(schema::record_prefix.size() - 1));
  };
  while (const auto line = lines.next()) {
    if (can_skip(*line)) continue;
    Record record(*line, lines);
    if (!record.has("kind") && record.has("format")) record.fail("another profile starts here");
    if (const std::optional<schema::Kind> kind = record.kind(); kind != schema::Kind::end) {
      visit(kind, record);
    } else if (lines.next()) {
      lines.fail("there is more after the profile's end record",
                 "keep one profile in a file, or join them with 'rankfit merge'");
    } else {
      return record;
    }
  }
  lines.fail("the profile is truncated: it has no end record", "copy it again, or record it anew");
}

}  // namespace rankfit
