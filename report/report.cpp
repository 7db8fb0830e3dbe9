#include "report/report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/advice/remap_advice.hpp"
#include "analysis/traffic_picture.hpp"
#include "core/parameter.hpp"
#include "core/text.hpp"
#include "emitters/line/shown_line.hpp"

namespace rankfit {
namespace {

MappedRun with_commands(Recommendation recommendation, const CommandFor& command_for) {
  MappedRun mapped{std::move(recommendation), "", ""};
  const Job& job = mapped.layout.job;
  const auto around_launch = [&](const std::string& command) {
    return fmt::format("{} -- {}", shell_line(command_for(command)),
                       shown_line(job.launch.empty() ? fallback_launch_line(job) : job.launch));
  };
  if (mapped.is_for_run()) {
    mapped.command = around_launch("run");
    mapped.trial_command = around_launch("trial");
  } else {
    mapped.command = fmt::format("{} {} {} {} placement", shell_line(command_for("map")), Parameter::format,
                                 mapped.layout.format.name, Parameter::output);
  }
  return mapped;
}

}  // namespace

void add_placement(Report& report, const PlanOptions& options, const CommandFor& command_for) try {
  if (report.run.ranks() == 1) return;
  const MappedRun& mapped =
      report.mapped.emplace(with_commands(recommend(report.run.profile, report.input, options), command_for));
  const Plan& plan = mapped.plan;
  report.placement = (plan.verdict.use_it ? "remap: " : "keep the default: ") + plan.verdict.reason;
  if (plan.learned) {
    report.what_ifs = plan.learned->what_ifs({mapped.layout.machine, mapped.layout.baseline.placement},
                                             report.run.profile.times());
  }
  if (plan.prediction && plan.prediction->run.is_from_faster_links)
    report.notes.emplace_back(
        "the profiled run had faster links than this machine, so the prediction is of a longer run than that "
        "one");
  if (plan.verdict.use_it) {
    report.advice.push_back(remap_advice(
        report.run, {plan.mapping.baseline_metrics, plan.mapping.metrics, plan.prediction},
        mapped.is_for_run()
            ? "launch the job with the 'rankfit run' line above; 'rankfit trial' measures the gain"
            : "write the placement with the 'rankfit map' line above, and launch the job with it"));
    if (mapped.run_obstacle)
      report.notes.push_back("'rankfit run' would start this job as typed: " +
                             printable(*mapped.run_obstacle));
    if (std::string note = note_on_variables(mapped.layout.job.launch); !note.empty())
      report.notes.push_back(std::move(note));
  }
  report.notes.insert(report.notes.end(), plan.notes.begin(), plan.notes.end());
  if (plan.mapping.was_cut_short)
    report.notes.emplace_back(fmt::format("the search was cut short; a longer {} may find a better placement",
                                          Parameter::time_limit));
} catch (const InputError& error) {
  if (options.machine.describes_anything()) throw;
  report.placement = fmt::format("not judged: {}", error.what());
}

void add_advice(Report& report, const AdviceWeights& weights) {
  report.pattern = pattern_of(report.run.profile.traffic);
  const std::vector<Advice> findings = findings_in(report.run);
  report.diagnosis = diagnose(report.run, by_priority(report.run, findings, {}));
  report.advice.insert(report.advice.end(), findings.begin(), findings.end());
  report.advice = by_priority(report.run, std::move(report.advice), weights);
}

}  // namespace rankfit
