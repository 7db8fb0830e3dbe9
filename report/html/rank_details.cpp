#include <algorithm>

#include "report/html/details.hpp"

namespace rankfit {
namespace {

/// For runs of so many ranks, the mean and the most; null where none has a value.
PageData counter_fields(const Counter& counter, std::uint32_t ranks) {
  constexpr std::uint32_t most_bars = 1024;
  const std::uint32_t width = (ranks + most_bars - 1) / most_bars;
  struct Bar {
    double sum = 0;
    double count = 0;
    double most = 0;
  };
  std::vector<Bar> bars((ranks + width - 1) / width);
  for (const auto& [rank, value] : counter.by_rank) {
    Bar& bar = bars[rank / width];
    bar = {bar.sum + value, bar.count + 1, std::max(bar.most, value)};
  }
  PageData fields{{"width", width}};
  for (const Bar& bar : bars) {
    fields["mean"].push_back(bar.count > 0 ? brief(bar.sum / bar.count) : PageData());
    fields["most"].push_back(brief(bar.most));
  }
  return fields;
}

}  // namespace

PageData rank_details(const RunData& run) {
  if (run.profile.loads.empty()) return nullptr;
  const int digits = run.ranks() > 10'000 ? 3 : 4;
  PageData::array_t compute(run.ranks());
  PageData::array_t mpi(run.ranks());
  PageData::array_t wait(run.ranks());
  for (const RankLoad& load : run.profile.loads) {
    const TimeSplit split = run.split_of(load);
    compute[load.rank.value] = brief(split.compute, digits);
    mpi[load.rank.value] = brief(split.mpi, digits);
    wait[load.rank.value] = brief(split.wait, digits);
  }
  PageData fields{{"compute", compute}, {"mpi", mpi}, {"wait", wait}, {"counters", PageData::array()}};
  for (const auto& [name, counter] : run.counters)
    fields["counters"].push_back(counter_fields(counter, run.ranks()));
  return fields;
}

}  // namespace rankfit
