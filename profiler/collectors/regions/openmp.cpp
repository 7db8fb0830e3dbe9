#include <omp-tools.h>

#include <new>
#include <utility>
#include <vector>

#include "profiler/collectors/common/collector.hpp"
#include "profiler/collectors/regions/regions.hpp"
#include "profiler/runtime/counting/call_timer.hpp"

// The collector for OMPT. A worker learns that a region's last barrier is over only when the next region
// starts, so the thread that started the region closes the others' waits.
namespace rankfit::collectors::openmp {
namespace {

using runtime::precise_now;

constinit Regions regions;
std::atomic<bool> is_attached = false;
std::atomic<bool> has_targets = false;
std::atomic<bool> has_other_tool = false;

constexpr const char* parallel_kind = "parallel";
constexpr const char* wait_kind = "wait";
constexpr const char* task_kind = "task";
constexpr const char* target_kind = "target";
constexpr const char* upload_kind = "to device";
constexpr const char* download_kind = "from device";

Region& region_at(const char* kind, const void* code) {
  return regions.at(kind, reinterpret_cast<Address>(code), [&] { return path_to_call(0, code); });
}

struct Team;

/// One thread in one run of a parallel region.
struct alignas(64) Member {
  Team* team = nullptr;
  Member* outer = nullptr;
  const void* loop = nullptr;  // the work-sharing construct since its last barrier
  std::atomic<Region*> barrier = nullptr;
  std::atomic<std::int64_t> waiting_since = 0;
  std::atomic<std::int64_t> waited = 0;

  void end_wait(std::int64_t now) {
    const std::int64_t since = waiting_since.exchange(0);
    if (since == 0 || now < since) return;
    waited += now - since;
    barrier.load()->wait_ns += now - since;
  }
};

struct Team {
  Team(const void* start, std::size_t most)
      : code(start), region(region_at(parallel_kind, start)), members(most) {}

  void release() {
    if (--users == 0) delete this;
  }

  const void* code;
  Region& region;
  std::vector<Member> members;
  std::atomic<std::size_t> size = 1;
  std::atomic<int> users = 1;
  std::atomic<bool> is_over = false;
  std::int64_t began_at = precise_now();
};

struct OwnState {
  Member* member;
  std::uint32_t unseen_depth;  // of regions that are not recorded
  std::int64_t task_since;
  std::int64_t target_since;
  const void* target_code;
};
constinit thread_local OwnState own{};

void on_parallel_begin(ompt_data_t* /*task*/, const ompt_frame_t* /*frame*/, ompt_data_t* parallel,
                       unsigned requested, int /*flags*/, const void* code) try {
  parallel->ptr = nullptr;
  if (is_measured()) parallel->ptr = new Team(code, std::max(requested, 1U));
} catch (const std::bad_alloc&) {
  return;
}

void on_parallel_end(ompt_data_t* parallel, ompt_data_t* /*task*/, int /*flags*/, const void* /*code*/) {
  auto* team = static_cast<Team*>(parallel->ptr);
  if (team == nullptr) return;
  const std::int64_t now = precise_now();
  const auto size = static_cast<std::int64_t>(std::min(team->size.load(), team->members.size()));
  std::int64_t waited = 0;
  std::int64_t least = INT64_MAX;
  team->is_over = true;
  for (Member& member : std::span(team->members).first(size)) {
    member.end_wait(now);
    waited += member.waited;
    least = std::min(least, member.waited.load());
  }
  team->region.count += 1;
  team->region.nanoseconds += now - team->began_at;
  team->region.thread_ns += (now - team->began_at) * size;
  team->region.wait_ns += waited;
  team->region.imbalance_ns += std::max<std::int64_t>(0, waited / size - least);
  team->release();
}

void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t* parallel, ompt_data_t* task, unsigned size,
                      unsigned index, int flags) {
  if ((flags & ompt_task_initial) != 0) return;
  if (endpoint == ompt_scope_end) {
    if (own.unseen_depth > 0) return void(--own.unseen_depth);
    if (Member* member = own.member) own.member = member->outer, member->team->release();
    return;
  }
  task->value = 0;
  auto* team = static_cast<Team*>(parallel != nullptr ? parallel->ptr : nullptr);
  if (team == nullptr || index >= team->members.size() || own.unseen_depth > 0)
    return void(++own.unseen_depth);
  ++team->users;
  if (index == 0) team->size = size;
  team->members[index].team = team;
  team->members[index].outer = std::exchange(own.member, &team->members[index]);
}

void on_work(ompt_work_t /*kind*/, ompt_scope_endpoint_t endpoint, ompt_data_t* /*parallel*/,
             ompt_data_t* /*task*/, std::uint64_t /*count*/, const void* code) {
  if (endpoint == ompt_scope_begin && own.member != nullptr) own.member->loop = code;
}

// A task's data is the address of its region, if it is explicit, and this bit.
constexpr std::uint64_t is_waiting = 1;

/// Time goes to the task that a thread runs, unless that waits.
void suspend(const ompt_data_t* task, std::int64_t now) {
  if (task == nullptr) return;
  if ((task->value & is_waiting) != 0) {
    if (own.member != nullptr) own.member->end_wait(now);
  } else if (task->ptr != nullptr) {
    static_cast<Region*>(task->ptr)->nanoseconds += now - own.task_since;
  }
}

void resume(const ompt_data_t* task, std::int64_t now) {
  own.task_since = now;
  Member* member = own.member;
  if (task != nullptr && (task->value & is_waiting) != 0 && member != nullptr && member->barrier != nullptr &&
      !member->team->is_over)
    member->waiting_since = now;
}

void on_wait(ompt_sync_region_t /*kind*/, ompt_scope_endpoint_t endpoint, ompt_data_t* /*parallel*/,
             ompt_data_t* task, const void* code) {
  if (task == nullptr) return;
  const std::int64_t now = precise_now();
  suspend(task, now);
  task->value = endpoint == ompt_scope_begin ? task->value | is_waiting : task->value & ~is_waiting;
  if (Member* member = own.member; member != nullptr && endpoint == ompt_scope_begin) {
    const Team& team = *member->team;
    const void* loop = std::exchange(member->loop, nullptr);
    const void* place = loop != nullptr ? loop : code != nullptr ? code : team.code;
    const Path parent = team.region.path;
    member->barrier = &regions.at(wait_kind, reinterpret_cast<Address>(place) ^ std::uint64_t{parent} << 47,
                                  [&] { return path_to_call(parent, place); });
  }
  resume(task, now);
}

void on_task_create(ompt_data_t* /*parent*/, const ompt_frame_t* /*frame*/, ompt_data_t* task, int flags,
                    int /*has_dependences*/, const void* code) {
  task->ptr = nullptr;
  if ((flags & ompt_task_explicit) == 0 || !is_measured()) return;
  Region& region = region_at(task_kind, code);
  region.count += 1;
  task->ptr = &region;
}

void on_task_schedule(ompt_data_t* prior, ompt_task_status_t status, ompt_data_t* next) {
  if (status == ompt_task_early_fulfill || status == ompt_task_late_fulfill) return;  // no thread switches
  const std::int64_t now = precise_now();
  suspend(prior, now);
  resume(next, now);
}

void on_target(ompt_target_t /*kind*/, ompt_scope_endpoint_t endpoint, int /*device*/, ompt_data_t* /*task*/,
               ompt_id_t /*id*/, const void* code) {
  if (endpoint == ompt_scope_begin) return own.target_since = precise_now(), void(own.target_code = code);
  const void* start = std::exchange(own.target_code, nullptr);
  if (!is_measured()) return;
  Region& region = region_at(target_kind, start);
  region.count += 1;
  region.nanoseconds += precise_now() - own.target_since;
}

/// A transfer is listed under the target construct that makes it.
void on_transfer(ompt_id_t /*target*/, ompt_id_t /*id*/, ompt_target_data_op_t operation, void* /*from*/,
                 int /*from_device*/, void* /*to*/, int /*to_device*/, std::size_t bytes, const void* code) {
  const bool uploads = operation == ompt_target_data_transfer_to_device;
  if ((!uploads && operation != ompt_target_data_transfer_from_device) || !is_measured()) return;
  Region& region =
      region_at(uploads ? upload_kind : download_kind, own.target_code != nullptr ? own.target_code : code);
  region.count += 1;
  region.bytes += bytes;
}

int attach(ompt_function_lookup_t look_up, int /*device*/, ompt_data_t* /*data*/) {
  const auto set = reinterpret_cast<ompt_set_callback_t>(look_up("ompt_set_callback"));
  const auto listen = [&](ompt_callbacks_t event, auto* callback) {
    return set(event, reinterpret_cast<ompt_callback_t>(callback)) > ompt_set_impossible;
  };
  is_attached = listen(ompt_callback_parallel_begin, on_parallel_begin);
  listen(ompt_callback_parallel_end, on_parallel_end);
  listen(ompt_callback_implicit_task, on_implicit_task);
  listen(ompt_callback_work, on_work);
  listen(ompt_callback_sync_region_wait, on_wait);
  listen(ompt_callback_task_create, on_task_create);
  listen(ompt_callback_task_schedule, on_task_schedule);
  has_targets = listen(ompt_callback_target, on_target) && listen(ompt_callback_target_data_op, on_transfer);
  return 1;
}

schema::ToolState state() {
  using enum schema::ToolState;
  if (is_attached) return has_library("libomptarget") && !has_targets ? no_targets : attached;
  if (has_other_tool) return other_tool;
  return has_library("libgomp") ? libgomp : unused;
}

void write(runtime::PartFile& out) {
  regions.write(out << R"("openmp":{"state":")" << name_of(state()) << "\",");
  out << "},";
}

[[gnu::constructor]] void load() { add_collector({.write_members = write}); }

}  // namespace
}  // namespace rankfit::collectors::openmp

/// A tool that the user has named keeps its place, since the runtime takes only one.
extern "C" [[gnu::visibility("default")]] ompt_start_tool_result_t* ompt_start_tool(unsigned /*version*/,
                                                                                    const char* /*runtime*/) {
  using namespace rankfit::collectors;
  static ompt_start_tool_result_t tool{openmp::attach, [](ompt_data_t*) {}, {}};
  const char* other = std::getenv("OMP_TOOL_LIBRARIES");
  openmp::has_other_tool = other != nullptr && *other != '\0';
  return is_wanted() && !openmp::has_other_tool ? &tool : nullptr;
}
