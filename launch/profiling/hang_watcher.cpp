#include "launch/profiling/hang_watcher.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <ostream>
#include <set>
#include <thread>
#include <utility>

#include "core/io/output_file.hpp"
#include "profiler/format/encoder.hpp"

namespace rankfit {
namespace {

/// What the marks of some processes say.
class ProgressMarks {
 public:
  void add(const parts::PartName& file, std::string_view mark) {
    size_of_worlds_[file.world] = file.ranks;
    if (mark == parts::done_suffix) done_.emplace(file.world, file.number);
    if (mark == parts::waiting_suffix || mark == parts::busy_suffix || mark == parts::idle_suffix)
      marks_[{file.world, file.number}] = mark;
  }

  /// Ranks that all compute are not waiting for each other.
  bool is_hang() const {
    std::map<std::string, std::size_t, std::less<>> counts;
    std::size_t left = 0;
    for (const auto& world : size_of_worlds_) left += world.second;
    left -= done_.size();
    for (const auto& [process, mark] : marks_) {
      if (!done_.contains(process)) ++counts[mark], --left;
    }
    return left == 0 && (counts.contains(parts::waiting_suffix) ||
                         (counts.contains(parts::idle_suffix) && !counts.contains(parts::busy_suffix)));
  }

 private:
  using Process = std::pair<std::string, std::uint32_t>;

  std::map<std::string, std::uint32_t> size_of_worlds_;
  std::set<Process> done_;
  std::map<Process, std::string> marks_;
};

class HangWatcher {
 public:
  HangWatcher(std::string folder, const HangPolicy& policy) : folder_(std::move(folder)), policy_(policy) {}

  /// Returns whether to end the job. Nothing that goes wrong here may do so.
  bool look() noexcept try {
    if (std::chrono::steady_clock::now() < next_look_) return false;
    const bool hangs = has_hang();
    next_look_ =
        std::chrono::steady_clock::now() + std::chrono::duration_cast<std::chrono::nanoseconds>(poll_ / 2);
    if (std::exchange(hung_, hangs) || !hangs) return false;
    const std::optional<StackAnswers> answers = request_stacks(folder_, {});
    if (!answers || !has_hang()) return hung_ = false;
    store(*answers);
    policy_.show(*answers);
    if (policy_.aborts) post_request(folder_, parts::end_request);
    return policy_.aborts;
  } catch (const std::exception& error) {
    say(fmt::format("warning: the job seems to hang, but its stacks were not taken: {}", error.what()));
    return hung_ && policy_.aborts;
  }

  /// The ranks of a script outlive its shell.
  void await_ranks() const { std::this_thread::sleep_for(2 * poll_); }

 private:
  /// A process that was killed, or has become another program, leaves its files behind.
  bool is_sign_of_life(const parts::PartName& file, std::string_view mark) const {
    using namespace std::chrono_literals;
    std::error_code is_gone;
    const auto written = std::filesystem::last_write_time(folder_ + "/" + file.file, is_gone);
    return (mark == parts::busy_suffix || mark == parts::idle_suffix) && !is_gone &&
           written + 3s > std::filesystem::file_time_type::clock::now();
  }

  /// The processes without MPI count as one group, and only if there is no other.
  bool has_hang() {
    std::map<std::string, ProgressMarks> groups;
    for (const parts::PartName& file : parts::list_parts(folder_)) {
      if (!file.suffix.starts_with(parts::rank_suffix) || file.number >= file.ranks) continue;
      const std::string_view mark = std::string_view(file.suffix).substr(parts::rank_suffix.size());
      const bool is_non_mpi = file.world.starts_with(parts::non_mpi_prefix);
      if (is_non_mpi && mark != parts::done_suffix && !is_sign_of_life(file, mark)) continue;
      groups[is_non_mpi ? "" : file.world].add(file, mark);
      poll_ = std::max(poll_, std::chrono::duration<double>(parts::seconds_between_polls(file.ranks)));
    }
    if (groups.size() > 1) groups.erase("");
    return std::ranges::any_of(groups, [](const auto& group) { return group.second.is_hang(); });
  }

  void store(const StackAnswers& answers) const {
    parts::World world;
    world.name = answers.world;
    world.ranks = answers.ranks;
    write_output(hang_file(folder_, world), [&](std::ostream& out) {
      out << encode_record(Hang{.timeout = policy_.seconds, .was_aborted = policy_.aborts})
          << answers.records;
    });
  }

  std::string folder_;
  const HangPolicy& policy_;
  std::chrono::duration<double> poll_{0};
  std::chrono::steady_clock::time_point next_look_;
  bool hung_ = false;
};

}  // namespace

ExitStatus run_watched(const Launch& launch, const std::string& folder, const HangPolicy& policy) {
  HangWatcher watcher(folder, policy);
  const ExitStatus ended =
      run_job(launch.command, launch.environment, {.watch = [&] { return watcher.look(); }});
  if (!ended.timed_out) return ended;
  watcher.await_ranks();
  return {.exit_status = hang_status};
}

std::string hang_file(const std::string& folder, const parts::World& world) {
  return fmt::format("{}/{}{}", folder, parts::file_name(world.name, world.ranks, 0, parts::rank_suffix),
                     parts::hang_suffix);
}

}  // namespace rankfit
