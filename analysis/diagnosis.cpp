#include "analysis/diagnosis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "analysis/advice/hang_advice.hpp"
#include "analysis/advice/io_advice.hpp"
#include "analysis/advice/loss_advice.hpp"
#include "core/parameter.hpp"
#include "core/text.hpp"
#include "topology/speeds.hpp"

namespace rankfit {
namespace {

struct Loss {
  double seconds;
  Diagnosis diagnosis;
};

class Examination {
 public:
  Examination(const RunData& run, std::span<const Advice> advice)
      : run_(run), split_(run.split), advice_(advice) {}

  Diagnosis result() const {
    constexpr double telling_loss = 0.1;
    constexpr double least_healthy_computing = 0.8;
    const std::array losses{to_io(),           to_waiting(), to_communication(),
                            to_idle_threads(), to_queues(),  within_computing()};
    const Loss& greatest = *std::ranges::max_element(losses, {}, &Loss::seconds);
    const bool is_telling = run_.share_of(greatest.seconds) >= telling_loss ||
                            run_.share_of(split_.computing) < least_healthy_computing;
    return is_telling ? greatest.diagnosis : without_loss();
  }

 private:
  std::string share(double seconds) const { return fmt::format("{:.1f}%", 100 * run_.share_of(seconds)); }

  /// Of some blank-separated kinds.
  const Advice* first_of(std::string_view kinds) const {
    const auto found =
        std::ranges::find_if(advice_, [&](const Advice& one) { return is_among(one.kind, kinds); });
    return found != advice_.end() ? &*found : nullptr;
  }

  /// The end of a sentence.
  static std::string because(const Advice* cause) {
    return cause != nullptr ? ": " + cause->finding + "." : ".";
  }

  /// The part of the waiting that a late rank's I/O accounts for.
  double waiting_for_io() const {
    const RankLoad* late = rank_late_from_io(run_);
    return late != nullptr ? std::min(late->all_io_seconds() - split_.io, split_.waiting) : 0;
  }

  Loss to_io() const {
    const RankLoad* late = rank_late_from_io(run_);
    const std::string extent =
        late == nullptr
            ? fmt::format(", which takes {} of the run{}", share(split_.io), because(first_of("io")))
            : fmt::format(": rank {} does {} of it, for {} of the run, while others wait.", late->rank.value,
                          only_rank_with_io(run_) != nullptr ? "nearly all" : "more than its share",
                          share(late->all_io_seconds()));
    return {split_.io + waiting_for_io(), {"io", "The job is held up by I/O" + extent}};
  }

  Loss to_waiting() const {
    if (const RankLoad* first = rank_that_ended_early(run_)) {
      return {split_.waiting,
              {"unfinished", fmt::format("The job did not finish: rank {} was last seen after {}, and the {} "
                                         "that others went on count as waiting.",
                                         first->rank.value, duration_text(first->wall_seconds),
                                         duration_text(run_.seconds() - first->wall_seconds))}};
    }
    const Advice* cause = first_of("rebalance");
    const bool is_imbalance = cause != nullptr && cause->seconds >= split_.waiting / 2;
    return {split_.waiting - waiting_for_io(),
            {is_imbalance ? "imbalance" : "waiting",
             fmt::format("The ranks wait for each other for {} of the run{}", share(split_.waiting),
                         is_imbalance ? because(cause) : ", and not for the network.")}};
  }

  Loss to_communication() const {
    if (is_from_queues(run_, split_.communication) && first_of("binding cpus") != nullptr) return {};
    if (!does_traffic_explain(run_))
      return {split_.communication,
              {"waiting", fmt::format("MPI calls take {} of the run, though they move next to no data.",
                                      share(split_.communication))}};
    const bool is_latency = is_bound_by_latency(run_);
    return {
        split_.communication,
        {is_latency ? "latency" : "bandwidth",
         fmt::format("Communication takes {} of the run, and is bound by {}.", share(split_.communication),
                     is_latency ? "latency: the messages are many and small"
                                : "bandwidth: the ranks exchange much data")}};
  }

  Loss to_idle_threads() const {
    const Advice* cause = first_of("serial threads lock");
    if (cause == nullptr && run_.profile.busy_threads <= 1)
      return {split_.idle,
              {"idle", fmt::format("The job stands idle for {} of the run: it sleeps, or waits outside MPI, "
                                   "as for a child process or another thread.",
                                   share(split_.idle))}};
    return {
        split_.idle,
        {"idle", fmt::format("Threads stand idle for {} of the run{}", share(split_.idle), because(cause))}};
  }

  Loss to_queues() const {
    const Advice* cause = first_of("binding");
    const double seconds = seconds_without_cpu(run_);
    return {
        first_of("binding cpus") != nullptr ? std::max(seconds, cause != nullptr ? cause->seconds : 0) : 0,
        {"cpus", cause != nullptr ? fmt::format("The job loses up to {} of the run on too few CPUs{}",
                                                share(cause->seconds), because(cause))
                                  : fmt::format("The ranks queue for CPUs for {} of the run: a node has too "
                                                "few CPUs for them, or other processes use those.",
                                                share(seconds))}};
  }

  /// What the split counts as computing, and is not.
  Loss within_computing() const {
    const Advice* cause = first_of("python lock memory gpu-idle gpu-launches gpu-copies gpu-far");
    if (cause == nullptr) return {};
    if (cause->kind == "python") {
      double seconds = 0;
      for (const Advice& one : advice_) seconds += one.kind == "python" ? one.seconds : 0;
      seconds = std::min(seconds, split_.computing);
      return {
          seconds,
          {"python",
           fmt::format("The job is bound by Python: interpreted lines take {} of the run, most of all in {}.",
                       share(seconds), cause->place->text())}};
    }
    return {cause->seconds,
            {cause->kind.substr(0, cause->kind.find('-')),
             fmt::format("The job loses up to {} of the run{}", share(cause->seconds), because(cause))}};
  }

  Diagnosis without_loss() const {
    const std::string computes = fmt::format("computes for {} of the run", share(split_.computing));
    if (!advice_.empty())
      return {"computing", fmt::format("The job {}{}", computes, because(&advice_.front()))};
    const std::vector<std::string>& program = run_.profile.program;
    if (run_.samples.empty() && !program.empty() &&
        std::filesystem::path(program.front()).filename().string().starts_with("python"))
      return {"computing",
              fmt::format(
                  "The job {}; record it with {} samples to see how much of that is Python's interpreter.",
                  computes, Parameter::collect)};
    if (run_.gpu_busy_seconds.empty() && std::ranges::any_of(run_.profile.loads, [](const RankLoad& load) {
          return load.gpus.main() != nullptr;
        }))
      return {"computing",
              fmt::format(
                  "The job {}, which includes its waits for the GPUs; record it with {} cuda to see those.",
                  computes, Parameter::collect)};
    if (!run_.profile.complete)
      return {"computing",
              fmt::format("The job did not finish; as far as it was recorded, it {}.", computes)};
    return {"healthy", fmt::format("The job is healthy: it {}, and loses little to MPI, I/O or idle threads.",
                                   computes)};
  }

  const RunData& run_;
  const TimeSplit& split_;
  std::span<const Advice> advice_;
};

}  // namespace

Diagnosis diagnose(const RunData& run, std::span<const Advice> advice) {
  if (run.hang) {
    return {"hang", fmt::format("The job {}: {}.",
                                run.profile.complete && !run.hang->was_aborted ? "hung for a while" : "hangs",
                                first_suspect_of_hang(run))};
  }
  if (run.profile.times().empty())
    return {"unknown", "This input has traffic but no times, so it cannot tell why the job is slow."};
  if (run.seconds() == 0)
    return {"unknown", "The whole run was skipped or switched off, so there is nothing to judge."};
  if (!has_telling_times(run))
    return {"unknown",
            fmt::format("The run took {}, which is too short to judge.", duration_text(run.seconds()))};
  return Examination(run, advice).result();
}

}  // namespace rankfit
