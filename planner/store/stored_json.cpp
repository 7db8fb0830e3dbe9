#include "planner/store/stored_json.hpp"

#include <fstream>

#include "core/io/output_file.hpp"
#include "core/text.hpp"

namespace rankfit {
namespace {

constexpr int store_version = 1;
constexpr int deepest_stored = 16;

std::string format_of(std::string_view kind) { return "rankfit-" + std::string(kind); }

/// Paths and arguments need not be UTF-8, and must come back as they were.
void recode_texts(nlohmann::json& value, std::string (*recode)(std::string_view), int depth = 0) {
  if (value.is_string()) value = recode(value.get_ref<const std::string&>());
  if (!value.is_structured() || depth == deepest_stored) return;
  for (nlohmann::json& part : value) recode_texts(part, recode, depth + 1);
}

}  // namespace

void write_stored(const std::filesystem::path& path, std::string_view kind, nlohmann::json content) {
  recode_texts(content, percent_encoded);
  const nlohmann::json file{
      {"format", format_of(kind)}, {"version", store_version}, {kind, std::move(content)}};
  write_output(
      path, [&](std::ostream& out) { out << file << '\n'; }, Readers::owner);
}

nlohmann::json read_stored(const std::filesystem::path& path, std::string_view kind) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return nullptr;
  nlohmann::json file = nlohmann::json::parse(std::ifstream(path), nullptr, false);
  if (!file.is_object() || file["format"] != format_of(kind) || file["version"] != store_version)
    return nullptr;
  recode_texts(file, percent_decoded);
  return std::move(file[std::string(kind)]);
}

}  // namespace rankfit
