#include "core/io/json_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "core/parameter.hpp"
#include "core/text.hpp"

namespace rankfit {

/// Follows the parser through the text, since parsed values carry no positions.
class JsonFile::Locator : public nlohmann::json::json_sax_t {
 public:
  Locator(JsonFile& file, const std::string& text) : file_(file), text_(text), stream_(text) {}

  void run() {
    nlohmann::json::sax_parse(stream_, this, nlohmann::json::input_format_t::json, /*strict=*/true,
                              /*ignore_comments=*/true);
  }

  bool null() override { return value(); }
  bool boolean(bool /*unused*/) override { return value(); }
  bool number_integer(number_integer_t /*unused*/) override { return value(); }
  bool number_unsigned(number_unsigned_t /*unused*/) override { return value(); }
  bool number_float(number_float_t /*unused*/, const string_t& /*unused*/) override { return value(); }
  bool string(string_t& /*unused*/) override { return value(); }
  bool binary(binary_t& /*unused*/) override { return value(); }
  bool start_object(std::size_t /*unused*/) override { return open(); }
  bool start_array(std::size_t /*unused*/) override {
    open();
    if (arrays_++ == 0) array_depth_ = keys_.size();
    return true;
  }
  bool end_object() override { return close(); }
  bool end_array() override {
    --arrays_;
    return close();
  }

  bool key(string_t& name) override {
    if (!keys_.back().insert(lowercase(name)).second) {
      throw InputError(here(), fmt::format("key {} is given twice", quote(name)), "keep one of them");
    }
    if (arrays_ > 0) return true;
    paths_.resize(keys_.size() - 1);
    paths_.push_back(paths_.empty() ? name : paths_.back() + "/" + name);
    (current_ = &file_.lines_[paths_.back()])->push_back(here().line);
    return true;
  }

  bool parse_error(std::size_t /*unused*/, const std::string& /*unused*/,
                   const nlohmann::json::exception& error) override {
    throw InputError(here(), fmt::format("this is not valid JSON ({})", json_fault(error)),
                     "correct it, or copy the file again if it was cut short");
  }

 private:
  Where here() {
    // The last character read may be the line end after a number.
    const auto read = static_cast<std::size_t>(stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
    for (; counted_ + 1 < read; ++counted_) line_ += text_[counted_] == '\n' ? 1 : 0;
    return {file_.path_, line_};
  }
  bool value() {
    if (arrays_ == 1 && keys_.size() == array_depth_ && current_ != nullptr) current_->push_back(here().line);
    return true;
  }
  bool open() {
    if (keys_.size() == max_json_depth) {
      throw InputError(here(), fmt::format("the JSON is nested more than {} deep", max_json_depth),
                       "check that this is the right file");
    }
    value();
    keys_.emplace_back();
    return true;
  }
  bool close() {
    keys_.pop_back();
    return true;
  }

  JsonFile& file_;
  const std::string& text_;
  std::istringstream stream_;
  std::vector<std::set<std::string>> keys_;  // of each open object or array
  std::vector<std::string> paths_;           // of the latest key in each open object
  std::size_t arrays_ = 0;                   // that are open
  std::size_t array_depth_ = 0;              // of the outermost
  std::vector<std::size_t>* current_ = nullptr;
  std::size_t counted_ = 0;
  std::size_t line_ = 1;
};

JsonFile::JsonFile(LineReader& lines, std::size_t most_bytes) : path_(lines.path()) {
  const std::string text = lines.rest(most_bytes);
  if (text.empty()) throw InputError({path_}, "the file is empty", "give a JSON object");
  Locator(*this, text).run();
  root_ = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  if (!root_.is_object())
    throw InputError({path_, 1}, "this is not a JSON object", "start the file with '{'");
}

Where JsonFile::where(const std::string& key) const {
  const auto found = lines_.find(key);
  return {path_, found == lines_.end() ? 1 : found->second.front()};
}

Where JsonFile::where(const std::string& key, std::size_t element) const {
  return {path_, lines_.at(key).at(element + 1)};
}

std::string json_fault(const nlohmann::json::exception& error) {
  std::string_view text = error.what();
  for (const std::string_view lead : {"] ", " - "}) {
    if (const std::size_t at = text.find(lead); at != std::string_view::npos)
      text.remove_prefix(at + lead.size());
  }
  return printable(text.substr(0, text.find("; last read")));
}

}  // namespace rankfit
