#include "profiler/runtime/recording/recording.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <utility>

#include "profiler/format/schema.hpp"
#include "profiler/parts/parts.hpp"
#include "profiler/runtime/counting/event_log.hpp"
#include "profiler/runtime/counting/sampler.hpp"
#include "profiler/runtime/counting/statistics.hpp"
#include "profiler/runtime/gpu/gpu_libraries.hpp"
#include "profiler/runtime/gpu/gpu_use.hpp"
#include "profiler/runtime/io/io_counts.hpp"
#include "profiler/runtime/recording/event_records.hpp"
#include "profiler/runtime/resources/probe.hpp"

namespace rankfit::runtime {
namespace {

using namespace std::chrono_literals;

/// A whole job writes at most this many snapshots a second, and its ranks take turns.
constexpr double snapshots_per_second = 500;
constexpr Seconds usual_interval = 30s;

/// A script starts many small programs, and these should be over before anything is done about them.
constexpr Seconds non_mpi_delay = 300ms;

std::string non_mpi_world_name() {
  return std::string(parts::non_mpi_prefix) + std::to_string(::getpid()) + "-" +
         std::to_string(std::hash<std::string>()(host_name()));
}

void take_own_descriptors(const std::set<int>& kept) {
  io::this_thread.has_own_descriptors = true;
  keep_only_descriptors(kept);
}

/// MPI_Finalize need not wait for the other ranks, and a shared file system may show their files late.
parts::World await_parts(const std::string& folder, const std::string& name, std::uint32_t ranks) {
  parts::World found;
  for (auto pause = 10ms; pause < 3s; pause *= 2) {
    for (parts::World& world : parts::find_worlds(folder)) {
      if (world.name == name && world.ranks == ranks) found = std::move(world);
    }
    if (found.is_complete()) break;
    std::this_thread::sleep_for(pause);
  }
  return found;
}

}  // namespace

bool Recording::is_wanted() { return !Settings::from_environment().folder.empty(); }

void Recording::report_abi_mismatch(const std::string& mpi_library) {
  if (Settings::from_environment().output.empty() || !is_first_by({"PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}))
    return;
  std::fprintf(stderr,
               "rankfit: warning: no profile, as the preloaded runtime does not fit this MPI library (%s)\n",
               mpi_library.c_str());
}

void Recording::report_unseen_start(const std::string& path) {
  if (!is_first_by({"PMIX_RANK", "PMI_RANK", "SLURM_PROCID"})) return;
  std::fprintf(
      stderr,
      "rankfit: warning: the program's MPI calls are not recorded, as it has started MPI past any "
      "preloaded library (through ctypes or RTLD_DEEPBIND, say); to record them, add %s to LD_PRELOAD\n",
      path.c_str());
}

Recording::Recording(const Setup& setup)
    : rank_(setup.rank),
      ranks_(setup.ranks),
      is_non_mpi_(setup.mpi == nullptr),
      collectors_(setup.collectors),
      write_files_(setup.write_files),
      settings_(Settings::from_environment(rank_ == 0 ? Settings::Warnings::on : Settings::Warnings::off)),
      world_(is_non_mpi_ && ranks_ == 1 ? non_mpi_world_name() : launch_name()),
      next_snapshot_(is_non_mpi_ ? non_mpi_delay : Seconds(rank_ / snapshots_per_second)) {
  prepare_folder();
  if (!is_non_mpi_ || ranks_ > 1) look_for_gpu_libraries();
  if (rank_ == 0 && environment(parts::watch_variable) == parts::first_watch) warn_of_stacked_threads();
  if (!is_non_mpi_) describe_node_once();
  counters_.emplace(is_non_mpi_ && settings_.counters.empty() ? "none" : settings_.counters,
                    settings_.is_watched && settings_.counters.empty()
                        ? read_start(parts::counters_path(settings_.folder, node_kind()))
                        : "");
  info_.emplace(rank_, setup.mpi_library);
  if (!path_.empty()) stacks_.emplace(settings_, path_, rank_, ranks_, setup.mpi, collectors_);
  begin_phases(settings_.skip > 0s);
  if (!is_non_mpi_) EventLog::start(ranks_);
  thread_.start([this](Seconds now) { return tick(now); },
                [this] { take_own_descriptors(counters_->descriptors()); });
  io::start(collectors_);
}

std::string Recording::path_of(std::uint32_t number, std::string_view suffix) const {
  return settings_.folder + "/" + parts::file_name(world_, ranks_, number, suffix);
}

void Recording::prepare_folder() {
  if (settings_.output.empty()) {
    // A job script may launch several times, and not every launcher names its launches.
    const std::string name = world_;
    for (int run = 2; ::access(path_of(rank_, parts::rank_suffix).c_str(), F_OK) == 0; ++run)
      world_ = name + "-run" + std::to_string(run);
  } else if (struct stat earlier{};
             ::stat(settings_.output.c_str(), &earlier) == 0 && !S_ISREG(earlier.st_mode)) {
    return warn("it is not a regular file");  // renaming would replace the device or pipe
  } else if (::mkdir(settings_.folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
    return warn(std::strerror(errno));
  }
  path_ = path_of(rank_, parts::rank_suffix);
  draft_ = path_ + ".draft";
  if (!settings_.output.empty()) ::unlink(path_.c_str());  // left by an earlier job that died
}

/// The first rank on each node tries to claim the file for that kind of node, and the winner fills it.
void Recording::describe_node_once() {
  if (std::exchange(has_described_node_, true) || path_.empty() ||
      !is_first_by({"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"}))
    return;
  const std::uint32_t kind = node_kind();
  const std::string path = path_of(kind, parts::node_suffix);
  const int claim = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (claim < 0) return;
  ::close(claim);
  const std::optional<std::string> xml = run_probe("node");
  const std::string draft = path + ".draft";
  PartFile file(draft, path);
  begin_record(file, schema::Kind::node)
      << R"(,"node_kind":)" << kind << R"(,"host":)" << parts::json_string(host_name()) << R"(,"hwloc":)"
      << (xml ? parts::json_string(*xml) : "null") << "}\n";
  file.commit();
}

Seconds Recording::tick(Seconds now) {
  EventLog* const log = EventLog::instance();
  const Seconds next_stretch = now + (log != nullptr ? std::chrono::nanoseconds(log->look_ahead()) : 1h);
  if (now >= settings_.skip) end_startup();
  if (now >= next_affinity_sample_) {
    sample_affinity(false);
    next_affinity_sample_ = now + std::clamp<Seconds>(now / 2, settings_.is_watched ? 500ms : 100ms, 2s);
  }
  if (now >= next_snapshot_) {
    if (now > non_mpi_delay && ranks_ > 1) glance_at_gpu_libraries();
    save(SaveReason::snapshot);
    describe_node_once();
    // Short jobs have much to lose early, so the pauses grow with the job's age.
    const Seconds shortest = std::max<Seconds>(500ms, Seconds(ranks_ / snapshots_per_second));
    // One that is only watched spares the file system: if it is killed early, it is no evidence anyway.
    const Seconds usual = std::max({shortest, std::min(now, usual_interval),
                                    settings_.is_watched ? std::max<Seconds>(15s, now / 10) : 0s});
    next_snapshot_ = now + (settings_.snapshot_interval > 0s ? settings_.snapshot_interval : usual);
  }
  const Seconds next_service = stacks_ ? now + stacks_->serve() : next_affinity_sample_;
  return std::min({next_affinity_sample_, next_snapshot_, next_service, next_stretch,
                   now < settings_.skip ? settings_.skip : next_affinity_sample_});
}

void Recording::sample_affinity(bool is_last) {
  affinity_.sample_threads(is_last);
  // That takes milliseconds, which would show in a very short job.
  if (!settings_.is_watched || next_affinity_sample_ > 10s) affinity_.sample_memory();
  std::string records = affinity_.records(rank_);
  const SignalLock::Held held(part_lock_);
  affinity_records_.swap(records);
}

void Recording::write_part(SaveReason reason) {
  if (path_.empty()) return;
  const io::Pause pause;
  PartFile file(draft_, path_);
  write_records(file, *info_, reason);
  write_events(file, rank_);
  write_gpu_traffic(file, rank_);
  write_gpu_use(file, rank_);
  file << affinity_records_;
  counters_->write(file, rank_);
  if (write_files_ != nullptr) write_files_(file, rank_, ranks_, settings_.folder.c_str());
  if (collectors_ != nullptr) collectors_->write(file, rank_);
  error_ = file.commit();
}

void Recording::save(SaveReason reason) noexcept {
  const SignalLock::Held held(part_lock_, 5s);  // its holder may be waiting for a file system that hangs
  if (!held.owns() || is_finished_) return;
  write_part(reason);
  is_finished_ = reason == SaveReason::finalize;
  if (is_finished_ && stacks_) stacks_->leave();
}

void Recording::finish() noexcept {
  io::stop();
  if (EventLog* log = EventLog::instance()) log->finish();
  try {
    if (collectors_ != nullptr) collectors_->stop();
    stop_sampling();
    thread_.stop();
    sample_affinity(true);
    look_for_gpu_libraries();
    note_gpus_in_use();
    if (stacks_)
      thread_.start([this](Seconds now) { return now + stacks_->serve(); }, [] { take_own_descriptors({}); });
  } catch (const std::exception&) {
    note_gap(Gap::out_of_memory);
  }
  const SignalLock::Held held(part_lock_);
  is_finished_ = true;
  write_part(SaveReason::finalize);
}

void Recording::leave() {
  thread_.stop();
  if (stacks_) stacks_->leave();
}

void Recording::withdraw() {
  io::stop();
  thread_.stop();
  const SignalLock::Held held(part_lock_);
  is_finished_ = true;
  // The files of the other ranks are theirs to remove.
  ranks_ == 1 ? parts::remove_files(settings_.folder, world_) : void(::unlink(path_.c_str()));
}

/// Once, from one rank; 'rankfit profile' speaks for itself.
void Recording::warn(const char* cause) {
  if (rank_ != 0 || settings_.output.empty() || std::exchange(has_warned_, true)) return;
  std::fprintf(stderr, "rankfit: warning: cannot write the profile %s (%s); the job is not affected\n",
               settings_.output.c_str(), cause);
}

void Recording::join_if_responsible() {
  if (settings_.output.empty() || rank_ != 0 || path_.empty() || std::exchange(has_joined_, true)) return;
  if (error_ == 0) {
    const parts::World world = await_parts(settings_.folder, world_, ranks_);
    const std::string draft = path_ + ".joined";
    const std::string destination = parts::destination(settings_.output, world);
    PartFile file(draft, destination);
    parts::write_profile(world, {}, [&](std::string_view text) { file << text; });
    error_ = file.commit();
    if (error_ == 0 && !world.is_complete()) {
      std::fprintf(stderr, "rankfit: warning: %s is partial: not every rank could write to its folder\n",
                   destination.c_str());
    }
  }
  if (error_ != 0) warn(std::strerror(error_));
  parts::remove_parts(settings_.folder, world_);
}

}  // namespace rankfit::runtime
