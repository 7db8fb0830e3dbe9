#include "planner/history/history.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <filesystem>
#include <map>
#include <numeric>
#include <set>

#include "core/digest.hpp"
#include "core/process/environment.hpp"
#include "core/text.hpp"
#include "planner/evidence/flaws.hpp"
#include "planner/history/loose_profiles.hpp"
#include "planner/recommendation.hpp"
#include "planner/store/recordings.hpp"
#include "profiler/parts/parts.hpp"

namespace rankfit {
namespace {

namespace fs = std::filesystem;

void require_readable(const fs::path& folder) {
  std::error_code error;
  if (const fs::directory_iterator listing(folder, error); !error) return;
  throw InputError({folder}, fmt::format("cannot read this folder ({})", error.message()),
                   error == std::errc::permission_denied
                       ? "a store is private until its owner shares it, as with 'chmod -R g+rX'"
                       : "name the folder that 'rankfit run' was given, or one of profiles");
}

LoggedRun run_of_profile(const fs::path& path) {
  LineReader lines(path);
  const Profile profile = read_profile(lines);
  struct stat file {};
  ::stat(path.c_str(), &file);
  std::set<std::string> hosts;
  for (const RankLoad& load : profile.loads) hosts.insert(load.host);
  Fingerprint job;
  for (const std::string& word : profile.program) job.add_text(word);

  LoggedRun run;
  run.seconds = run_seconds(profile);
  run.start_ns = (file.st_mtim.tv_sec - static_cast<std::int64_t>(std::min<double>(run.seconds, INT32_MAX))) *
                 1'000'000'000;
  run.user = user_name(file.st_uid);
  run.program = program_name(profile);
  run.profile = path.filename();
  run.job = job.text();
  run.ranks = profile.traffic.ranks;
  run.nodes = static_cast<std::uint32_t>(hosts.size());
  run.action = Action::recorded;
  run.reason =
      fmt::format("the {}profile {} is in the folder", profile.complete ? "" : "partial ", run.profile);
  if (!flaw_of_run(profile, profile.complete ? Outcome::completed : Outcome::stopped))
    run.communication_share = communication_share(profile);
  return run;
}

void read_folder(const std::string& folder, History& history) {
  require_readable(folder);
  std::set<std::string> logged;
  std::set<std::string> adopted;
  for (const Store& store : Store::all_in(folder)) {
    try {
      require_readable(store.records());
    } catch (const InputError& error) {
      if (store.records() == Store(folder).records() || Store::all_in(folder).size() == 1) throw;
      history.notes.emplace_back(error.what());
    }
    RunLog log = read_run_log(store);
    for (LoggedRun& run : log.runs) {
      if (run.action == Action::recorded) logged.insert(run.profile);
      history.runs.push_back({std::move(run), folder});
    }
    for (const std::string& path : log.unreadable)
      history.notes.push_back(printable(path) +
                              " is damaged, private or from a later rankfit, and is left out");
    for (const RecordingName& name : recordings_in(store)) {
      if (!name.owns_profile()) adopted.insert(name.profile);
    }
  }
  const auto unassembled = std::ranges::count_if(names_in(folder), [](const std::string& name) {
    return name.find(parts::folder_suffix) != std::string::npos;
  });
  if (unassembled > 0) {
    history.notes.push_back(
        fmt::format("{} has the records of {} still running or killed, which count once 'rankfit assemble' "
                    "has made their profiles",
                    printable(folder), counted(unassembled, "job")));
  }
  std::ranges::copy(loose_profiles(folder), std::inserter(adopted, adopted.end()));
  for (const std::string& name : adopted) {
    try {
      if (!logged.contains(name)) history.runs.push_back({run_of_profile(fs::path(folder) / name), folder});
    } catch (const InputError& error) {
      history.notes.emplace_back(error.what());
    }
  }
}

std::vector<JobTotals> totals_of(std::span<const ListedRun> runs) {
  std::map<std::tuple<std::string, std::string, std::string, std::uint32_t>, JobTotals> jobs;
  // The variants of a campaign, and a profile that was adopted, are one job with the run that they served.
  std::map<std::pair<std::string, std::string>, std::string> job_of_profile;
  std::map<std::string, std::string> campaign_of;
  for (const ListedRun& run : runs) {
    for (const std::string& variant : run.campaign) campaign_of[variant] = run.job;
    if (!run.id.empty() && !run.job.empty()) job_of_profile[{run.folder, run.profile}] = run.job;
  }
  const auto job_of = [&](const ListedRun& run) {
    if (const auto adopted = job_of_profile.find({run.folder, run.profile});
        run.id.empty() && adopted != job_of_profile.end())
      return adopted->second;
    return campaign_of.contains(run.job) ? campaign_of[run.job] : run.job.empty() ? run.profile : run.job;
  };
  for (const ListedRun& run : runs) {
    if (run.job.empty() && run.profile.empty()) continue;  // it failed, and was nobody's evidence
    JobTotals& job = jobs[{run.folder, run.user, job_of(run), run.ranks}];
    job.folder = run.folder;
    job.user = run.user;
    job.program = run.program;
    job.ranks = run.ranks;
    job.profile = run.job.empty() ? fs::path(run.profile) : fs::path(run.folder) / run.profile;
    ++job.runs;
    job.node_hours += run.node_hours();
    job.saved_node_hours += run.saved_node_hours();
    job.is_mapped = run.action == Action::mapped;
    job.reason = run.reason;
    if (run.predicted_speedup) job.predicted_speedup = run.predicted_speedup;
    if (job.is_mapped || !run.communication_share) continue;
    job.unmapped_node_hours += run.node_hours();
    job.communication_node_hours += *run.communication_share * run.node_hours();
  }
  std::vector<JobTotals> totals;
  totals.reserve(jobs.size());
  for (auto& entry : jobs) totals.push_back(std::move(entry.second));
  return totals;
}

}  // namespace

std::optional<double> JobTotals::node_hours_to_gain() const {
  if (is_mapped || communication_node_hours == 0) return 0;
  if (!predicted_speedup) return std::nullopt;
  return std::clamp(unmapped_node_hours * (1 - 1 / *predicted_speedup), 0.0, communication_node_hours);
}

double History::saved_node_hours() const {
  double sum = 0;
  for (const ListedRun& run : runs) sum += run.saved_node_hours();
  return sum;
}

double History::used_node_hours() const {
  return std::transform_reduce(runs.begin(), runs.end(), 0.0, std::plus(),
                               std::mem_fn(&LoggedRun::node_hours));
}

double History::own_node_hours() const {
  return std::transform_reduce(runs.begin(), runs.end(), 0.0, std::plus(),
                               [](const LoggedRun& run) { return run.nodes * run.own_seconds / 3600; });
}

History read_history(std::span<const std::string> folders,
                     const std::function<void(const std::string&)>& progress) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
  History history;
  std::set<fs::path> seen;
  for (const std::string& folder : folders) {
    if (std::error_code ignored;
        seen.insert(fs::weakly_canonical(fs::path(folder) / "", ignored) / "").second)
      read_folder(folder, history);
  }
  std::ranges::stable_sort(history.runs, {}, &ListedRun::start_ns);
  history.jobs = totals_of(history.runs);
  std::ranges::stable_sort(history.jobs, std::greater(), &JobTotals::communication_node_hours);
  for (JobTotals& job : history.jobs) {
    if (job.node_hours_to_gain() || std::chrono::steady_clock::now() >= deadline) continue;
    progress(job.profile);
    job.predicted_speedup = predicted_speedup_of(job.profile);
  }
  std::ranges::stable_sort(history.jobs, std::greater(), [](const JobTotals& job) {
    const std::optional<double> gain = job.node_hours_to_gain();
    return std::pair(gain.value_or(0), !gain);
  });
  return history;
}

}  // namespace rankfit
