#include "profiler/runtime/mpi/hooks.hpp"

// A collective whose messages depend on the library's algorithm is recorded once, by the first rank of its
// communicator. One whose arguments name the pairs is recorded as pairs, by their senders.
namespace rankfit::runtime {
namespace {

/// One call on one communicator.
class Collective {
 public:
  Collective(Recorder& recorder, MPI_Comm communicator)
      : recorder_(recorder), group_(recorder.group(communicator)) {}

  bool is_inter() const { return group_.is_remote(); }
  bool is_root(int root) const { return root == (is_inter() ? MPI_ROOT : group_.own_rank()); }

  void record(Operation operation, int root, Count count, Type type) {
    if (is_inter()) note_gap(Gap::intercommunicator_collectives);
    record_block(operation, root, is_recorder() ? recorder_.bytes(count, type) : 0);
  }

  /// With the mean of the members' blocks.
  void record_uneven(Operation operation, Counts counts, Type type) {
    if (is_inter()) note_gap(Gap::intercommunicator_collectives);
    Count total = 0;
    for (int rank = 0; is_recorder() && rank < group_.size(); ++rank) total += counts[rank];
    record_block(operation, 0, (recorder_.bytes(total, type) + group_.size() / 2) / group_.size());
  }

  /// Puts the call in the order of events. Any blocks that this rank sends to named members follow it.
  Collective& order(const char* operation, int root = 0, std::uint64_t bytes = 0) {
    if (!is_ordered()) return *this;
    recorder_.order({.kind = EventKind::collective,
                     .peer = root,
                     .amount = bytes,
                     .operation = operation,
                     .communicator = group_.signature(),
                     .members = group_.size(),
                     .position = group_.own_rank()});
    return *this;
  }

  void send_to_root(int root, Count count, Type type) {
    if (root >= 0 && !is_root(root)) send(root, recorder_.bytes(count, type));
  }

  template <class BytesFor>
  void send_to_each(BytesFor bytes_for) {
    for (int rank = 0; rank < group_.size(); ++rank) {
      if (is_other(rank)) send(rank, bytes_for(rank));
    }
  }

  void send_to_each(Count count, Type type) {
    send_to_each([&](int) { return recorder_.bytes(count, type); });
  }

  /// A row that is the same for all takes one entry, not one for each peer.
  template <class BytesFor>
  void send_row(BytesFor bytes_for) {
    if (is_inter() || group_.size() <= 2) return send_to_each(bytes_for);
    const std::uint64_t first = bytes_for(group_.own_rank() == 0 ? 1 : 0);
    for (int rank = 0; rank < group_.size(); ++rank) {
      if (is_other(rank) && bytes_for(rank) != first) return send_to_each(bytes_for);
    }
    if (first == 0) return;
    recorder_.collective(Operation::alltoallv, group_, group_.own_rank(), first);
    order_block(schema::any, first);
  }

  template <class BytesFor>
  void send_to_neighbours(BytesFor bytes_for) {
    for (std::size_t i = 0; i < group_.neighbours().size(); ++i) {
      if (const int rank = group_.neighbours()[i]; rank != MPI_PROC_NULL) send(rank, bytes_for(i));
    }
  }

 private:
  bool is_recorder() const { return !is_inter() && group_.own_rank() == 0 && group_.size() > 1; }
  bool is_other(int rank) const { return is_inter() || rank != group_.own_rank(); }

  bool is_ordered() const { return !is_inter() && group_.size() > 1; }

  void record_block(Operation operation, int root, std::uint64_t bytes) {
    if (is_recorder()) recorder_.collective(operation, group_, root, bytes);
    order(operation_names[static_cast<std::size_t>(operation)], root, bytes);
  }

  void order_block(int rank, std::uint64_t bytes) {
    if (is_ordered()) recorder_.order({.kind = EventKind::block, .peer = rank, .amount = bytes});
  }

  void send(int rank, std::uint64_t bytes) {
    if (bytes == 0) return;
    recorder_.transfer(Channel::collective, group_, rank, bytes);
    order_block(rank, bytes);
  }

  Recorder& recorder_;
  PeerGroup& group_;
};

bool is_in_place(Buffer buffer) { return buffer == MPI_IN_PLACE; }  // NOLINT(performance-no-int-to-ptr)

}  // namespace

void on_barrier(Recorder& recorder, MPI_Comm communicator) {
  Collective(recorder, communicator).record(Operation::barrier, 0, 0, {});
}

void on_bcast(Recorder& recorder, Unused, Count count, Type type, int root, MPI_Comm communicator) {
  Collective call(recorder, communicator);
  if (!call.is_inter()) return call.record(Operation::bcast, root, count, type);
  if (call.is_root(root)) call.send_to_each(count, type);
}

void on_reduce(Recorder& recorder, Unused, Unused, Count count, Type type, Unused, int root,
               MPI_Comm communicator) {
  Collective call(recorder, communicator);
  if (call.is_inter()) return call.send_to_root(root, count, type);
  call.record(Operation::reduce, root, count, type);
}

void on_allreduce(Recorder& recorder, Unused, Unused, Count count, Type type, Unused, MPI_Comm communicator) {
  Collective(recorder, communicator).record(Operation::allreduce, 0, count, type);
}

/// A trace aligns the hosts' clocks by the calls in which all ranks meet.
static void note_sync_point(Recorder& recorder, MPI_Comm communicator) {
  const TraceHooks* trace = tracer;
  if (trace != nullptr && recorder.group(communicator).has_all_ranks())
    trace->note_sync_point(Recorder::this_thread.timer->started_at(), precise_now());
}

void on_blocking_barrier(Recorder& recorder, MPI_Comm communicator) {
  note_sync_point(recorder, communicator);
  on_barrier(recorder, communicator);
}

void on_blocking_allreduce(Recorder& recorder, Buffer sent, Buffer received, Count count, Type type,
                           MPI_Op operation, MPI_Comm communicator) {
  if (count > 0) note_sync_point(recorder, communicator);
  on_allreduce(recorder, sent, received, count, type, operation, communicator);
}

void on_scan(Recorder& recorder, Unused, Unused, Count count, Type type, Unused, MPI_Comm communicator) {
  Collective(recorder, communicator).record(Operation::scan, 0, count, type);
}

void on_exscan(Recorder& recorder, Unused, Unused, Count count, Type type, Unused, MPI_Comm communicator) {
  Collective(recorder, communicator).record(Operation::exscan, 0, count, type);
}

void on_reduce_scatter(Recorder& recorder, Unused, Unused, Counts counts, Type type, Unused,
                       MPI_Comm communicator) {
  Collective(recorder, communicator).record_uneven(Operation::reduce_scatter, counts, type);
}

void on_reduce_scatter_block(Recorder& recorder, Unused, Unused, Count count, Type type, Unused,
                             MPI_Comm communicator) {
  Collective(recorder, communicator).record(Operation::reduce_scatter_block, 0, count, type);
}

void on_gather(Recorder& recorder, Unused, Count sent, Type sent_type, Unused, Count received,
               Type received_type, int root, MPI_Comm communicator) {
  Collective call(recorder, communicator);
  if (call.is_inter()) return call.send_to_root(root, sent, sent_type);
  if (call.is_root(root)) return call.record(Operation::gather, root, received, received_type);
  call.record(Operation::gather, root, sent, sent_type);
}

void on_gatherv(Recorder& recorder, Unused, Count count, Type type, Unused, Unused, Unused, Unused, int root,
                MPI_Comm communicator) {
  Collective(recorder, communicator).order("gatherv", root).send_to_root(root, count, type);
}

void on_scatter(Recorder& recorder, Unused, Count sent, Type sent_type, Unused, Count received,
                Type received_type, int root, MPI_Comm communicator) {
  Collective call(recorder, communicator);
  if (call.is_inter()) {
    if (call.is_root(root)) call.send_to_each(sent, sent_type);
  } else if (call.is_root(root)) {
    call.record(Operation::scatter, root, sent, sent_type);
  } else {
    call.record(Operation::scatter, root, received, received_type);
  }
}

void on_scatterv(Recorder& recorder, Unused, Counts counts, Unused, Type type, Unused, Unused, Unused,
                 int root, MPI_Comm communicator) {
  Collective call(recorder, communicator);
  call.order("scatterv", root);
  if (call.is_root(root)) call.send_to_each([&](int rank) { return recorder.bytes(counts[rank], type); });
}

void on_allgather(Recorder& recorder, Unused, Count sent, Type sent_type, Unused, Count received,
                  Type received_type, MPI_Comm communicator) {
  Collective call(recorder, communicator);
  if (call.is_inter()) return call.send_to_each(sent, sent_type);
  call.record(Operation::allgather, 0, received, received_type);
}

void on_allgatherv(Recorder& recorder, Unused, Count sent, Type sent_type, Unused, Counts received, Unused,
                   Type received_type, MPI_Comm communicator) {
  Collective call(recorder, communicator);
  if (call.is_inter()) return call.send_to_each(sent, sent_type);
  call.record_uneven(Operation::allgatherv, received, received_type);
}

void on_alltoall(Recorder& recorder, Unused, Count sent, Type sent_type, Unused, Count received,
                 Type received_type, MPI_Comm communicator) {
  Collective call(recorder, communicator);
  if (call.is_inter()) return call.send_to_each(sent, sent_type);
  call.record(Operation::alltoall, 0, received, received_type);
}

void on_alltoallv(Recorder& recorder, Buffer buffer, Counts sent, Unused, Type sent_type, Unused,
                  Counts received, Unused, Type received_type, MPI_Comm communicator) {
  const Counts counts = is_in_place(buffer) ? received : sent;
  Type type = is_in_place(buffer) ? received_type : sent_type;
  Collective(recorder, communicator).order("alltoallv").send_row([&](int rank) {
    return recorder.bytes(counts[rank], type);
  });
}

void on_alltoallw(Recorder& recorder, Buffer buffer, Counts sent, Unused, Types sent_types, Unused,
                  Counts received, Unused, Types received_types, MPI_Comm communicator) {
  const Counts counts = is_in_place(buffer) ? received : sent;
  const Types types = is_in_place(buffer) ? received_types : sent_types;
  Collective(recorder, communicator).order("alltoallv").send_row([&](int rank) {
    return recorder.bytes(counts[rank], types[rank]);
  });
}

void on_neighbor_allgather(Recorder& recorder, Unused, Count count, Type type, Unused, Unused, Unused,
                           MPI_Comm communicator) {
  Collective(recorder, communicator).order("neighbor").send_to_neighbours([&](std::size_t) {
    return recorder.bytes(count, type);
  });
}

void on_neighbor_allgatherv(Recorder& recorder, Unused, Count count, Type type, Unused, Unused, Unused,
                            Unused, MPI_Comm communicator) {
  Collective(recorder, communicator).order("neighbor").send_to_neighbours([&](std::size_t) {
    return recorder.bytes(count, type);
  });
}

void on_neighbor_alltoall(Recorder& recorder, Unused, Count count, Type type, Unused, Unused, Unused,
                          MPI_Comm communicator) {
  Collective(recorder, communicator).order("neighbor").send_to_neighbours([&](std::size_t) {
    return recorder.bytes(count, type);
  });
}

void on_neighbor_alltoallv(Recorder& recorder, Unused, Counts counts, Unused, Type type, Unused, Unused,
                           Unused, Unused, MPI_Comm communicator) {
  Collective(recorder, communicator).order("neighbor").send_to_neighbours([&](std::size_t i) {
    return recorder.bytes(counts[i], type);
  });
}

void on_neighbor_alltoallw(Recorder& recorder, Unused, Counts counts, Unused, Types types, Unused, Unused,
                           Unused, Unused, MPI_Comm communicator) {
  Collective(recorder, communicator).order("neighbor").send_to_neighbours([&](std::size_t i) {
    return recorder.bytes(counts[i], types[i]);
  });
}

}  // namespace rankfit::runtime
