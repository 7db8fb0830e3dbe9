#pragma once

#include <cstdint>

#include "profiler/format/schema.hpp"

// NCCL loads our plugin by itself, and only in a job that uses it. The plugin knows NCCL's interface, and
// hands the operations to the library that records the rank.
namespace rankfit::runtime {

/// One member's side of a communicator. Any thread may use it, and it lasts as long as the process. Peers and
/// roots are NCCL's ranks.
class NcclCommunicator {
 public:
  virtual void send(int peer, std::uint64_t bytes) = 0;
  /// `bytes` is one member's block.
  virtual void collective(schema::NcclOperation operation, int root, std::uint64_t bytes) = 0;
  virtual void note_unknown_operation() = 0;

  /// The program has asked for a collective. No `collective` follows if a copy engine or a symmetric kernel
  /// runs it, nor, from NCCL 2.29 on, for a broadcast.
  virtual void request(schema::NcclOperation operation, int root, std::uint64_t bytes) = 0;
  virtual void note_unknown_request() = 0;
  /// When a graph is replayed, NCCL reports only the operations that reach the network.
  virtual void note_graph() = 0;

 protected:
  ~NcclCommunicator() = default;
};

struct NcclMember {
  std::uint64_t communicator;  // the same in all members
  int size;
  int position;
  int hosts;
  bool hears_of_graphs;
};

struct NcclSink {
  /// NCCL has loaded the plugin.
  void (*note_plugin)(bool has_made_way);
  /// Null for a communicator that is not to be counted.
  NcclCommunicator* (*open)(const NcclMember& member);
};

/// Each preloaded library that may record the rank defines this. One that does not record it asks the next.
using NcclSinkFinder = const NcclSink*();
inline constexpr const char* nccl_sink_symbol = "rankfit_nccl_sink_1";

}  // namespace rankfit::runtime
