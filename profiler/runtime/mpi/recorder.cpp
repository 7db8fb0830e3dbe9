#include "profiler/runtime/mpi/recorder.hpp"

#include <pthread.h>

#include <algorithm>

#include "profiler/runtime/system/process.hpp"

namespace rankfit::runtime {
namespace {

std::atomic<bool> is_recording = false;
pthread_key_t thread_exit_key;
constinit AppendOnlyList<Recorder> recorders;

}  // namespace

void Recorder::switch_on() {
  ::pthread_key_create(&thread_exit_key, [](void* recorder) {
    this_thread = {};
    static_cast<Recorder*>(recorder)->has_thread_ = false;
  });
  is_recording = true;
  ++generation;
}

void Recorder::switch_off() {
  is_recording = false;
  ++generation;
}

bool Recorder::is_on() { return is_recording; }

/// A new thread carries on in the recorder of one that has ended, so short-lived threads add no memory.
Recorder& Recorder::adopt() {
  Recorder* found = nullptr;
  recorders.for_each([&](Recorder& recorder) {
    if (found == nullptr && !recorder.has_thread_.exchange(true)) found = &recorder;
  });
  if (found == nullptr) {
    static std::atomic<bool> has_one = false;
    if (has_one.exchange(true)) EventLog::abandon();
    found = &recorders.add();
  }
  ::pthread_setspecific(thread_exit_key, found);
  found->thread_stats_.thread = thread_id();
  return *found;
}

void Recorder::open_phase_stats(const Phase& phase) {
  phase_stats_ = nullptr;
  thread_stats_.phase_stats.for_each([&](PhaseStats& stats) {
    if (&stats.phase() == &phase) phase_stats_ = &stats;
  });
  if (phase_stats_ == nullptr) phase_stats_ = &thread_stats_.phase_stats.add(phase);
}

void Recorder::renew() noexcept {
  Recorder* recorder = this_thread.recorder;
  this_thread = {.seen_generation = generation,
                 .recorder = nullptr,
                 .calls = nullptr,
                 .timer = nullptr,
                 .is_logging = false};
  if (!is_recording) return;
  try {
    if (recorder == nullptr) recorder = &adopt();
    recorder->open_phase_stats(current_phase());
  } catch (const std::bad_alloc&) {
    return note_gap(Gap::out_of_memory);
  }
  recorder->forget_groups();
  this_thread.recorder = recorder;
  this_thread.calls = &recorder->phase_stats_->call(0);
  this_thread.timer = &recorder->thread_stats_.timer;
}

void Recorder::learn(TypeSize& entry, MPI_Datatype type) {
  const std::uint64_t seen = type_generation_;
  MPI_Count size = 0;
  REAL(PMPI_Type_size_x)(type, &size);
  entry = {type, seen, static_cast<std::uint64_t>(std::max<MPI_Count>(size, 0))};
}

void Recorder::learn(Route& route, MPI_Comm communicator, int rank, MPI_Count count, MPI_Datatype type) {
  Totals* totals = route.totals;
  if (totals == nullptr || route.communicator != communicator || route.rank != rank) {
    const int peer = group(communicator).world_rank(rank);
    totals = peer == PeerGroup::no_peer ? &nowhere_ : &phase_stats_->peer(Channel::send, peer);
    if (peer != PeerGroup::no_peer) {
      PendingPeers::Translated& known = pending_peers().translated(number_of(communicator), rank);
      known.peer.set(number_of(communicator), rank);
      known.world_rank = peer;
    }
  }
  const std::uint64_t seen = type_generation_;
  const std::uint64_t size = bytes(count, type);
  route = {
      communicator, rank, count,  type,
      seen,         size, totals, totals == &nowhere_ ? &nowhere_.count : &phase_stats_->size_class(size)};
}

Event Recorder::message(EventKind kind, MPI_Comm communicator, int rank, int tag, std::uint64_t bytes) {
  return {.kind = kind,
          .lane = static_cast<std::int8_t>(tag == MPI_ANY_TAG ? schema::any : lane_of(tag)),
          .peer = rank == MPI_ANY_SOURCE ? schema::any : group(communicator).world_rank(rank),
          .amount = bytes};
}

void Recorder::number_slowly(EventKind kind, MPI_Comm communicator, int rank, int tag,
                             std::uint64_t bytes) noexcept try {
  // With several threads, another may have freed the communicator during the call.
  if (EventLog::is_abandoned()) return;
  const Event event = message(kind, communicator, rank, tag, bytes);
  if (event.peer != schema::any)
    partners_[hash(communicator, rank) % partners_.size()] = {communicator, rank,
                                                              &message_counts_[event.peer]};
  order(event);
} catch (const std::bad_alloc&) {
  EventLog::abandon();
}

void Recorder::order(Event event) {
  static_assert(PeerGroup::no_peer == schema::any);
  if (plan_ != nullptr) return plan_->events.push_back(event);
  if (event.kind == EventKind::collective) {
    event.number = collective_counts_[event.communicator]++;
  } else if (event.kind != EventKind::block) {
    if (event.peer != schema::any && event.lane != schema::any) {
      event.number = message_counts_[event.peer][static_cast<std::size_t>(event.kind)][event.lane]++;
    } else if (event.kind == EventKind::receive) {
      EventLog::lose_receive_numbers();
    } else {
      return;  // it goes to another world
    }
  }
  if (this_thread.is_logging) EventLog::instance()->add(event);
}

void Recorder::forget_groups() {
  routes_.fill({});
  partners_.fill({});
  groups_.clear();
  window_groups_.clear();
}

PeerGroup& Recorder::group(MPI_Comm communicator) {
  PeerGroup*& known = groups_[communicator];
  if (known == nullptr) known = &PeerGroup::of(communicator);
  return *known;
}

PeerGroup& Recorder::window_group(MPI_Win window) {
  PeerGroup*& known = window_groups_[window];
  if (known == nullptr) known = &PeerGroup::of_window(window);
  return *known;
}

void Recorder::transfer(Channel channel, PeerGroup& group, int rank, std::uint64_t bytes) {
  if (const int peer = group.world_rank(rank); peer != PeerGroup::no_peer)
    apply({nullptr, {}, channel, peer, bytes});
}

void Recorder::collective(Operation operation, PeerGroup& group, int root, std::uint64_t bytes) {
  if (const Members* members = group.members()) apply({members, operation, {}, root, bytes});
}

void Recorder::apply(const TrafficUpdate& update) {
  if (plan_ != nullptr) {
    plan_->traffic.push_back(update);
  } else if (update.members != nullptr) {
    phase_stats_->add_collective(*update.members, update.operation, update.rank, update.bytes);
  } else {
    phase_stats_->peer(update.channel, update.rank).add(update.bytes);
    if (update.channel != Channel::collective) phase_stats_->size_class(update.bytes).add(1);
  }
}

}  // namespace rankfit::runtime
