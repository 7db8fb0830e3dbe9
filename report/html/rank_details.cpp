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
  PageData fields{{"counters", PageData::array()}};
  for (const auto& [name, part] : {std::pair("compute", &TimeSplit::computing),
                                   {"mpi", &TimeSplit::communication},
                                   {"wait", &TimeSplit::waiting},
                                   {"io", &TimeSplit::io},
                                   {"idle", &TimeSplit::idle}}) {
    PageData::array_t times(run.ranks());
    for (std::size_t i = 0; i < run.splits.size(); ++i)
      times[run.profile.loads[i].rank.value] = brief(run.splits[i].*part, digits);
    fields[name] = std::move(times);
  }
  for (const auto& [name, counter] : run.counters)
    fields["counters"].push_back(counter_fields(counter, run.ranks()));
  return fields;
}

}  // namespace rankfit
