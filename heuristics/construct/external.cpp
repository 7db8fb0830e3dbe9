#include "heuristics/construct/external.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <memory>
#include <system_error>
#include <utility>

#include "core/parameter.hpp"
#include "core/process/capture.hpp"
#include "core/text.hpp"

namespace rankfit {
namespace {

constexpr std::chrono::seconds default_patience(600);
constexpr WideCount most_all_to_all_pairs = 50'000'000;

void write_machine(std::FILE* file, const Machine& machine) {
  if (const DistanceMatrix* matrix = machine.distance_matrix()) {
    fmt::print(file, "\"distances\":[");
    for (std::uint32_t slot = 0; slot < matrix->slots; ++slot)
      fmt::print(file, "{}[{}]", slot == 0 ? "" : ",\n", fmt::join(matrix->row(slot), ","));
  } else {
    fmt::print(file, "\"levels\":[");
    for (const Level& level : machine.levels()) {
      fmt::print(file, R"({}{{"distance":{},"first_slots":[{}]}})",
                 &level == &machine.levels().front() ? "" : ",\n", level.distance,
                 fmt::join(std::span(level.first_slot).first(level.groups()), ","));
    }
  }
  fmt::print(file, "],\n");
}

void write_problem(std::FILE* file, const Problem& problem, const Search& search, const Placement& baseline,
                   double seconds) {
  fmt::print(file,
             R"({{"protocol":1,"ranks":{},"slots":{},"seed":{},"effort":"{}","seconds":{:.3f},)"
             "\n",
             problem.ranks(), problem.machine.slots(), search.seed,
             search.by_effort("fast", "default", "strong"), seconds);
  write_machine(file, problem.machine);
  std::vector<std::uint32_t> slots;
  for (const Slot slot : baseline) slots.push_back(slot.value);
  fmt::print(file, "\"default\":[{}],\n\"traffic\":[", fmt::join(slots, ","));
  const char* separator = "";
  for_each_pair(problem.traffic, [&](const Flow& flow) {
    if (flow.from == flow.to || flow.volume.bytes == 0) return;
    fmt::print(file, "{}\n[{},{},{}]", std::exchange(separator, ","), flow.from.value, flow.to.value,
               flow.volume.bytes);
  });
  fmt::print(file, "]}}\n");
}

Placement read_answer(std::string_view answer, const Problem& problem, Where where) {
  constexpr std::string_view remedy = "the program must print each rank's slot on a line, and nothing else";
  Placement placement;
  std::vector<Vertex> occupant(problem.machine.slots(), max_ranks);
  const std::string source = where.source;
  where.source += "'s output";
  for (const std::string_view line : split(answer, '\n')) {
    ++where.line;
    const std::string_view text = strip_comment(line.substr(0, line.find('\r')));
    if (text.empty()) continue;
    if (placement.size() == problem.ranks())
      throw InputError(where, fmt::format("there are only {} ranks", problem.ranks()), remedy);
    const Slot slot(parse_number(text, 0, problem.machine.slots() - 1, "slot", where));
    const auto rank = static_cast<Vertex>(placement.size());
    if (const Vertex other = std::exchange(occupant[slot.value], rank); other != max_ranks)
      throw InputError(where, fmt::format("ranks {} and {} both have slot {}", other, rank, slot.value),
                       "give each rank a slot of its own");
    placement.push_back(slot);
  }
  if (placement.size() < problem.ranks())
    throw InputError({source}, fmt::format("it placed {} of {} ranks", placement.size(), problem.ranks()),
                     remedy);
  return placement;
}

std::string remedy_for(CapturedOutput::End end) {
  using End = CapturedOutput::End;
  return end == End::printed_too_much ? "have it print only its answer"
         : end == End::timed_out      ? fmt::format("allow more with {}", Parameter::time_limit)
         : end == End::not_started    ? "give the path of an executable file"
                                      : "mend it, or use another";
}

}  // namespace

Placement map_externally(const std::string& command, const Problem& problem, const Search& search,
                         const Placement& baseline) {
  const Where where{"exec:" + command};
  WideCount pairs = 0;
  for (const AllToAll& all_to_all : problem.traffic.all_to_alls)
    pairs += WideCount{all_to_all.members.size()} * all_to_all.members.size();
  if (pairs > most_all_to_all_pairs)
    throw InputError(where, "the job's all-to-alls have too many pairs to write out",
                     "use a built-in heuristic");

  Command program;
  if (std::error_code ignored; std::filesystem::is_regular_file(command, ignored)) {
    program = {std::filesystem::absolute(command)};
  } else {
    for (const std::string_view word : words(command)) program.emplace_back(word);
  }
  const auto now = std::chrono::steady_clock::now();
  const CaptureLimits limits{search.deadline.value_or(now + default_patience),
                             (std::size_t{1} << 20) + std::size_t{64} * problem.ranks()};
  // With a file, unlike a pipe, the program need not read all of its input before it answers.
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> input(std::tmpfile(), std::fclose);
  if (input)
    write_problem(input.get(), problem, search, baseline,
                  std::max(0.0, std::chrono::duration<double>(limits.deadline - now).count()));
  if (!input || std::fseek(input.get(), 0, SEEK_SET) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot write a temporary file");

  const CapturedOutput answer = capture_output(program, limits, ::fileno(input.get()));
  if (answer.end != CapturedOutput::End::not_started) fmt::print(stderr, "{}", answer.errors);
  if (const std::optional<std::string> failure = answer.failure())
    throw InputError(where, *failure, remedy_for(answer.end));
  return read_answer(answer.output, problem, where);
}

}  // namespace rankfit
