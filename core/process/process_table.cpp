#include "core/process/process_table.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <optional>

#include "core/text.hpp"

namespace rankfit {
namespace {

std::optional<Task> read_task(const std::filesystem::path& folder) {
  constexpr std::uint64_t kernel_thread_flag = 0x200000;
  const std::optional<std::uint64_t> id = parse_digits(folder.filename().string());
  std::string text;
  if (!id || !std::getline(std::ifstream(folder / "stat"), text, '\0')) return std::nullopt;
  // proc(5) numbers the fields from 1. The second is the name, which may hold anything.
  const std::vector<std::string_view> fields = words(std::string_view(text).substr(text.rfind(')') + 1));
  const auto number = [&](std::size_t field) { return parse_digits(fields[field - 3]).value_or(0); };
  if (fields.size() < 20 || (number(9) & kernel_thread_flag) != 0) return std::nullopt;
  return Task{static_cast<pid_t>(*id), static_cast<pid_t>(number(4)), fields[0][0], number(14) + number(15),
              number(22)};
}

std::vector<Task> tasks_in(const std::string& folder) {
  std::vector<Task> tasks;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (const std::optional<Task> task = read_task(entry->path())) tasks.push_back(*task);
  }
  return tasks;
}

}  // namespace

bool Task::is_busy() const {
  timespec now{};
  ::clock_gettime(CLOCK_BOOTTIME, &now);
  const auto ticks = static_cast<std::uint64_t>((now.tv_sec + 1) * ::sysconf(_SC_CLK_TCK));
  return state == 'R' || (state != 'Z' && state != 'X' && start_ticks + 10 * cpu_ticks > ticks);
}

bool Task::is_alive() const {
  const std::optional<Task> now = read_task(fmt::format("/proc/{}", id));
  return now && now->start_ticks == start_ticks && now->state != 'Z';
}

std::vector<Task> process_table() { return tasks_in("/proc"); }

std::vector<Task> threads_of_process(pid_t process) {
  return tasks_in(fmt::format("/proc/{}/task", process));
}

std::vector<Task> descendants_of(pid_t process) {
  const std::vector<Task> all = process_table();
  std::vector<Task> found;
  for (std::size_t done = 0; done <= found.size(); ++done) {
    const pid_t parent = done == 0 ? process : found[done - 1].id;
    std::ranges::copy_if(all, std::back_inserter(found),
                         [&](const Task& task) { return task.parent == parent; });
  }
  return found;
}

}  // namespace rankfit
