#pragma once

#include <functional>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "cli/options/argument.hpp"

namespace rankfit {

/// Whether the name ends in .html or .htm.
bool names_a_page(const std::string& file);

/// The flags that send a result to the screen, to a script or to a page.
class ResultOutput {
 public:
  std::vector<Argument> arguments();

  /// Refuses now what could not be written later.
  void check(const std::vector<std::optional<std::string>>& inputs) const;

  bool wants_json() const { return json_ || has_ending(".json"); }
  bool wants_page() const;
  bool goes_to_screen() const { return file_.empty(); }

  using Writer = std::function<void(std::ostream&)>;
  void write(const Writer& text, const Writer& json, const Writer& page) const;

 private:
  bool has_ending(std::string_view ending) const;

  std::string file_;
  bool json_ = false;
};

}  // namespace rankfit
