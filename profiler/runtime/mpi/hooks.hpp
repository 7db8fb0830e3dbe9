#pragma once

#include "profiler/runtime/mpi/freed_handles.hpp"
#include "profiler/runtime/mpi/recorder.hpp"

// What the wrappers call; calls.cmake says which calls which. A hook takes the leading arguments of its MPI
// function. It must never look at one that MPI ignores in that call, since such an argument may be invalid.
namespace rankfit::runtime {

struct Unused {
  template <class T>
  Unused(T /*argument*/) {}
};

/// The array of counts of a call, or of its large-count twin.
class Counts {
 public:
  Counts(const int* counts) : narrow_(counts) {}
  Counts(const MPI_Count* counts) : wide_(counts) {}

  MPI_Count operator[](std::size_t i) const { return narrow_ != nullptr ? narrow_[i] : wide_[i]; }

 private:
  const int* narrow_ = nullptr;
  const MPI_Count* wide_ = nullptr;
};

using Buffer = const void*;
using Count = MPI_Count;
using Type = MPI_Datatype;
using Types = const MPI_Datatype*;

// lifetime.cpp
bool matches_library_abi() noexcept;
void on_init() noexcept;
void on_finalize() noexcept;
#ifdef MPI_SESSION_NULL
void on_session_init(Unused, Unused, const MPI_Session*) noexcept;
void on_session_finalize(const MPI_Session*) noexcept;
#endif
void after_finalize() noexcept;
void on_abort() noexcept;
void on_error() noexcept;
void on_pcontrol(int level, const char* name) noexcept;

// topologies.cpp
void on_cart_create(Recorder&, Unused, int dimensions, const int* sizes, const int* periodic, int reorder,
                    const MPI_Comm*);
void on_graph_create(Recorder&, Unused, Unused, Unused, Unused, int reorder, const MPI_Comm*);
void on_dist_graph_create(Recorder&, Unused, Unused, Unused, Unused, Unused, Unused, Unused, int reorder,
                          const MPI_Comm*);
void on_dist_graph_create_adjacent(Recorder&, Unused, Unused, Unused, Unused, Unused, Unused, Unused, Unused,
                                   int reorder, const MPI_Comm*);

template <class Handle>
void note_freed(const Handle* handle) {
  if (handle != nullptr) FreedHandles::add(number_of(*handle));
}
inline void on_type_free(const MPI_Datatype* type) {
  note_freed(type);
  Recorder::forget_types();
}
inline void before_comm_free(Recorder& /*recorder*/, const MPI_Comm* communicator) {
  note_freed(communicator);
}
inline void on_other_world(Recorder& /*recorder*/) { note_gap(Gap::other_worlds); }

// These only keep the arguments that say whom a call waits for.
inline void before_probe(Recorder& recorder, int from, Unused, MPI_Comm communicator) {
  recorder.pending_peers().named.set(number_of(communicator), from);
}
inline void before_transfer(Recorder& recorder, Unused, Unused, Unused, int peer, Unused,
                            MPI_Comm communicator) {
  recorder.pending_peers().named.set(number_of(communicator), peer);
}
inline void before_sendrecv(Recorder& recorder, Unused, Unused, Unused, Unused, Unused, Unused, Unused,
                            Unused, int from, Unused, MPI_Comm communicator) {
  recorder.pending_peers().named.set(number_of(communicator), from);
}
inline void before_sendrecv_replace(Recorder& recorder, Unused, Unused, Unused, Unused, Unused, int from,
                                    Unused, MPI_Comm communicator) {
  recorder.pending_peers().named.set(number_of(communicator), from);
}
inline void before_waitall(Recorder& recorder, int count, const MPI_Request* requests) {
  recorder.pending_peers().requests.store(requests, std::memory_order_relaxed);
  recorder.pending_peers().request_count.store(count, std::memory_order_relaxed);
}
inline void before_wait(Recorder& recorder, const MPI_Request* request) {
  before_waitall(recorder, 1, request);
}
inline void keep_request(Recorder& recorder, Unused, Unused, Unused, int peer, Unused, MPI_Comm communicator,
                         const MPI_Request* request) {
  PendingPeers::Posted& posted = recorder.pending_peers().posted(number_of(*request));
  posted.request.store(number_of(*request), std::memory_order_relaxed);
  posted.peer.set(number_of(communicator), peer);
}

// Traffic is counted by its sender, when it is posted. A receive only gets its place in the order of events.
inline void on_send(Recorder& recorder, Unused, Count count, Type type, int to, int tag,
                    MPI_Comm communicator) {
  if (to != MPI_PROC_NULL) recorder.send(communicator, to, tag, count, type);
}
inline void on_matched_probe(Recorder& recorder, int from, int tag, MPI_Comm communicator) {
  if (from != MPI_PROC_NULL) recorder.number(EventKind::receive, communicator, from, tag, 0);
}
inline void on_matched_poll(Recorder& recorder, int from, int tag, MPI_Comm communicator,
                            const int* is_found) {
  if (*is_found != 0) on_matched_probe(recorder, from, tag, communicator);
}
inline void on_receive(Recorder& recorder, Unused, Unused, Unused, int from, int tag, MPI_Comm communicator) {
  on_matched_probe(recorder, from, tag, communicator);
}
inline void on_sendrecv(Recorder& recorder, Buffer buffer, Count count, Type type, int to, int tag, Unused,
                        Unused, Unused, int from, int from_tag, MPI_Comm communicator) {
  on_send(recorder, buffer, count, type, to, tag, communicator);
  on_matched_probe(recorder, from, from_tag, communicator);
}
inline void on_sendrecv_replace(Recorder& recorder, Buffer buffer, Count count, Type type, int to, int tag,
                                int from, int from_tag, MPI_Comm communicator) {
  on_send(recorder, buffer, count, type, to, tag, communicator);
  on_matched_probe(recorder, from, from_tag, communicator);
}
inline void before_cancel(Recorder& /*recorder*/) { EventLog::lose_receive_numbers(); }

// completions.cpp
void copy_awaited_requests(Recorder&) noexcept;
void after_waitall(EventLog&);
void after_test(EventLog&, Unused, const int* is_complete);
void after_testall(EventLog&, Unused, Unused, const int* are_complete);
void after_waitany(EventLog&, Unused, Unused, const int* index);
void after_waitsome(EventLog&, Unused, Unused, const int* count, const int* indices);

// persistent.cpp
void plan_send(Recorder&, Unused, Count, Type, int to, int tag, MPI_Comm);
void plan_partitioned_send(Recorder&, Unused, int partitions, Count, Type, int to, int tag, MPI_Comm);
void plan_receive(Recorder&, Unused, Unused, Unused, int from, int tag, MPI_Comm);
void plan_partitioned_receive(Recorder&, Unused, Unused, Unused, Unused, int from, int tag, MPI_Comm);
void keep_plan(MPI_Request, Plan);
void before_start(Recorder&, const MPI_Request*);
void before_startall(Recorder&, int count, const MPI_Request*);
void on_start(Recorder&, const MPI_Request*);
void on_startall(Recorder&, int count, const MPI_Request*);
void on_request_free(const MPI_Request*);

// one_sided.cpp
void on_put(Recorder&, Unused, Count, Type, int target, Unused, Unused, Unused, MPI_Win);
void on_get(Recorder&, Unused, Count, Type, int target, Unused, Unused, Unused, MPI_Win);
void on_accumulate(Recorder&, Unused, Count, Type, int target, Unused, Unused, Unused, Unused, MPI_Win);
void on_get_accumulate(Recorder&, Unused, Count, Type, Unused, Unused, Unused, int target, Unused,
                       Count target_count, Type target_type, MPI_Op, MPI_Win);
void on_fetch_and_op(Recorder&, Unused, Unused, Type, int target, Unused, MPI_Op, MPI_Win);
void on_compare_and_swap(Recorder&, Unused, Unused, Unused, Type, int target, Unused, MPI_Win);

// files.cpp
void before_file_call();
void before_file_close(Recorder&, const MPI_File*);
void after_file_open(Recorder&, Unused, const char* name, Unused, Unused, const MPI_File*);
void after_file_close(Recorder&);
void after_file_delete(Recorder&, const char* name);
void after_file_sync(Recorder&, MPI_File);
void after_file_call(Recorder&, MPI_File);
void after_file_read(Recorder&, MPI_File, Unused, Count, Type);
void after_file_write(Recorder&, MPI_File, Unused, Count, Type);
void after_file_read_at(Recorder&, MPI_File, Unused, Unused, Count, Type);
void after_file_write_at(Recorder&, MPI_File, Unused, Unused, Count, Type);

// collectives.cpp
void on_barrier(Recorder&, MPI_Comm);
void on_blocking_barrier(Recorder&, MPI_Comm);
void on_blocking_allreduce(Recorder&, Buffer, Buffer, Count, Type, MPI_Op, MPI_Comm);
void on_bcast(Recorder&, Unused, Count, Type, int root, MPI_Comm);
void on_reduce(Recorder&, Unused, Unused, Count, Type, Unused, int root, MPI_Comm);
void on_allreduce(Recorder&, Unused, Unused, Count, Type, Unused, MPI_Comm);
void on_scan(Recorder&, Unused, Unused, Count, Type, Unused, MPI_Comm);
void on_exscan(Recorder&, Unused, Unused, Count, Type, Unused, MPI_Comm);
void on_reduce_scatter(Recorder&, Unused, Unused, Counts, Type, Unused, MPI_Comm);
void on_reduce_scatter_block(Recorder&, Unused, Unused, Count, Type, Unused, MPI_Comm);
void on_gather(Recorder&, Unused, Count sent, Type sent_type, Unused, Count received, Type received_type,
               int root, MPI_Comm);
void on_gatherv(Recorder&, Unused, Count, Type, Unused, Unused, Unused, Unused, int root, MPI_Comm);
void on_scatter(Recorder&, Unused, Count sent, Type sent_type, Unused, Count received, Type received_type,
                int root, MPI_Comm);
void on_scatterv(Recorder&, Unused, Counts, Unused, Type, Unused, Unused, Unused, int root, MPI_Comm);
void on_allgather(Recorder&, Unused, Count sent, Type sent_type, Unused, Count received, Type received_type,
                  MPI_Comm);
void on_allgatherv(Recorder&, Unused, Count sent, Type sent_type, Unused, Counts received, Unused,
                   Type received_type, MPI_Comm);
void on_alltoall(Recorder&, Unused, Count sent, Type sent_type, Unused, Count received, Type received_type,
                 MPI_Comm);
void on_alltoallv(Recorder&, Buffer, Counts sent, Unused, Type sent_type, Unused, Counts received, Unused,
                  Type received_type, MPI_Comm);
void on_alltoallw(Recorder&, Buffer, Counts sent, Unused, Types sent_types, Unused, Counts received, Unused,
                  Types received_types, MPI_Comm);
void on_neighbor_allgather(Recorder&, Unused, Count, Type, Unused, Unused, Unused, MPI_Comm);
void on_neighbor_allgatherv(Recorder&, Unused, Count, Type, Unused, Unused, Unused, Unused, MPI_Comm);
void on_neighbor_alltoall(Recorder&, Unused, Count, Type, Unused, Unused, Unused, MPI_Comm);
void on_neighbor_alltoallv(Recorder&, Unused, Counts, Unused, Type, Unused, Unused, Unused, Unused, MPI_Comm);
void on_neighbor_alltoallw(Recorder&, Unused, Counts, Unused, Types, Unused, Unused, Unused, Unused,
                           MPI_Comm);

}  // namespace rankfit::runtime
