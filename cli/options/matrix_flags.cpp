#include "cli/options/matrix_flags.hpp"

#include "core/matrix/matrix_file.hpp"
#include "core/text.hpp"

namespace rankfit {

std::vector<Argument> MatrixFlags::arguments() {
  return {choice("--input-format", input_formats(), ", where the input does not show it", &format_),
          {"--first-rank", "N", "Of an edge list: 0 or 1, where no row has rank 0", &first_rank_},
          {"--ranks", "N", "Of an edge list, where the last ranks are in no row", &ranks_}};
}

MatrixOptions MatrixFlags::parse() const {
  MatrixOptions options;
  if (format_) options.format = find_by_name(input_formats(), *format_, "format", {"--input-format"});
  if (first_rank_) options.first_rank = parse_number(*first_rank_, 0, 1, "first rank", {"--first-rank"});
  if (ranks_) options.ranks = parse_number(*ranks_, 1, max_ranks, "number of ranks", {"--ranks"});
  return options;
}

}  // namespace rankfit
