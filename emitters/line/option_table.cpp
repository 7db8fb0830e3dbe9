#include "emitters/line/option_table.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace rankfit {
namespace {

std::size_t words_after(const OptionRule& rule, std::span<const std::string> line) {
  const bool has_setting = line.size() > 1 && line[1].find('=') != std::string::npos;
  if (rule.takes == Takes::setting) return has_setting ? 1 : 2;
  return rule.takes == Takes::name_and_value ? 2 : rule.takes == Takes::value ? 1 : 0;
}

}  // namespace

std::string Option::value() const {
  if (words.size() > 1) return words.back();
  const std::size_t end = words.front().find(name) + name.size();
  return words.front().substr(words.front()[end] == '=' ? end + 1 : end);
}

OptionRole Option::role() const { return rule == nullptr ? OptionRole::other : rule->role; }

const OptionRule* OptionTable::find(std::string_view name) const {
  const auto matches = [&](std::string_view known) {
    return known.ends_with('*') ? name.starts_with(known.substr(0, known.size() - 1)) : name == known;
  };
  const auto rule = std::ranges::find_if(
      rules, [&](const OptionRule& one) { return std::ranges::any_of(words(one.names), matches); });
  return rule == rules.end() ? nullptr : &*rule;
}

Option OptionTable::parse(std::span<const std::string> words) const {
  const std::string_view word = words.front();
  const auto with_values = [&](std::string_view name, std::size_t values) {
    const std::span<const std::string> own = words.first(std::min(1 + values, words.size()));
    return implied(name, {own.begin(), own.end()});
  };
  if (syntax == Syntax::getopt && !word.starts_with("--")) {
    // Switches may be joined, up to the first letter that takes a value.
    for (std::size_t at = 1; at < word.size(); ++at) {
      const OptionRule* rule = find(word.substr(at, 1));
      if (rule != nullptr && rule->takes != Takes::nothing)
        return with_values(word.substr(at, 1), at + 1 == word.size() ? 1 : 0);
    }
    return with_values(word.substr(1, 1), 0);
  }
  const std::string_view body = word.substr(std::min(word.find_first_not_of('-'), word.size()));
  const std::string_view name = body.substr(0, body.find('='));
  if (name.size() < body.size()) return with_values(name, 0);
  const OptionRule* rule = find(name);
  return with_values(name, rule != nullptr ? words_after(*rule, words) : syntax == Syntax::getopt ? 1 : 0);
}

}  // namespace rankfit
