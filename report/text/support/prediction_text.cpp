#include "report/text/support/prediction_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "core/io/quantities.hpp"
#include "core/text.hpp"
#include "report/text/support/metrics_text.hpp"

namespace rankfit {
namespace {

bool is_a_range(const PredictedChange& change) { return percent(change.best) != percent(change.worst); }

std::string bytes_text(double bytes) { return byte_size(static_cast<WideCount>(std::round(bytes))); }

std::string bottleneck_text(const Prediction& prediction, bool compares) {
  std::vector<std::string> parts;
  const auto text_of = [&](const Bottleneck& link) {
    return fmt::format("{}: {}{}", printable(link.name), bytes_text(link.bytes_before),
                       compares ? " → " + bytes_text(link.bytes_after) : "");
  };
  for (const Bottleneck& link : prediction.bottlenecks) parts.push_back(text_of(link));
  std::string links = fmt::to_string(fmt::join(parts, "; then "));
  if (prediction.other_bottleneck) links += "; at other moments " + text_of(*prediction.other_bottleneck);
  const PredictedTime& before = prediction.before;
  if (before.own_seconds <= before.link_seconds) return parts.empty() ? "none" : links;
  return fmt::format("the slowest rank's latencies and copies: {}{}{}", duration_text(before.own_seconds),
                     compares ? " → " + duration_text(prediction.after.own_seconds) : "",
                     parts.empty() ? "" : "; beside that, " + links);
}

}  // namespace

std::string likely_change_text(const Prediction& prediction) {
  const PredictedChange& change = prediction.change;
  return change_text(prediction) +
         (is_a_range(change) && change.is_settled ? ", most likely " + percent(change.expected) : "");
}

std::string communication_remark(const Prediction& prediction, bool compares) {
  const double before = prediction.before.communication();
  return fmt::format(
      "{}by the model, at {}",
      compares && before > 0 ? percent(prediction.after.communication() / before - 1) + " " : "",
      prediction.has_given_rates     ? "the given speeds"
      : prediction.has_learned_rates ? "speeds learned from the run"
                                     : "assumed speeds");
}

std::string predicted_line(const Prediction& prediction) {
  const PredictedChange& change = prediction.change;
  const bool could_be_narrower = is_a_range(change) && !change.is_settled && !prediction.has_given_rates;
  return labelled("predicted", likely_change_text(prediction) +
                                   (could_be_narrower ? "; 'rankfit calibrate' narrows that" : ""));
}

std::string describe_prediction(const Prediction& prediction, bool compares) {
  const BaselineRun& run = prediction.run;
  const PredictedChange& change = prediction.change;
  std::string text = labelled("bottleneck", bottleneck_text(prediction, compares));
  if (!run.is_measured) return text;
  constexpr double telling_share = 0.01;
  const double waiting = run.waiting_for_slower / run.total();
  text +=
      !run.has_ceiling()
          ? labelled("note", "NCCL's operations are counted, not timed, so their share of the run is unknown")
          : labelled(
                "ceiling",
                fmt::format("{} if communication were free{}", percent(change.ceiling),
                            waiting < telling_share
                                ? ""
                                : fmt::format("; {} takes {:.0f}% of the run, which no placement wins back",
                                              prediction.is_replayed ? "waiting for other ranks' computing"
                                                                     : "load imbalance",
                                              100 * waiting)));
  const double node_change = computing_change(prediction.before, prediction.after);
  if (std::abs(node_change) * run.computing >= telling_share * run.total())
    text += labelled("computing",
                     percent(node_change) + ", by how busy ranks share the memory and the fast cores");
  if (run.is_from_faster_links)
    text += labelled("note", "the profiled run had faster links than these, so only its computing counts");
  return text;
}

}  // namespace rankfit
