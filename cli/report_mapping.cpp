#include "cli/report_mapping.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/input.hpp"
#include "emitters/line/shown_line.hpp"
#include "planner/job_reader.hpp"
#include "report/text/metrics_text.hpp"
#include "report/text/prediction_text.hpp"

namespace rankfit {
namespace {

/// Without a prediction, the time in MPI is taken to follow the cost.
Advice remap_advice(const MappedRun& mapped, double seconds) {
  const Mapping& mapping = mapped.mapping;
  const MapTask::Judgement& judgement = mapped.judgement;
  const auto before = static_cast<double>(mapping.baseline_metrics.cost);
  const double share = judgement.prediction ? -judgement.prediction->change.best
                                            : mpi_share(mapped.task.profile.loads).value_or(0) *
                                                  (1 - static_cast<double>(mapping.metrics.cost) / before);
  return {"remap", "another placement of the ranks is better",
          fmt::format("cost {}, off-node bytes {} instead of {}{}",
                      change(mapping.baseline_metrics.cost, mapping.metrics.cost),
                      byte_size(mapping.metrics.off_node_bytes),
                      byte_size(mapping.baseline_metrics.off_node_bytes),
                      judgement.prediction ? "; predicted " + change_text(*judgement.prediction) : ""),
          mapped.trial_command.empty()
              ? "write the placement with the 'rankfit map' line above, and launch the job with it"
              : "launch the job with the 'rankfit run' line above; 'rankfit trial' measures the gain",
          share * seconds};
}

/// As they would be typed. `unset` has the same arguments, with their defaults.
void add_given_flags(Command& words, const std::vector<Argument>& arguments,
                     const std::vector<Argument>& unset) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    std::visit(
        [&]<class Value>(const Value* value) {
          if (*value == *std::get<Value*>(unset[i].target)) return;
          words.push_back(arguments[i].names);
          if constexpr (std::is_same_v<Value, std::string>) words.push_back(*value);
          if constexpr (std::is_same_v<Value, std::optional<std::string>>)
            words.push_back(value->value_or(""));
        },
        arguments[i].target);
  }
}

/// For an input that has none, mpirun's.
Command launch_words(const Job& job) {
  if (!job.launch.empty()) return job.launch;
  Command words{"mpirun", "-n", std::to_string(job.ranks)};
  words.insert(words.end(), job.program.begin(), job.program.end());
  return words;
}

}  // namespace

std::vector<Argument> ReportMapper::after(std::vector<Argument> own) {
  return machine_.after(job_.after(search_.after(matrix.after(std::move(own)))));
}

void ReportMapper::check() const {
  search_.search();
  search_.threads();
}

Command ReportMapper::words_for(const std::string& command, const std::string& input) {
  ReportMapper unset;
  const auto arguments = [&](ReportMapper& of) {
    return of.machine_.after(of.job_.after(of.search_.after(of.matrix.after({})), command == "map"));
  };
  Command words{"rankfit", command, input};
  add_given_flags(words, arguments(*this), arguments(unset));
  return words;
}

MappedRun ReportMapper::map(const Report& report) {
  machine_.may_reach_hosts = false;
  Job job = job_of(report.run.profile);
  job.launch = launch_words(job);
  const bool has_launch_line = !report.run.profile.launch.empty();
  const Format* own = has_launch_line ? own_format(job) : &openmpi_format;
  const Format& baseline = job_.baseline_format(has_launch_line ? own : nullptr, job);
  MapTask task = MapTask::of_profile(report.run.profile, report.input, machine_, job_, &baseline);
  const bool suits_run = &baseline == own && !task.machine.parts().host_names_are_made_up;

  SearchOptions options = search_;
  if (suits_run && !options.pins) options.pins = RunOptions().search.pins;
  // Unless told otherwise, the search gets what is left of a wait that a user will sit through.
  const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start_;
  if (!options.time_limit) options.time_limit = fmt::format("{:.1f}", std::max(2.0, 5 - spent.count()));
  const MapRequest request = task.request(parse_chain("auto", {}), options.search(), options, true);
  Mapping mapping = find_mapping(request);
  MapTask::Judgement judgement = task.judge(request, mapping);

  const bool needs_pack = !search_.may_pack() && task.machine.ranks_per_host(mapping.placement) !=
                                                     task.machine.ranks_per_host(task.baseline.placement);
  const auto line_for = [&](const std::string& command) {
    const std::string start = shell_line(words_for(command, report.input));
    return command == "map"
               ? fmt::format("{} --format {} -o placement", start, baseline.name)
               : fmt::format("{}{} -- {}", start, needs_pack ? " --pack" : "", shown_line(job.launch));
  };
  std::string command = line_for(suits_run ? "run" : "map");
  std::string trial_command = suits_run ? line_for("trial") : "";
  return {std::move(task), std::move(mapping), std::move(judgement), std::move(command),
          std::move(trial_command)};
}

void ReportMapper::judge(Report& report) try {
  if (report.run.ranks() == 1) return;
  const MappedRun& mapped = report.mapped.emplace(map(report));
  const Verdict& verdict = mapped.judgement.verdict;
  report.placement = (verdict.use_it ? "remap: " : "keep the default: ") + verdict.reason;
  if (verdict.use_it) report.advice.push_back(remap_advice(mapped, report.run.seconds()));
  if (const auto& prediction = mapped.judgement.prediction;
      prediction && prediction->run.is_from_faster_links)
    report.notes.emplace_back(
        "the profiled run had faster links than this machine, so the prediction is of a longer run than that "
        "one");
  if (std::string note = note_on_variables(mapped.task.job.launch); !note.empty() && verdict.use_it)
    report.notes.push_back(std::move(note));
  if (mapped.mapping.was_cut_short)
    report.notes.emplace_back("the search was cut short; a longer --time-limit may find a better placement");
} catch (const InputError& error) {
  if (machine_.is_described()) throw;
  report.placement = fmt::format("not judged: {}", error.what());
}

}  // namespace rankfit
