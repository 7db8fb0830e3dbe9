#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <set>
#include <sstream>

#include "cli/options/search_flags.hpp"
#include "cli/subcommand.hpp"
#include "core/text.hpp"
#include "launch/profiling/profiling.hpp"
#include "launch/profiling/runtimes.hpp"
#include "profiler/format/schema.hpp"
#include "profiler/parts/parts.hpp"
#include "report/text/stacks_text.hpp"
#include "topology/speeds.hpp"

namespace rankfit {
namespace {

using schema::Collector;

class ProfileCommand final : public Subcommand {
  std::vector<Argument> arguments() override {
    return {
        output_argument("The profile to write, in a folder that all nodes see", &output_),
        {"--collect", "LIST", "Record more: any of " + choices(schema::collectors) + ", or all", &collect_},
        {"--sample-rate", "HZ", "For each thread; by default 1000 in the first 5 s, and then 200", &rate_},
        {"--sample-on", "EVENT[,PERIOD]",
         "Sample on the overflow of a PAPI counter, by default every 10000000 events", &event_},
        {"--trace-events", "N",
         "The most samples, and MPI calls, that a thread's trace keeps; by default 100000", &trace_events_},
        {"--hang-timeout", "SECONDS", "Show and store the stacks if no rank makes progress for that long",
         &hang_timeout_},
        {"--abort-on-hang", "", "Then end the job, and exit with 124", &aborts_},
        {"--skip", "SECONDS", "Keep the start of the run apart, as the phase 'startup'", &skip_},
        {"--counters", "LIST", "PAPI events, or 'none'; by default cycles, instructions and cache misses",
         &counters_},
        {"--snapshot-interval", "SECONDS", "How often a rank saves its counts; by default up to every 30 s",
         &interval_},
        {"--pcontrol-names", "", "The program calls MPI_Pcontrol(1, name) and (-1, name), as for IPM",
         &pcontrol_names_},
        {"launch", "WORD", "After '--': the launch line, as in 'mpirun -n 8 ./app'", &launch_,
         Argument::Role::command}};
  }

  std::vector<Variable> settings() const {
    std::vector<Variable> variables;
    if (skip_) variables.push_back({parts::skip_variable, fmt::to_string(parse_time(*skip_, 0, "--skip"))});
    if (interval_)
      variables.push_back(
          {parts::interval_variable, fmt::to_string(parse_time(*interval_, 0.01, "--snapshot-interval"))});
    if (pcontrol_names_) variables.push_back({parts::pcontrol_variable, "1"});
    if (counters_) {
      const auto names = words(*counters_, ",; \t");
      if (names.empty())
        throw InputError({"--counters"}, "no counter is named",
                         "give PAPI events such as PAPI_TOT_CYC, or 'none'");
      variables.push_back({parts::counters_variable, lowercase(names.front()) == "none"
                                                         ? "none"
                                                         : fmt::to_string(fmt::join(names, ","))});
    }
    return variables;
  }

  /// A flag that tunes a collector switches it on.
  std::set<Collector> collectors() const {
    std::set<Collector> chosen;
    const std::string list = collect_.value_or("");
    for (const std::string_view word : words(list, ",; \t")) {
      if (lowercase(word) != "all") {
        chosen.insert(find_by_name(schema::collectors, word, "collector", {"--collect"}).value);
        continue;
      }
      for (const auto& collector : schema::collectors) {
        if (has_collector(collector.name)) chosen.insert(collector.value);
      }
    }
    if (collect_ && words(list, ",; \t").empty())
      throw InputError({"--collect"}, "no collector is named", "give any of " + choices(schema::collectors));
    if (trace_events_) chosen.insert(Collector::trace);
    if (rate_ || event_ || chosen.contains(Collector::trace) || chosen.contains(Collector::cuda))
      chosen.insert(Collector::samples);
    return chosen;
  }

  void add_collectors(Profiling& profiling) const {
    const std::set<Collector> chosen = collectors();
    const Where where{collect_ || !chosen.empty() ? "--collect" : "--hang-timeout"};
    // NCCL's plugin needs the shared library only in a program without MPI.
    const bool is_optional = chosen == std::set{Collector::nccl} && !hang_timeout_;
    if (is_optional ? has_collector("collectors") : collect_ || !chosen.empty() || hang_timeout_)
      profiling.libraries.push_back(collector_library("collectors", where));
    std::vector<Variable>& settings = profiling.settings;
    for (const Collector collector : chosen) {
      const std::string library = collector_library(name_of(collector), where);
      if (collector != Collector::nccl) profiling.libraries.push_back(library);
      if (collector == Collector::openacc) settings.push_back({"ACC_PROFLIB", library});
      if (collector == Collector::nccl) profiling.tools.push_back({parts::nccl_plugin_variable, library});
      if (collector == Collector::cuda) profiling.tools.push_back({parts::cuda_injection_variable, library});
    }
    if (rate_ && event_) throw InputError({"--sample-rate"}, "--sample-on is given too", "keep one of them");
    if (rate_)
      settings.push_back({parts::rate_variable, fmt::to_string(parse_number(*rate_, 1, parts::highest_rate,
                                                                            "rate", {"--sample-rate"}))});
    if (trace_events_) {
      settings.push_back(
          {parts::trace_variable, fmt::to_string(parse_number(*trace_events_, 1, parts::most_trace_events,
                                                              "count", {"--trace-events"}))});
    }
    if (event_) settings.push_back({parts::event_variable, sampled_event()});
  }

  /// With a shorter period, the program would do little but take signals.
  std::string sampled_event() const {
    constexpr std::uint32_t shortest_period = 10;
    const std::vector<std::string_view> pieces = split(*event_, ',');
    if (pieces.size() > 2 || pieces.front().empty())
      throw InputError({"--sample-on"}, quote(*event_) + " is not one event",
                       "write it as in PAPI_L3_TCM,100000");
    return fmt::format("{},{}", pieces.front(),
                       parse_number(pieces.size() == 2 ? pieces.back() : "10000000", shortest_period,
                                    UINT32_MAX, "period", {"--sample-on"}));
  }

  std::optional<HangPolicy> hang_policy() const {
    if (aborts_ && !hang_timeout_)
      throw InputError({"--abort-on-hang"}, "there is no --hang-timeout", "give one");
    if (!hang_timeout_) return std::nullopt;
    const double seconds = parse_time(*hang_timeout_, 0.5, "--hang-timeout");
    return HangPolicy{seconds, aborts_, [this, seconds](const StackAnswers& answers) {
                        std::ostringstream text;
                        write_stacks_text(text, stacks_in(answers));
                        say(fmt::format("no rank has made progress for {}; {}\n{}", duration_text(seconds),
                                        aborts_ ? "ending the job" : "the job is left running", text.str()));
                      }};
  }

  int run() override {
    Profiling profiling{.settings = settings(), .hangs = hang_policy()};
    add_collectors(profiling);
    const ProfiledRun run = profile_job(launch_, output_, std::move(profiling));
    for (const std::string& line : run.report) say(line);
    exit_as(run.ended);
  }

  std::string output_ = "rankfit.profile";
  std::optional<std::string> skip_;
  std::optional<std::string> counters_;
  std::optional<std::string> interval_;
  std::optional<std::string> collect_;
  std::optional<std::string> rate_;
  std::optional<std::string> event_;
  std::optional<std::string> trace_events_;
  std::optional<std::string> hang_timeout_;
  bool aborts_ = false;
  bool pcontrol_names_ = false;
  Command launch_;
};

}  // namespace

Subcommand& profile_command() {
  static ProfileCommand command;
  return command;
}

}  // namespace rankfit
