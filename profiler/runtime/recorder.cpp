#include "profiler/runtime/recorder.hpp"

#include <pthread.h>

#include <algorithm>

namespace rankfit::runtime {
namespace {

std::atomic<bool> recording = false;
pthread_key_t thread_exit_key;
constinit GrowingList<Recorder> recorders;

}  // namespace

void Recorder::switch_on() {
  ::pthread_key_create(&thread_exit_key, [](void* recorder) {
    current_ = nullptr;
    seen_generation_ = 0;
    static_cast<Recorder*>(recorder)->has_thread_ = false;
  });
  recording = true;
  ++generation_;
}

void Recorder::switch_off() {
  recording = false;
  ++generation_;
}

bool Recorder::is_on() { return recording; }

/// A new thread carries on in the recorder of one that has ended, so short-lived threads add no memory.
Recorder& Recorder::adopt() {
  Recorder* found = nullptr;
  recorders.for_each([&](Recorder& recorder) {
    if (found == nullptr && !recorder.has_thread_.exchange(true)) found = &recorder;
  });
  if (found == nullptr) found = &recorders.add();
  ::pthread_setspecific(thread_exit_key, found);
  return *found;
}

Recorder* Recorder::renew() noexcept {
  seen_generation_ = generation_;
  if (!recording) return current_ = nullptr;
  try {
    if (current_ == nullptr) current_ = &adopt();
  } catch (const std::bad_alloc&) {
    note_gap(Gap::out_of_memory);
    return nullptr;
  }
  current_->routes_.fill({});
  current_->groups_.clear();
  current_->window_groups_.clear();
  return current_;
}

void Recorder::learn(TypeSize& entry, MPI_Datatype type) {
  const std::uint64_t generation = type_generation_;
  MPI_Count size = 0;
  REAL(PMPI_Type_size_x)(type, &size);
  entry = {type, generation, static_cast<std::uint64_t>(std::max<MPI_Count>(size, 0))};
}

void Recorder::learn(Route& route, MPI_Comm communicator, int rank) {
  const int peer = group(communicator).world_rank(rank);
  route = {communicator, rank, peer == PeerGroup::no_peer ? &nowhere_ : &ledger_->peer(Channel::send, peer)};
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

void Recorder::apply(const Effect& effect) {
  if (plan_ != nullptr) {
    plan_->push_back(effect);
  } else if (effect.members != nullptr) {
    ledger_->add_collective(*effect.members, effect.operation, effect.rank, effect.bytes);
  } else {
    ledger_->peer(effect.channel, effect.rank).add(effect.bytes);
  }
}

}  // namespace rankfit::runtime
