#include "analysis/advice/remap_advice.hpp"

#include <fmt/format.h>

#include "core/io/quantities.hpp"

namespace rankfit {

Advice remap_advice(const RunData& run, const RemapEvidence& evidence, std::string remedy) {
  const auto& [before, after, prediction] = evidence;
  // Without a prediction, the time in MPI is taken to follow the cost.
  const double share = prediction
                           ? -prediction->change.best
                           : communicating_share(run.profile.loads).value_or(0) *
                                 (1 - static_cast<double>(after.cost) / static_cast<double>(before.cost));
  return {"remap", "another placement of the ranks is better",
          fmt::format("{}{} leave the nodes instead of {}",
                      prediction ? "predicted " + change_text(*prediction) + "; " : "",
                      byte_size(after.off_node_bytes), byte_size(before.off_node_bytes)),
          std::move(remedy), share * run.seconds()};
}

}  // namespace rankfit
