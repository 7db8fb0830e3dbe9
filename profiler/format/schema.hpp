#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// The vocabulary of docs/profile-format.md, for the writers and the decoder alike. The runtime includes this
/// header, so it needs no library.
namespace rankfit::schema {

inline constexpr std::string_view format_name = "rankfit-profile";
inline constexpr std::uint32_t format_version = 1;

/// A value, and how a profile spells it.
template <class Enum>
struct Spelling {
  Enum value;
  std::string_view name;
};

enum class Kind : std::uint8_t {
  job,
  rank,
  phase,
  calls,
  traffic,
  collective,
  sizes,
  topology,
  affinity,
  counters,
  node,
  files,
  local_file,
  unrecorded,
  code,
  stacks,
  hang,
  symbols,
  trace,
  clock,
  events,
  nccl,
  gpus,
  stream,
  io,
  end
};
inline constexpr auto kinds = std::to_array<Spelling<Kind>>({
    {Kind::job, "job"},
    {Kind::rank, "rank"},
    {Kind::phase, "phase"},
    {Kind::calls, "calls"},
    {Kind::traffic, "traffic"},
    {Kind::collective, "collective"},
    {Kind::sizes, "sizes"},
    {Kind::topology, "topology"},
    {Kind::affinity, "residence"},
    {Kind::counters, "counters"},
    {Kind::node, "node"},
    {Kind::files, "files"},
    {Kind::local_file, "local_file"},
    {Kind::unrecorded, "unrecorded"},
    {Kind::code, "code"},
    {Kind::stacks, "stacks"},
    {Kind::hang, "hang"},
    {Kind::symbols, "symbols"},
    {Kind::trace, "trace"},
    {Kind::clock, "clock"},
    {Kind::events, "events"},
    {Kind::nccl, "nccl"},
    {Kind::gpus, "gpus"},
    {Kind::stream, "stream"},
    {Kind::io, "io"},
    {Kind::end, "end"},
});

/// How data gets to or from a peer.
enum class Channel : std::uint8_t { send, put, get, collective };
inline constexpr auto channels = std::to_array<Spelling<Channel>>({
    {Channel::send, "send"},
    {Channel::put, "put"},
    {Channel::get, "get"},
    {Channel::collective, "collective"},
});

/// An event starts with the number of its kind.
enum class EventKind : std::uint8_t { send, receive, wait, collective, block, other };

/// Messages between two ranks are numbered in lanes, by their tags, since MPI keeps the order only of those
/// with one tag.
inline constexpr int lanes = 8;
/// As a peer or a lane, it stands for a wildcard; as the peer of a block, for all other members.
inline constexpr int any = -1;

/// NCCL makes sends of its other collectives. Only an all-reduce may take trees in the place of a ring.
enum class NcclOperation : std::uint8_t {
  allreduce,
  tree_allreduce,
  allgather,
  reduce_scatter,
  bcast,
  reduce
};
inline constexpr auto nccl_operations = std::to_array<Spelling<NcclOperation>>({
    {NcclOperation::allreduce, "allreduce"},
    {NcclOperation::tree_allreduce, "tree_allreduce"},
    {NcclOperation::allgather, "allgather"},
    {NcclOperation::reduce_scatter, "reduce_scatter"},
    {NcclOperation::bcast, "bcast"},
    {NcclOperation::reduce, "reduce"},
});

/// By the name that NCCL gives a collective.
inline constexpr auto nccl_functions = std::to_array<Spelling<NcclOperation>>({
    {NcclOperation::allreduce, "AllReduce"},
    {NcclOperation::allgather, "AllGather"},
    {NcclOperation::reduce_scatter, "ReduceScatter"},
    {NcclOperation::bcast, "Broadcast"},
    {NcclOperation::reduce, "Reduce"},
});

enum class Collector : std::uint8_t { samples, locks, openmp, openacc, trace, nccl, cuda, io };
inline constexpr auto collectors = std::to_array<Spelling<Collector>>({
    {Collector::samples, "samples"},
    {Collector::locks, "locks"},
    {Collector::openmp, "openmp"},
    {Collector::openacc, "openacc"},
    {Collector::trace, "trace"},
    {Collector::nccl, "nccl"},
    {Collector::cuda, "cuda"},
    {Collector::io, "io"},
});

enum class IoInterface : std::uint8_t { posix, stdio, mpi };
inline constexpr auto io_interfaces = std::to_array<Spelling<IoInterface>>({
    {IoInterface::posix, "POSIX"},
    {IoInterface::stdio, "stdio"},
    {IoInterface::mpi, "MPI-IO"},
});

constexpr bool is_mpi_io(std::string_view function) { return function.starts_with("MPI_File_"); }

/// A read or write of fewer bytes is small, unless stdio buffers it.
inline constexpr std::uint64_t small_io_bytes = 4096;

enum class IoOperation : std::uint8_t {
  open,
  close,
  read,
  small_read,
  write,
  small_write,
  synchronous_write,  ///< to a file that was opened with O_SYNC or O_DSYNC
  flush,              ///< of a stream's buffer to the kernel
  sync,               ///< of a file to its disk
  other
};
inline constexpr auto io_operations = std::to_array<Spelling<IoOperation>>({
    {IoOperation::open, "open"},
    {IoOperation::close, "close"},
    {IoOperation::read, "read"},
    {IoOperation::small_read, "small read"},
    {IoOperation::write, "write"},
    {IoOperation::small_write, "small write"},
    {IoOperation::synchronous_write, "synchronous write"},
    {IoOperation::flush, "flush"},
    {IoOperation::sync, "sync"},
    {IoOperation::other, "other"},
});

/// What the CUDA collector counts. A `call` is the time that the CPU spent in a function of CUDA.
enum class GpuWork : std::uint8_t { kernel, to_gpu, from_gpu, within_gpu, between_gpus, set, call, idle };
inline constexpr auto gpu_works = std::to_array<Spelling<GpuWork>>({
    {GpuWork::kernel, "kernel"},
    {GpuWork::to_gpu, "copy to GPU"},
    {GpuWork::from_gpu, "copy from GPU"},
    {GpuWork::within_gpu, "copy within GPU"},
    {GpuWork::between_gpus, "copy between GPUs"},
    {GpuWork::set, "memset"},
    {GpuWork::call, "call"},
    {GpuWork::idle, "idle"},
});

/// The name of a copy to or from memory that is not pinned.
inline constexpr const char* pageable_copy = "pageable";

/// How a collector fared with the tool interface of OpenMP, OpenACC or CUDA.
enum class ToolState : std::uint8_t {
  attached,
  no_targets,  ///< Attached, to a runtime that does not report target regions.
  other_tool,  ///< The user has named another tool.
  libgomp,     ///< The runtime has no tool interface.
  failed,      ///< The record says why.
  unused       ///< The program started no runtime.
};
inline constexpr auto tool_states = std::to_array<Spelling<ToolState>>({
    {ToolState::attached, "attached"},
    {ToolState::no_targets, "no targets"},
    {ToolState::other_tool, "other tool"},
    {ToolState::libgomp, "libgomp"},
    {ToolState::failed, "failed"},
    {ToolState::unused, "unused"},
});

template <class Enum, std::size_t size>
constexpr bool is_indexed_by_value(const std::array<Spelling<Enum>, size>& table) {
  for (std::size_t row = 0; row < size; ++row) {
    if (static_cast<std::size_t>(table[row].value) != row) return false;
  }
  return true;
}
static_assert(is_indexed_by_value(kinds) && is_indexed_by_value(channels) &&
              is_indexed_by_value(nccl_operations) && is_indexed_by_value(gpu_works) &&
              is_indexed_by_value(collectors) && is_indexed_by_value(tool_states) &&
              is_indexed_by_value(io_interfaces) && is_indexed_by_value(io_operations));

constexpr std::string_view name_of(Kind kind) { return kinds[static_cast<std::size_t>(kind)].name; }
constexpr std::string_view name_of(Collector collector) {
  return collectors[static_cast<std::size_t>(collector)].name;
}
constexpr std::string_view name_of(GpuWork work) { return gpu_works[static_cast<std::size_t>(work)].name; }
constexpr std::string_view name_of(IoInterface interface) {
  return io_interfaces[static_cast<std::size_t>(interface)].name;
}
constexpr std::string_view name_of(IoOperation operation) {
  return io_operations[static_cast<std::size_t>(operation)].name;
}
constexpr std::string_view name_of(ToolState state) {
  return tool_states[static_cast<std::size_t>(state)].name;
}

/// Nothing for a name that only another version knows.
template <class Enum, std::size_t size>
constexpr std::optional<Enum> value_named(const std::array<Spelling<Enum>, size>& table,
                                          std::string_view name) {
  for (const Spelling<Enum>& row : table) {
    if (row.name == name) return row.value;
  }
  return std::nullopt;
}

/// A record starts with this and the name of its kind, so a reader can skip it without parsing it.
inline constexpr std::string_view record_prefix = R"({"kind":")";

/// A record up to the comma before its second field. It allocates; a signal handler uses `begin_record`.
inline std::string record_start(Kind kind) {
  return std::string(record_prefix).append(name_of(kind)).append("\"");
}

}  // namespace rankfit::schema
