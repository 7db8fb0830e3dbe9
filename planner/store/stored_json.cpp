#include "planner/store/stored_json.hpp"

#include <algorithm>
#include <fstream>

#include "core/io/output_file.hpp"
#include "core/text.hpp"

namespace rankfit {
namespace {

constexpr int store_version = 1;
constexpr int deepest_stored = 16;

std::string format_of(std::string_view kind) { return "rankfit-" + std::string(kind); }

bool is_deeper_than(const nlohmann::json& value, int depth) {
  return value.is_structured() &&
         (depth == 0 || std::any_of(value.begin(), value.end(), [&](const nlohmann::json& part) {
            return is_deeper_than(part, depth - 1);
          }));
}

void zero_fractions(nlohmann::json& value) {
  if (value.is_number_float()) value = 0.0;
  if (!value.is_structured()) return;
  for (nlohmann::json& part : value) zero_fractions(part);
}

/// Paths and arguments need not be UTF-8, and must come back as they were.
void recode_texts(nlohmann::json& value, std::string (*recode)(std::string_view)) {
  if (value.is_string()) value = recode(value.get_ref<const std::string&>());
  if (!value.is_structured()) return;
  for (nlohmann::json& part : value) recode_texts(part, recode);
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
  if (!file.is_object() || is_deeper_than(file, deepest_stored) || file["format"] != format_of(kind) ||
      file["version"] != store_version)
    return nullptr;
  recode_texts(file, percent_decoded);
  return std::move(file[std::string(kind)]);
}

nlohmann::json with_zeroed_fractions(nlohmann::json content) {
  zero_fractions(content);
  return content;
}

bool has_whole_numbers_of(const nlohmann::json& model, const nlohmann::json& content) {
  if (model.is_number_integer()) return content.is_number_integer();
  if (model.is_array())
    return std::equal(model.begin(), model.end(), content.begin(), content.end(), has_whole_numbers_of);
  if (!model.is_object()) return true;
  for (auto member = model.begin(); member != model.end(); ++member) {
    const auto stored = content.find(member.key());
    if (stored != content.end() && !has_whole_numbers_of(*member, *stored)) return false;
  }
  return true;
}

}  // namespace rankfit
