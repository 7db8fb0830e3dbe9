#include <fmt/format.h>
#include <fmt/ranges.h>

#include <regex>

#include "core/matrix/matrix_file.hpp"
#include "core/statistics/random.hpp"
#include "tests/support/sandbox.hpp"

namespace rankfit::test {
namespace {

using TableValues = std::vector<std::vector<std::uint64_t>>;

/// How one program saves a table. A label is a pattern for the rank's number; an empty one is left out.
struct TableStyle {
  const char* name;
  const char* separator;
  const char* number;
  const char* gap;
  const char* column_label = "";
  const char* row_label = "";
  const char* corner = nullptr;
  int first_label = 0;
};
std::ostream& operator<<(std::ostream& out, const TableStyle& style) { return out << style.name; }

const std::vector<TableStyle> table_styles{
    {"NumpySavetxt", " ", "{:.18e}", "nan"},
    {"NumpyIntegers", ",", "{:.0f}", "nan"},
    {"PandasWithBoth", ",", "{:.1f}", "", "{}", "{}", ""},
    {"PandasWithNamedIndex", ",", "{:.0f}", "", "{}", "{}", "rank"},
    {"PandasWithHeader", ",", "{:.1f}", "", "{}"},
    {"PandasWithIndex", ",", "{:.1f}", "", "", "{}"},
    {"PandasBare", ",", "{:.1f}", ""},
    {"PandasWithTabs", "\t", "{:.1f}", "", "{}", "{}", ""},
    {"PandasPrinted", "  ", "{:8.0f}", "NaN", "{}", "{}"},
    {"RWriteCsv", ",", "{:.0f}", "NA", "\"V{}\"", "\"{}\"", "\"\"", 1},
    {"RWriteCsv2", ";", "{:.0f}", "NA", "\"V{}\"", "\"{}\"", "\"\"", 1},
    {"RWithoutRowNames", ",", "{:.0f}", "NA", "\"V{}\"", "", nullptr, 1},
    {"RWriteTable", " ", "{:.0f}", "NA", "\"V{}\"", "\"{}\"", nullptr, 1},
    {"RWithNumberedNames", " ", "{:.0f}", "NA", "\"{}\"", "\"{}\"", nullptr, 1},
    {"RPrinted", " ", "{:8.0f}", "NA", "[,{}]", "[{},]", nullptr, 1},
    {"MatlabWritematrix", ",", "{:.0f}", "NaN"},
    {"MatlabAscii", "   ", "{:.7e}", "NaN"},
    {"MatlabWritetable", ",", "{:.0f}", "NaN", "Var{}", "", nullptr, 1},
    {"MatlabWithZeroCorner", ",", "{:.0f}", "NaN", "{}", "{}", "0", 1},
    {"MatlabWithNanCorner", ",", "{:.0f}", "NaN", "{}", "{}", "NaN", 1},
    {"SheetBare", ",", "{:.0f}", ""},
    {"SheetWithSemicolons", ";", "{:.0f}", ""},
    {"SheetWithTabs", "\t", "{:.0f}", ""},
    {"SheetWithNames", ",", "{:.0f}", "", "rank {}", "rank {}", ""},
    {"SheetWithCorner", ";", "{:.0f}", "", "{}", "{}", "from \\ to"},
    {"SheetWithColumnNames", ",", "{:.0f}", "", "rank {}"},
    {"SheetWithRowNames", ",", "{:.0f}", "", "", "rank{}"}};

enum class Blanks { none, diagonal, zeros };

std::string table_text(const TableValues& values, const TableStyle& style, Blanks blanks) {
  std::string text;
  std::vector<std::string> cells;
  const auto end_row = [&] {
    text += fmt::format("{}\n", fmt::join(std::exchange(cells, {}), style.separator));
  };
  if (*style.column_label != '\0') {
    if (style.corner != nullptr) cells.emplace_back(style.corner);
    for (std::size_t rank = 0; rank < values.size(); ++rank)
      cells.push_back(fmt::format(fmt::runtime(style.column_label), rank + style.first_label));
    end_row();
  }
  for (std::size_t from = 0; from < values.size(); ++from) {
    if (*style.row_label != '\0')
      cells.push_back(fmt::format(fmt::runtime(style.row_label), from + style.first_label));
    for (std::size_t to = 0; to < values.size(); ++to) {
      const bool is_blank =
          values[from][to] == 0 && (blanks == Blanks::zeros || (blanks == Blanks::diagonal && from == to));
      cells.push_back(is_blank
                          ? style.gap
                          : fmt::format(fmt::runtime(style.number), static_cast<double>(values[from][to])));
    }
    end_row();
  }
  return text;
}

/// Dense or sparse, symmetric or not, and sometimes with ranks that send to themselves.
TableValues random_values(Random& random, std::uint32_t ranks) {
  TableValues values(ranks, std::vector<std::uint64_t>(ranks, 0));
  const std::uint32_t one_in = 1 + random.below(ranks);
  const bool is_symmetric = random.below(2) == 0;
  const bool has_diagonal = random.below(4) == 0;
  for (std::uint32_t from = 0; from < ranks; ++from) {
    for (std::uint32_t to = 0; to < ranks; ++to) {
      if (random.below(one_in) == 0 && (from != to || has_diagonal))
        values[from][to] = 100 + random.below(9'000'000);
      if (is_symmetric && to < from) values[from][to] = values[to][from];
    }
  }
  const std::uint32_t sender = random.below(ranks);
  values[sender][(sender + 1) % ranks] = 4096;
  return values;
}

/// The values, or else the refusal.
std::pair<TableValues, std::string> read_table(const std::string& text, std::optional<InputFormat> format) {
  TableValues values;
  std::string complaint = refusal([&] {
    LineReader lines("m", text);
    const Traffic traffic = read_matrix_file(lines, {format, {}, {}}).traffic;
    values.assign(std::min(traffic.ranks, 50U), std::vector<std::uint64_t>(50, 0));
    for (const Flow& flow : traffic.flows)
      values[flow.from.value % 50][flow.to.value % 50] = flow.volume.bytes;
    for (auto& row : values) row.resize(values.size());
  });
  return {values, complaint};
}

class SavedTables : public testing::TestWithParam<TableStyle> {};
INSTANTIATE_TEST_SUITE_P(, SavedTables, testing::ValuesIn(table_styles),
                         [](const auto& test) { return test.param.name; });

TEST_P(SavedTables, AreReadExactlyOrRefusedWithTheFlagThatReadsThem) {
  const std::regex flag("--input-format (\\w+)");
  Random random(20);
  for (std::uint32_t round = 0; round < 339; ++round) {
    const std::uint32_t ranks = round < 39 ? 2 + round : 2 + round % 5;
    const TableValues values = random_values(random, ranks);
    for (const Blanks blanks : {Blanks::none, Blanks::diagonal, Blanks::zeros}) {
      const std::string text = table_text(values, GetParam(), blanks);
      const auto [found, complaint] = read_table(text, std::nullopt);
      if (complaint.empty()) {
        ASSERT_EQ(found, values) << text;
        continue;
      }
      ASSERT_TRUE(ranks <= 4 || GetParam().name == std::string("MatlabWithZeroCorner")) << text << complaint;
      std::smatch match;
      ASSERT_TRUE(std::regex_search(complaint, match, flag)) << text << complaint;
      ASSERT_EQ(read_table(text, InputFormat{match.str(1)}), std::pair(values, std::string()))
          << text << complaint;
    }
  }
}

TEST(Tables, EmptyRowsThatMayBeMarginsAreRefused) {
  const std::string rows = ",,,,\n500,,,,\n,600,,,\n,,700,,\n,,,800,\n";
  const TableValues chain{
      {0, 0, 0, 0, 0}, {500, 0, 0, 0, 0}, {0, 600, 0, 0, 0}, {0, 0, 700, 0, 0}, {0, 0, 0, 800, 0}};
  EXPECT_EQ(read_table(rows, std::nullopt).first, chain);
  EXPECT_THAT(read_table(rows + ",,,,\n", std::nullopt).second, HasSubstr("may be margins"));
  EXPECT_EQ(read_table(rows + ",,,,\n", InputFormat{"unlabelled"}).first, chain);
  EXPECT_THAT(read_table("Traffic,,,,\n" + rows, std::nullopt).second, HasSubstr("may be margins"));
}

TEST(Tables, TheNumbersOfUnnamedColumnsAreNoEdge) {
  EXPECT_EQ(read_table("0,1,2\n0,2,1500\n2,0,900\n", InputFormat{"edges"}).first,
            (TableValues{{0, 0, 1500}, {0, 0, 0}, {900, 0, 0}}));
  EXPECT_EQ(read_table("0,1,2\n1,0,3\n", std::nullopt).first, (TableValues{{0, 2}, {3, 0}}));
}

TEST(Tables, WhatCannotBeReadIsNamed) {
  EXPECT_THAT(read_table(std::string("PK\3\4\x14\0\0", 7), std::nullopt).second, HasSubstr("save it as CSV"));
  EXPECT_THAT(read_table("  1.0e+03 *\n\n 0 1.5\n 2.5 0\n", std::nullopt).second, HasSubstr("common factor"));
}

}  // namespace
}  // namespace rankfit::test
