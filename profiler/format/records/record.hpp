#pragma once

#include <simdjson.h>

#include <array>
#include <bitset>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/io/line_reader.hpp"
#include "core/traffic.hpp"
#include "profiler/format/schema.hpp"

namespace rankfit {

/// Valid as long as its record. A large job's profile takes three times as long to read into nlohmann::json.
using JsonValue = simdjson::dom::element;

/// One line of a profile. Whatever is missing or out of range is an error that names the line.
class Record {
 public:
  Record(std::string_view line, const LineReader& lines);

  /// Valid until the next line is read.
  std::string_view line() const { return line_; }
  simdjson::dom::object json() const { return object_; }

  /// Nothing for a kind that only another version knows.
  std::optional<schema::Kind> kind() const { return value_named(schema::kinds, text_view("kind")); }

  bool has(const char* key) const { return object_[key].error() == simdjson::SUCCESS; }
  bool flag(const char* key) const;
  std::string text(const char* key) const { return std::string(text_view(key)); }
  std::string_view text_view(const char* key) const;
  std::vector<std::string> texts(const char* key) const;
  simdjson::dom::array list(const char* key) const;
  std::uint64_t number(const char* key, std::uint64_t most = max_volume) const {
    return number(field(key), key, most);
  }
  std::uint64_t number(JsonValue value, std::string_view what, std::uint64_t most = max_volume) const;

  /// An element of a list that must have this many items.
  template <std::size_t size>
  std::array<JsonValue, size> tuple(JsonValue element, std::string_view form) const {
    std::array<JsonValue, size> items;
    auto next = items.begin();
    for (const JsonValue item : items_of(element, size, form)) *next++ = item;
    return items;
  }

  /// An object within the record.
  Record part(const char* key) const { return part(field(key), key); }
  Record part(JsonValue object, std::string_view what) const;

  JsonValue field(const char* key) const;

  Where where() const { return lines_.where(); }
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  simdjson::dom::array items_of(JsonValue element, std::size_t size, std::string_view form) const;

  const LineReader& lines_;
  std::string_view line_;
  std::shared_ptr<simdjson::dom::document> document_ = std::make_shared<simdjson::dom::document>();
  simdjson::dom::object object_;
};

class KindSet {
 public:
  KindSet(std::initializer_list<schema::Kind> kinds = {}) {
    for (const schema::Kind kind : kinds) add(kind);
  }

  void add(schema::Kind kind) { bits_.set(static_cast<std::size_t>(kind)); }
  bool contains(schema::Kind kind) const { return bits_[static_cast<std::size_t>(kind)]; }

 private:
  std::bitset<schema::kinds.size()> bits_;
};

/// The kind of a record that names it first, as the ranks do, without parsing the line.
std::optional<schema::Kind> leading_kind(std::string_view line);

/// Checks the format, the version and the number of ranks.
Record read_header(LineReader& lines);

/// Visits the records after the header, and returns the end record. Those of the `unwanted` kinds may be
/// passed over without being parsed; the visitor may add to them.
Record read_records(LineReader& lines, const KindSet& unwanted,
                    const std::function<void(std::optional<schema::Kind>, const Record&)>& visit);

}  // namespace rankfit
