#include "planner/identity/differences.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <span>

#include "core/digest.hpp"
#include "core/text.hpp"

namespace rankfit {
namespace {

using Lines = std::span<const std::uint32_t>;
using AspectKind = Aspect::Kind;

/// Beyond these, it is another file, and not the same one with a few edits.
constexpr std::size_t most_changed_lines = 64;
constexpr std::size_t few_changed_lines = 8;
constexpr double like_sizes = 1.2;

std::uint64_t fingerprint_of(Lines lines) {
  Fingerprint print;
  for (const std::uint32_t line : lines) print.add({line});
  return print.value();
}

/// The fewest lines to drop from the two starts so that they agree again, or both end.
std::optional<std::pair<std::size_t, std::size_t>> next_agreement(Lines old, Lines now) {
  for (std::size_t sum = 1; sum <= 2 * most_changed_lines; ++sum) {
    for (std::size_t a = sum > now.size() ? sum - now.size() : 0; a <= std::min(sum, old.size()); ++a) {
      const std::size_t b = sum - a;
      if (a == old.size() || b == now.size() ? a == old.size() && b == now.size() : old[a] == now[b])
        return std::pair(a, b);
    }
  }
  return std::nullopt;
}

/// Nothing if too much has changed.
std::optional<std::vector<Difference>> changed_lines(const InputPlace& place, Lines old, Lines now) {
  const std::size_t total = old.size();
  const std::size_t most = std::clamp(total / 2, few_changed_lines, most_changed_lines);
  std::vector<Difference> found;
  const auto add = [&](std::size_t gone, std::size_t come) {
    found.push_back({{AspectKind::lines, place, static_cast<std::uint32_t>(total - old.size()),
                      static_cast<std::uint32_t>(gone)},
                     fingerprint_of(now.first(come))});
    old = old.subspan(gone);
    now = now.subspan(come);
  };
  for (std::size_t changed = 0; changed <= most;) {
    const auto same = std::ranges::mismatch(old, now);
    old = {same.in1, old.end()};
    now = {same.in2, now.end()};
    if (old.empty() && now.empty()) return found;
    const auto agreement = next_agreement(old, now);
    if (!agreement) break;
    const auto [gone, come] = *agreement;
    changed += std::max(gone, come);
    if (gone != come) add(gone, come);
    for (std::size_t line = 0; gone == come && line < gone; ++line) add(1, 1);
  }
  return std::nullopt;
}

void compare_file(const InputPlace& place, const FileState& old, const FileState& now,
                  std::vector<Difference>& found) {
  if (old.kind == now.kind && old.size == now.size && old.checksum == now.checksum &&
      old.kind != FileState::Kind::unknown) {
    if (old.modified_ns != now.modified_ns)
      found.push_back({{AspectKind::time, place}, static_cast<std::uint64_t>(now.modified_ns)});
    return;
  }
  if (!old.lines.empty() && !now.lines.empty()) {
    if (const auto lines = changed_lines(place, old.lines, now.lines))
      return void(found.insert(found.end(), lines->begin(), lines->end()));
  }
  const bool is_data = old.role == FileState::Role::data;
  const bool is_absent = now.kind == FileState::Kind::absent;
  found.push_back({{!is_data    ? AspectKind::program
                    : is_absent ? AspectKind::absence
                                : AspectKind::contents,
                    place},
                   now.size << 32 ^ now.checksum});
  // A restart file keeps its size, unless it is that of another system.
  const auto [less, more] = std::minmax(old.size, now.size);
  if (is_data && !is_absent && static_cast<double>(more) > like_sizes * static_cast<double>(less))
    found.push_back({{AspectKind::size, place}, now.size});
}

void compare_words(const Identity& recorded, const Identity& other, std::vector<Difference>& found) {
  for (std::uint32_t i = 0; i < recorded.words.size(); ++i) {
    const InputPlace place{InputPlace::Anchor::word, i};
    // An input is known by its contents, under any name.
    const auto telling = [&](std::string_view word) {
      return recorded.inputs.contains(place) ? word.substr(0, word.size() - value_in(word).size()) : word;
    };
    if (telling(recorded.words[i]) != telling(other.words[i]))
      found.push_back(
          {{i == 0 ? AspectKind::program : AspectKind::argument, place}, checksum_of(other.words[i])});
  }
}

void compare_variables(const Identity& recorded, const Identity& other, std::vector<Difference>& found) {
  std::map<std::string, std::uint16_t> all = recorded.variables;
  all.insert(other.variables.begin(), other.variables.end());
  const auto value_of = [](const Identity& job, const std::string& name) {
    return job.variables.contains(name) ? job.variables.at(name) : UINT32_MAX;
  };
  for (const auto& variable : all) {
    const std::string& name = variable.first;
    if (value_of(recorded, name) != value_of(other, name))
      found.push_back({{AspectKind::variable, {.path = name}}, value_of(other, name)});
  }
}

std::string name_of_input(const InputPlace& place, const Identity& job) {
  if (place.anchor == InputPlace::Anchor::standard_input) return "the standard input";
  if (place.anchor == InputPlace::Anchor::folder) return quote(place.path);
  const std::string word(value_in(job.words.at(place.word)));
  if (place.anchor == InputPlace::Anchor::around_word) return quote(place.path_with(word));
  return quote(place.anchor == InputPlace::Anchor::word
                   ? word + place.path
                   : std::filesystem::path(word).replace_filename(place.path).string());
}

}  // namespace

std::vector<Difference> differences(const Identity& recorded, const Identity& other) {
  std::vector<Difference> found;
  if (recorded.ranks != other.ranks) found.push_back({{AspectKind::ranks}, other.ranks});
  if (recorded.libraries != other.libraries) found.push_back({{AspectKind::libraries}, other.libraries});
  compare_variables(recorded, other, found);
  const bool words_line_up = recorded.words.size() == other.words.size();
  if (words_line_up) {
    compare_words(recorded, other, found);
  } else {
    found.push_back({{AspectKind::word_count}, other.words.size()});
  }
  for (const auto& [place, state] : recorded.inputs) {
    if (!words_line_up && place.word > 0) continue;
    if (const auto now = other.inputs.find(place); now != other.inputs.end()) {
      compare_file(place, state, now->second, found);
    } else {
      // Each job that does without the file has its own reason, such as a folder named after its id.
      Fingerprint print;
      for (const auto& input : other.inputs) print.add_text(input.first.path);
      found.push_back({{AspectKind::absence, place}, print.value()});
    }
  }
  std::ranges::stable_sort(found, {}, [](const Difference& one) { return one.aspect.kind; });
  return found;
}

std::string describe(const Aspect& aspect, const Identity& recorded, const Identity& other) {
  const std::uint32_t word = aspect.place.word;
  switch (aspect.kind) {
    case AspectKind::ranks:
      return recorded.ranks == 0 || other.ranks == 0
                 ? "its number of ranks may differ"
                 : fmt::format("it has {}, not {}", counted(other.ranks, "rank"), recorded.ranks);
    case AspectKind::libraries:
      return "the program's libraries have changed";
    case AspectKind::word_count:
      return fmt::format("it has {}, not {}", counted(other.words.size() - 1, "argument"),
                         recorded.words.size() - 1);
    case AspectKind::argument:
      return fmt::format("the argument after {} is {}, not {}", quote(other.words[word - 1]),
                         quote(other.words[word]), quote(recorded.words[word]));
    case AspectKind::variable:
      return fmt::format("the variable {} has changed", aspect.place.path);
    case AspectKind::program:
      return fmt::format("the program {} is not the recorded one", name_of_input(aspect.place, other));
    case AspectKind::lines:
      return fmt::format("{} has changed at line {}", name_of_input(aspect.place, other), aspect.first + 1);
    default:
      return name_of_input(aspect.place, other) + " has changed";
  }
}

}  // namespace rankfit
