#include "profiler/renumber/lifetime.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "profiler/renumber/agreement.hpp"
#include "profiler/renumber/audit.hpp"
#include "profiler/renumber/collectives.hpp"
#include "profiler/renumber/launcher_rank.hpp"
#include "profiler/renumber/protocol.hpp"
#include "profiler/renumber/world.hpp"
#include "profiler/runtime/system/loaded_objects.hpp"
#include "profiler/runtime/system/process.hpp"
#include "profiler/runtime/system/redirection.hpp"

namespace rankfit::renumber {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using runtime::environment;

// In the place of a new rank.
constexpr int keep_rank = -1;
constexpr int end_program = -2;

bool has_started = false;
bool has_session = false;

/// Its start is written at once, since a job may be killed.
struct Report {
  std::string folder;
  std::string file;
  std::string start;
};
Report* report = nullptr;

bool is_set(const char* variable) { return !environment(variable).empty(); }

std::string program_path() {
  std::array<char, PATH_MAX> path{};
  const ssize_t length = ::readlink("/proc/self/exe", path.data(), path.size());
  return {path.data(), static_cast<std::size_t>(std::max<ssize_t>(0, length))};
}

std::uint64_t hash_of_code(std::size_t own_objects) {
  std::string paths = program_path();
  for (const runtime::LoadedObject& object : runtime::loaded_objects()) {
    if (own_objects-- == 0) break;
    paths += object.path;
  }
  return std::hash<std::string>()(paths);
}

/// Two parts of a launch line may have the same command, and tell themselves apart by their number.
/// The libraries do not count, since a launcher may give its other hosts another search path.
std::uint64_t hash_of_program() {
  std::array<char, PATH_MAX> folder{};
  std::string text = ::getcwd(folder.data(), folder.size()) != nullptr ? folder.data() : "";
  text.append(1, '\0').append(program_path());
  for (const std::string& word : runtime::command_line()) text.append(1, '\0').append(word);
  const int* part = nullptr;
  int has_part = 0;
  BELOW(PMPI_Comm_get_attr)(MPI_COMM_WORLD, MPI_APPNUM, &part, &has_part);
  return std::hash<std::string>()(text + std::to_string(has_part != 0 ? *part : 0));
}

/// The talk between the ranks and the planner, once it is known that all ranks take part.
class Consultation {
 public:
  explicit Consultation(const Member& member)
      : member_(member), answer_(member.ranks, is_set(strict_variable) ? end_program : keep_rank) {}

  int new_rank(const Process& process) {
    const std::string processes =
        gather_text(process.line() + "\n", static_cast<int>(member_.rank), static_cast<int>(member_.ranks));
    if (member_.rank == 0) ask_planner(processes);
    broadcast(answer_.data(), answer_.size() * sizeof(int));
    return answer_[member_.rank];
  }

  std::span<const int> new_ranks() const { return answer_; }

  void tell_outcome(Seconds waited) const {
    if (member_.rank != 0) return;
    const std::string_view word = answer_.front() >= 0 ? renumbered : is_answered_ ? kept : unanswered;
    put_file(member_.folder, outcome_file,
             std::string(word) + " " + std::to_string(static_cast<long>(waited / 1us)));
  }

 private:
  void ask_planner(const std::string& processes) {
    if (!put_file(member_.folder, request_file, processes)) return;
    const Seconds patience(std::atof(environment(patience_variable).c_str()));
    for (const auto start = Clock::now(); Clock::now() - start < patience;) {
      if (const std::optional<std::string> text = get_file(member_.folder, answer_file))
        return take_answer(*text);
      std::this_thread::sleep_for(pause_after(Clock::now() - start, 50ms));
    }
  }

  /// Anything but each rank once leaves the ranks as they are.
  void take_answer(const std::string& text) {
    is_answered_ = true;
    std::ranges::fill(answer_, text == stop ? end_program : keep_rank);
    std::vector<int> ranks;
    std::vector<bool> is_taken(member_.ranks, false);
    const char* next = text.c_str();
    for (char* end = nullptr; ranks.size() < member_.ranks; next = end) {
      const unsigned long rank = std::strtoul(next, &end, 10);
      if (end == next || rank >= member_.ranks || is_taken[rank]) return;
      is_taken[rank] = true;
      ranks.push_back(static_cast<int>(rank));
    }
    answer_ = std::move(ranks);
  }

  const Member& member_;
  std::vector<int> answer_;
  bool is_answered_ = false;
};

Process described(const Member& member, const Agreement& agreement, std::size_t own_objects) {
  Process process = Process::here();
  process.program = hash_of_program();
  describe_wrappers(process);
  audit_start(own_objects, process);
  if (member.rank == 0 && process.doubt.empty())
    process.doubt = get_file(member.folder, doubt_file).value_or("");
  if (member.rank <= 1 && process.doubt.empty())
    process.doubt = get_file(member.folder, reader_file).value_or("");
  if (agreement.has_led) process.node_kind = runtime::node_kind();

  // One look at a program's code is enough, however many nodes run it.
  std::uint64_t first_group = member.group;
  broadcast(&first_group, sizeof first_group);
  if (member.rank == 0 || (agreement.has_led && member.group != first_group))
    audit_code(own_objects, process);
  note_tools_below();
  if (!runtime::redirect_mpi_symbols(runtime::Moment::mpi_start) && process.doubt.empty())
    process.doubt = "this system forbids the change that would cover the program's plug-ins";
  if (runtime::was_mpi_opened_by_name())
    process.obstacle =
        "the program has opened the MPI library itself, and may call it past any preloaded library";
  if (!fortran_passes_through_us())
    process.obstacle = "the Fortran bindings call MPI past any preloaded library";
  if (has_session) process.obstacle = "the program has begun an MPI session before MPI_Init";
  return process;
}

/// Returns whether the program is to go on.
bool renumber(int rank, int ranks, std::size_t own_objects) {
  const auto start = Clock::now();
  const Member member{environment(folder_variable), runtime::launch_name(), static_cast<std::uint32_t>(rank),
                      static_cast<std::uint32_t>(ranks), hash_of_code(own_objects)};
  // Without a name, the ranks of two launches could be counted as one.
  const bool is_named =
      member.world.find_first_of("0123456789") != std::string::npos && !member.world.ends_with('-');
  const Agreement agreement = is_named ? agree(member) : Agreement();
  if (!agreement.is_unanimous) return !is_set(strict_variable);

  Consultation consultation(member);
  const int new_rank = consultation.new_rank(described(member, agreement, own_objects));
  if (new_rank >= 0) take_ranks(consultation.new_ranks());
  if (new_rank >= 0 && !is_set(forced_variable)) show_new_rank(rank, new_rank);
  consultation.tell_outcome(Clock::now() - start);
  // So that no rank ends the job before the outcome is told.
  if (new_rank == end_program) REAL(PMPI_Finalize)();
  return new_rank != end_program;
}

bool is_another_program() {
  const std::vector<std::string> words = runtime::command_line();
  return is_set(program_variable) && !words.empty() &&
         words.front().substr(words.front().rfind('/') + 1) != environment(program_variable);
}

/// By the rank that MPI tells the program.
void start_report() {
  int rank = 0;
  const Word comm = for_library(runtime::number_of(MPI_COMM_WORLD));
  reinterpret_cast<int (*)(Word, int*)>(next_PMPI_Comm_rank.get())(comm, &rank);
  report = new Report{environment(verify_variable), report_file(rank), Process::here().line() + "\n"};
  put_file(report->folder, report->file, report->start);
}

/// Before the program can take a pointer from the library.
[[gnu::constructor]] void redirect_linked_library() {
  if (is_set(folder_variable) && runtime::links_library_of_our_abi())
    runtime::redirect_mpi_symbols(runtime::Moment::program_start);
}

}  // namespace

void on_init(std::size_t own_objects) noexcept {
  // The stubs of a serial library, such as MUMPS's, have no profiling interface.
  if (!is_set(ranks_variable) || runtime::find_symbol("PMPI_Get_library_version") == nullptr ||
      !runtime::library_has_our_abi() || !runtime::has_started_a_launched_world() ||
      std::exchange(has_started, true))
    return;
  int rank = 0;
  int ranks = 0;
  BELOW(PMPI_Comm_rank)(MPI_COMM_WORLD, &rank);
  BELOW(PMPI_Comm_size)(MPI_COMM_WORLD, &ranks);
  const bool is_meant = std::to_string(ranks) == environment(ranks_variable);
  // A lone process may be the driver that launches the real job.
  if (ranks > 1) runtime::keep_preload_from_children();
  if (is_another_program()) return;
  if (ranks > 1 && is_set(folder_variable)) {
    if (!is_meant && rank == 0)
      put_file(environment(folder_variable), other_size_file, std::to_string(ranks));
    if (is_meant ? !renumber(rank, ranks, own_objects) : is_set(strict_variable)) ::_exit(refused_status);
  }
  if (is_meant && is_set(verify_variable)) start_report();
}

void on_session_init() noexcept { has_session = true; }

void on_finalize() noexcept {
  if (report != nullptr)
    put_file(report->folder, report->file, report->start + Process::here().line() + "\n");
}

}  // namespace rankfit::renumber
