#include "planner/run/job_reader.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

#include "core/parameter.hpp"
#include "core/text.hpp"
#include "emitters/launcher_queries.hpp"
#include "planner/discovery/machine_choice.hpp"
#include "planner/eligibility.hpp"
#include "profiler/format/input.hpp"
#include "profiler/parts/output_name.hpp"

namespace rankfit {
namespace {

void decline_for(const std::optional<std::string>& obstacle) {
  if (obstacle) throw Declined(*obstacle);
}

Profile read_beside_job(const InputOptions& input) {
  if (input.file == "-") throw Declined("standard input is the job's; give the matrix as a file");
  if (std::error_code ignored;
      input.file && !names_foreign_set(*input.file) && !std::filesystem::exists(*input.file, ignored))
    throw Declined(*input.file +
                   ": cannot open it; check the path, or end it in '/' for a new folder of profiles");
  return input.read();
}

}  // namespace

Declined::Declined(const std::string& reason) : std::runtime_error(printable(reason)) {}

std::optional<Store> JobReader::store() const {
  const InputOptions& input = options_.input;
  if (!input.is_given()) return Store::of_user();
  if (!input.file || names_foreign_set(*input.file) || !Store::is_named_by(*input.file)) return std::nullopt;
  return Store(parts::expand_output_name(*input.file, {std::to_string(::getpid())}));
}

void JobReader::count_ranks() {
  decline_for(launcher_obstacle(job_));
  const LaunchOptions line = launch_options_of(job_);
  if (!line.ranks && !line.obstacle.empty()) throw Declined(line.obstacle);
  if (!line.ranks) decline_for(options_.fault);
  job_.ranks = line.ranks ? *line.ranks : rank_count(line, parts_.emplace(machine_for({})));
}

MachineParts JobReader::machine_for(const Profile& profile) const {
  // The hosts are asked only once. A profile knows better only of hosts that could not be asked.
  if (parts_ && options_.plan.machine.may_reach_hosts && profile.node_xml.size() <= 1) return *parts_;
  return parts_of(choose_machine(options_.plan, profile, job_));
}

std::uint32_t JobReader::rank_count(const LaunchOptions& line, const MachineParts& parts) const {
  return line.ranks ? *line.ranks
                    : default_rank_count(Machine(parts), own_format(job_)->launcher->policy(job_), line);
}

JobLayout JobReader::layout(const std::optional<std::string>& stored) {
  decline_for(options_.fault);
  InputOptions input = options_.input;
  if (stored) input.file = stored;
  Profile profile = read_beside_job(input);
  const auto require_ranks = [&](std::uint32_t ranks) {
    if (ranks != profile.traffic.ranks)
      throw Declined(fmt::format("{} is for {}, and the job has {}", input.name(),
                                 counted(profile.traffic.ranks, "rank"), ranks));
  };

  job_ = StartingJob(options_.launch, profile.library());
  decline_for(launcher_obstacle(job_));
  const LaunchOptions line = launch_options_of(job_);
  decline_for(line_obstacle(line, options_.forces));
  decline_for(program_obstacle(job_, line));
  if (line.ranks) require_ranks(*line.ranks);
  decline_for(profile_obstacle(profile));
  job_.ranks = profile.traffic.ranks;

  MachineParts machine = machine_for(profile);
  require_ranks(rank_count(line, machine));
  decline_for(allocation_obstacle(job_, line, static_cast<std::uint32_t>(machine.hosts.size())));
  JobLayout layout = lay_out_starting(job_, std::move(profile), std::move(machine), options_.plan);
  if (!options_.forces) decline_for(layout_obstacle(layout));
  return layout;
}

}  // namespace rankfit
