#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

// What the collector uses of CUPTI, so that building needs none of NVIDIA's headers. A record only grows at
// its end, so these starts hold from CUDA 11 to 13. tests/programs/gpu/cupti_declarations.cpp checks them.
namespace rankfit::cupti {

using Result = int;
inline constexpr Result success = 0;
inline constexpr Result has_another_subscriber = 39;

/// Of CUDA 11.0, and of CUDA 14.
inline constexpr std::uint32_t first_version = 13;
inline constexpr std::uint32_t first_unknown_version = 140000;

enum class Domain : std::uint32_t { driver = 1, runtime = 2 };
enum class Site : std::uint32_t { enter = 0, exit = 1 };

inline constexpr std::uint32_t most_callback_ids = 2048;

/// "cudaMemcpyAsync" of "cudaMemcpyAsync_ptsz_v7000", and nothing of a function that neither starts work nor
/// waits.
inline std::string_view collected_name(std::string_view name) {
  name.remove_prefix(std::min(name.size(), name.find_first_not_of('_')));
  name = name.substr(0, name.find('_'));
  const std::string_view verb =
      name.substr(std::min<std::size_t>(name.size(), name.starts_with("cuda") ? 4 : 2));
  const bool is_collected = (verb.starts_with("Launch") && verb != "LaunchHostFunc") ||
                            verb == "GraphLaunch" || verb.starts_with("Memcpy") ||
                            verb.starts_with("Memset") || verb.ends_with("Synchronize");
  return is_collected ? name : "";
}

struct CallbackData {
  Site site;
  const char* function_name;
  const void* parameters;
  void* return_value;
  const char* symbol_name;
  void* context;
  std::uint32_t context_id;
  std::uint64_t* correlation_data;
  std::uint32_t correlation_id;
};

/// Each record starts with it.
enum class Kind : std::uint32_t { memcpy = 1, memset = 2, concurrent_kernel = 10, peer_memcpy = 22 };

struct Kernel {
  Kind kind;
  std::uint32_t caches_and_registers;
  std::uint64_t global_caches;
  std::uint64_t start;
  std::uint64_t end;
  std::uint64_t completed;
  std::uint32_t device;
  std::uint32_t context;
  std::uint32_t stream;
  std::int32_t grid_block_and_memory[10];  // NOLINT(*-c-arrays)
  std::uint32_t correlation_id;
  std::int64_t grid_id;
  const char* name;
};

enum class CopyKind : std::uint8_t {
  host_to_device = 1,
  device_to_host = 2,
  host_to_array = 3,
  array_to_host = 4,
  host_to_host = 9,
  peer_to_peer = 10
};
inline constexpr std::uint8_t pageable_memory = 1;

/// The records of both kinds of copy, and of a memset, start alike.
struct Transfer {
  Kind kind;
  CopyKind copy_kind;
  std::uint8_t source_memory;
  std::uint8_t destination_memory;
  std::uint8_t flags;
  std::uint64_t bytes;
  std::uint64_t start;
  std::uint64_t end;
  std::uint32_t device;
  std::uint32_t context;
  std::uint32_t stream;
  std::uint32_t correlation_id;  // not of a copy between peers
};

struct PeerCopy {
  Transfer transfer;
  std::uint32_t contexts_and_devices[3];  // NOLINT(*-c-arrays)
  std::uint32_t correlation_id;
};

inline constexpr std::uint32_t flush_of_ended_work = 0;
inline constexpr std::uint32_t forced_flush = 1;

using Callback = void(void* user_data, Domain domain, std::uint32_t id, const CallbackData* data);
using BufferRequest = void(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records);
using BufferReturn = void(void* context, std::uint32_t stream, std::uint8_t* buffer, std::size_t size,
                          std::size_t used);

struct Functions {
  Result (*get_version)(std::uint32_t* version);
  Result (*get_result_string)(Result result, const char** text);
  Result (*get_timestamp)(std::uint64_t* nanoseconds);
  Result (*subscribe)(void** subscriber, Callback* callback, void* user_data);
  Result (*unsubscribe)(void* subscriber);
  Result (*get_callback_name)(Domain domain, std::uint32_t id, const char** name);
  Result (*enable_callback)(std::uint32_t enable, void* subscriber, Domain domain, std::uint32_t id);
  Result (*register_buffers)(BufferRequest* request, BufferReturn* give_back);
  Result (*enable)(Kind kind);
  Result (*next_record)(std::uint8_t* buffer, std::size_t used, const Kind** record);
  Result (*dropped_records)(void* context, std::uint32_t stream, std::size_t* count);
  Result (*flush_all)(std::uint32_t flags);
};

}  // namespace rankfit::cupti
