#include "report/text/junit.hpp"

#include <fmt/ostream.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <ostream>

#include "core/text.hpp"
#include "report/json/json_output.hpp"

namespace rankfit {
namespace {

std::string escaped(const std::string& text) {
  std::string xml;
  // The way through JSON replaces the bytes that are not UTF-8.
  for (const char c : nlohmann::json::parse(json_string(printable(text))).get<std::string>())
    xml += std::string_view("&<>\"").find(c) == std::string_view::npos ? std::string(1, c)
                                                                       : fmt::format("&#{};", int{c});
  return xml;
}

}  // namespace

void write_junit(std::ostream& out, const std::string& suite, std::span<const TestCase> cases) {
  double seconds = 0;
  for (const TestCase& test : cases) seconds += test.seconds;
  fmt::print(out,
             "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
             "<testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" time=\"{:.3f}\">\n",
             escaped(suite), cases.size(),
             std::ranges::count(cases, TestCase::Result::failed, &TestCase::result),
             std::ranges::count(cases, TestCase::Result::broken, &TestCase::result), seconds);
  for (const TestCase& test : cases) {
    const std::string message = escaped(test.message);
    fmt::print(out, "  <testcase classname=\"{}\" name=\"{}\" time=\"{:.3f}\">{}</testcase>\n",
               escaped(suite), escaped(test.name), test.seconds,
               test.result == TestCase::Result::passed
                   ? "<system-out>" + message + "</system-out>"
                   : fmt::format("<{} message=\"{}\"/>",
                                 test.result == TestCase::Result::failed ? "failure" : "error", message));
  }
  out << "</testsuite>\n</testsuites>\n";
}

}  // namespace rankfit
