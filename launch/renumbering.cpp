#include "launch/renumbering.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <thread>

#include "core/error.hpp"
#include "core/text.hpp"
#include "profiler/renumber/protocol.hpp"

namespace rankfit {

namespace {

void make_agreement_folder(const std::string& folder) {
  const std::string decision = folder + renumber::decision_folder;
  const bool is_made = std::ranges::all_of(
      std::vector{folder, decision, folder + renumber::presence_folder},
      [](const std::string& path) { return ::mkdir(path.c_str(), S_IRWXU) == 0 || errno == EEXIST; });
  if (!is_made || !renumber::put_file(decision, std::string(renumber::undecided), ""))
    throw InputError({folder}, fmt::format("cannot write there ({})", std::strerror(errno)),
                     "work in a folder with room");
}

/// A wrapper may take hours to get to MPI, and the time until then is not the planner's.
std::string await_request(const std::string& folder) {
  using namespace std::chrono_literals;
  const TimeoutPause pause;
  for (const auto start = std::chrono::steady_clock::now();;) {
    if (std::optional<std::string> lines = renumber::get_file(folder, renumber::request_file)) return *lines;
    std::this_thread::sleep_for(
        std::clamp<std::chrono::nanoseconds>((std::chrono::steady_clock::now() - start) / 100, 2ms, 500ms));
  }
}

}  // namespace

std::vector<Variable> renumbering_variables(const std::string& folder, const RenumberingRules& rules) {
  constexpr double margin_seconds = 2;
  std::vector<Variable> variables{
      {renumber::folder_variable, folder},
      {renumber::patience_variable, fmt::format("{:.0f}", rules.planner_seconds + margin_seconds)}};
  if (rules.is_forced) variables.push_back({renumber::forced_variable, "1"});
  if (rules.is_strict) variables.push_back({renumber::strict_variable, "1"});
  if (!rules.program.empty()) variables.push_back({renumber::program_variable, rules.program});
  variables.push_back({renumber::ranks_variable, std::to_string(rules.ranks)});
  return variables;
}

Renumbering::Renumbering(std::string folder, const RenumberingRules& rules, const Planner& planner)
    : folder_(std::move(folder)), rules_(rules) {
  make_agreement_folder(folder_);
  const auto work = [&] {
    const Answer answer = planner([&] { return await_request(folder_); });
    const std::string for_ranks =
        answer.ends_program ? std::string(renumber::stop) : fmt::to_string(fmt::join(answer.new_ranks, "\n"));
    return for_ranks + '\0' + answer.details;
  };
  planner_.emplace(work, rules.planner_seconds, "mapping");
}

void Renumbering::pass_answer_on() {
  std::string for_ranks(rules_.is_strict ? renumber::stop : "");
  try {
    const std::string bytes = planner_->result();
    for_ranks = bytes.substr(0, bytes.find('\0'));
    planned_.details = bytes.substr(for_ranks.size() + 1);
  } catch (const std::exception& error) {
    planned_.failure = error.what();
  }
  planner_.reset();
  renumbers_ = !for_ranks.empty() && for_ranks != renumber::stop;
  renumber::put_file(folder_, renumber::answer_file, for_ranks);
}

std::optional<Renumbering::Result> Renumbering::poll() {
  if (planner_ && planner_->has_ended()) pass_answer_on();
  if (const std::optional<std::string> outcome = renumber::get_file(folder_, renumber::outcome_file)) {
    const std::vector<std::string_view> fields = split(*outcome, ' ');
    const bool has_followed = fields.front() == (renumbers_ ? renumber::renumbered : renumber::kept);
    Result result = has_followed ? planned_ : Result{std::nullopt, "the ranks have not got the plan in time"};
    result.seconds = static_cast<double>(parse_digits(fields.back()).value_or(0)) / 1e6;
    planner_.reset();
    return result;
  }
  if (!renumber::get_file(folder_ + renumber::decision_folder, std::string(renumber::refused)))
    return std::nullopt;
  planner_.reset();
  return Result{std::nullopt,
                fmt::format("not every rank has loaded rankfit's library, or sees {}", printable(folder_))};
}

Renumbering::Result Renumbering::finish() {
  if (std::optional<Result> result = poll()) return *result;
  planner_.reset();
  if (const std::optional<std::string> size = renumber::get_file(folder_, renumber::other_size_file))
    return {std::nullopt, fmt::format("the input is for {}, and the job has {}",
                                      counted(rules_.ranks, "rank"), printable(*size))};
  return {std::nullopt,
          renumber::get_file(folder_, renumber::request_file)
              ? "the job has ended while it was being mapped"
              : "no rank has started MPI with rankfit's library; the program must link MPI dynamically"};
}

}  // namespace rankfit
