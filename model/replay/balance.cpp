#include "model/replay/balance.hpp"

#include <algorithm>
#include <numeric>

namespace rankfit {
namespace {

/// The ranks' computing in each step of a stretch. The first and the last step are cut, unless it is a whole
/// run.
class ProgramSteps {
 public:
  explicit ProgramSteps(const Stretch& stretch) : stretch_(stretch) {
    for_each([&](std::uint32_t rank, std::size_t step, std::size_t index) {
      if (step >= computing_.size()) computing_.resize(step + 1), is_cut_.resize(step + 1, false);
      computing_[step].resize(stretch.ranks(), 0);
      computing_[step][rank] += stretch.steps[index].computing;
      if (!stretch.steps[index].counts && stretch.steps[index].computing > 0) is_cut_[step] = true;
    });
    if (!stretch.is_whole_run && !is_cut_.empty()) is_cut_.front() = is_cut_.back() = true;
  }

  /// Calls visit(rank, step, index), with an index among the stretch's steps.
  template <class Visit>
  void for_each(Visit visit) const {
    for (std::uint32_t rank = 0; rank < stretch_.ranks(); ++rank) {
      std::size_t step = 0;
      for (std::size_t i = stretch_.first_step[rank]; i < stretch_.first_step[rank + 1]; ++i) {
        visit(rank, step, i);
        if (stretch_.steps[i].kind != Stretch::Step::Kind::enter) continue;
        const Stretch::Collective& call = stretch_.collectives[stretch_.steps[i].item];
        if (call.shape == Stretch::Collective::Shape::all && call.members == stretch_.ranks()) ++step;
      }
    }
  }

  std::size_t size() const { return computing_.size(); }
  bool is_cut(std::size_t step) const { return is_cut_[step]; }
  const std::vector<double>& computing(std::size_t step) const { return computing_[step]; }
  double mean(std::size_t step) const {
    return std::accumulate(computing_[step].begin(), computing_[step].end(), 0.0) / stretch_.ranks();
  }

 private:
  const Stretch& stretch_;
  std::vector<std::vector<double>> computing_;
  std::vector<bool> is_cut_;
};

}  // namespace

std::optional<StepBalance> step_balance(std::span<const Stretch> sample) {
  StepBalance balance;
  double all = 0;
  for (const Stretch& stretch : sample) {
    for (const Stretch::Step& step : stretch.steps)
      all += step.counts ? double{step.computing} / stretch.ranks() : 0;
    const ProgramSteps steps(stretch);
    for (std::size_t step = 0; step < steps.size(); ++step) {
      if (steps.is_cut(step)) continue;
      balance.mean += steps.mean(step);
      balance.slowest += std::ranges::max(steps.computing(step));
      ++balance.steps;
    }
  }
  return balance.mean > all / 2 ? std::optional(balance) : std::nullopt;
}

Stretch balanced(Stretch stretch, std::span<const RankLoad> loads) {
  double mean_of_run = 0;
  for (const RankLoad& load : loads) mean_of_run += load.working_seconds() / stretch.ranks();
  const ProgramSteps steps(stretch);
  std::vector<double> means(steps.size());
  for (std::size_t step = 0; step < steps.size(); ++step) means[step] = steps.mean(step);
  steps.for_each([&](std::uint32_t rank, std::size_t step, std::size_t index) {
    const double own = steps.is_cut(step) ? loads[rank].working_seconds() : steps.computing(step)[rank];
    if (own > 0)
      stretch.steps[index].computing *=
          static_cast<float>((steps.is_cut(step) ? mean_of_run : means[step]) / own);
  });
  return stretch;
}

}  // namespace rankfit
