#include "profiler/runtime/recording/stack_service.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <thread>
#include <utility>

#include "profiler/parts/parts.hpp"
#include "profiler/runtime/system/process.hpp"

namespace rankfit::runtime {
namespace {

using namespace std::chrono_literals;

/// A job that was started without collectors loads them when it is first asked for its stacks.
const CollectorHooks* load_collectors() {
  void* library = ::dlopen(beside_runtime(collectors_library).c_str(), RTLD_NOW | RTLD_LOCAL);
  return library == nullptr ? nullptr
                            : static_cast<const CollectorHooks*>(::dlsym(library, collector_hooks_symbol));
}

void create_file(const std::string& path) {
  ::close(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
}

Seconds from_ns(std::int64_t nanoseconds) { return std::chrono::nanoseconds(nanoseconds); }

}  // namespace

StackService::StackService(const Settings& settings, std::string part, int rank, int ranks,
                           const MpiState* mpi, const CollectorHooks* collectors)
    : request_path_(parts::request_path(settings.folder)),
      part_(std::move(part)),
      done_path_(settings.hang_timeout > 0s ? part_ + std::string(parts::done_suffix) : ""),
      rank_(rank),
      timeout_(settings.hang_timeout),
      interval_(parts::seconds_between_polls(ranks)),
      mpi_(mpi),
      collectors_(collectors),
      progressed_at_(Usage::now().wall_ns),
      busy_at_(progressed_at_),
      looked_at_(progressed_at_) {}

Seconds StackService::serve() {
  const std::int64_t now = Usage::now().wall_ns;
  if (now >= due_) {
    due_ = now + static_cast<std::int64_t>(interval_ / 1ns);
    if (timeout_ > 0s) watch_progress(now);
    answer_request();
  }
  return from_ns(due_ - now);
}

void StackService::answer_request() {
  constexpr auto pause_between_snapshots = 100ms;
  const std::string request = read_start(request_path_);
  unsigned long long number = 0;
  unsigned snapshots = 0;
  if (std::exchange(answered_, request) == request) return;
  if (request == parts::end_request && timeout_ > 0s) ::kill(::getpid(), SIGTERM);
  if (std::sscanf(request.c_str(), "%llu %u", &number, &snapshots) != 2) return;
  if (collectors_ == nullptr) collectors_ = load_collectors();
  const std::string path = part_ + parts::answer_suffix(number);
  const std::string draft = path + ".draft";
  PartFile file(draft, path);
  for (unsigned taken = 0; collectors_ != nullptr && taken < std::min(snapshots, parts::most_snapshots);
       ++taken) {
    if (taken > 0) std::this_thread::sleep_for(pause_between_snapshots);
    collectors_->write_stacks(file, rank_, mpi_);
  }
  file.commit();
}

void StackService::watch_progress(std::int64_t now) {
  constexpr std::int64_t idle_below_one_in = 50;
  const Usage used = Usage::now();
  const std::int64_t cpu_ns =
      used.user_ns + used.system_ns - (collectors_ != nullptr ? collectors_->own_cpu_ns() : 0);
  const std::int64_t elapsed = now - std::exchange(looked_at_, now);
  if ((cpu_ns - std::exchange(cpu_ns_, cpu_ns)) * idle_below_one_in > elapsed || has_children())
    busy_at_ = now;
  const std::uint64_t progress = mpi_ != nullptr ? mpi_->progress() : 0;
  if (std::exchange(progress_, progress) != progress) progressed_at_ = now;
  const bool is_waiting = mpi_ != nullptr && mpi_->is_waiting();
  if (mpi_ != nullptr && from_ns(now - progressed_at_) < timeout_) return show_stall("");
  if (is_waiting) return show_stall(parts::waiting_suffix);
  show_stall(from_ns(now - busy_at_) < timeout_ ? parts::busy_suffix : parts::idle_suffix);
}

void StackService::show_stall(std::string_view suffix) {
  const std::string path = suffix.empty() ? "" : part_ + std::string(suffix);
  // A process without MPI renews its mark, to show that it is alive.
  if (!path.empty() && (path != stall_path_ || mpi_ == nullptr)) create_file(path);
  if (!stall_path_.empty() && path != stall_path_) ::unlink(stall_path_.c_str());
  stall_path_ = path;
}

void StackService::leave() const noexcept {
  if (!done_path_.empty()) create_file(done_path_);
}

}  // namespace rankfit::runtime
