#include "profiler/runtime/gpu/gpu_libraries.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <sstream>

#include "profiler/parts/parts.hpp"
#include "profiler/runtime/counting/statistics.hpp"
#include "profiler/runtime/gpu/gpu_use.hpp"
#include "profiler/runtime/gpu/nccl_counts.hpp"
#include "profiler/runtime/recording/records.hpp"
#include "profiler/runtime/system/loaded_objects.hpp"
#include "profiler/runtime/system/process.hpp"

namespace rankfit::runtime {
namespace {

constexpr std::string_view plugin_name = "librankfit-nccl.so";

enum class Plugin : std::uint8_t { ours, another, none };
std::atomic<Plugin> named_plugin = Plugin::none;
std::atomic<bool> is_plugin_loaded = false;
std::atomic<bool> has_communicators = false;
std::atomic<bool> has_nccl = false;
std::atomic<bool> is_nccl_recent = false;
std::atomic<bool (*)()> is_inside_mpi = nullptr;

/// The file names of the libraries. The loader's own list has a lock, which a fork could leave taken in the
/// child.
class MappedFiles {
 public:
  MappedFiles() {
    std::istringstream maps(read_start("/proc/self/maps", SIZE_MAX));
    for (std::string line; std::getline(maps, line);) {
      if (line.find(" r-xp ") != std::string::npos) names_.push_back(line.substr(line.rfind('/') + 1));
    }
  }

  explicit MappedFiles(std::span<const LoadedObject> objects) {
    for (const LoadedObject& object : objects) names_.emplace_back(object.file_name());
  }

  bool has(std::string_view start) const {
    return std::ranges::any_of(names_, [&](const std::string& name) { return name.starts_with(start); });
  }
  bool has_gpu_driver() const { return has("libcuda.") || has("libamdhip64."); }

 private:
  std::vector<std::string> names_;
};

void note_libraries(const MappedFiles& files) {
  // NVSHMEM loads these as it starts, even if it is linked statically.
  if (files.has("nvshmem_")) note_gap(Gap::nvshmem);
  // UCC loads NCCL for MPI's own collectives. Whoever names a plugin may have linked it statically.
  if ((files.has("libnccl.") && !files.has("libucc_tl_nccl.")) ||
      (files.has("librccl.") && !files.has("libucc_tl_rccl.")) ||
      (named_plugin == Plugin::another && files.has_gpu_driver()))
    has_nccl = true;
}

NcclCommunicator* open_communicator(const NcclMember& member) try {
  has_communicators = true;
  if (const auto is_in_mpi = is_inside_mpi.load(); is_in_mpi != nullptr && is_in_mpi()) return nullptr;
  note_gpus_in_use();
  if (!member.hears_of_graphs && MappedFiles(loaded_objects()).has_gpu_driver())
    note_gap(Gap::nccl_within_hosts);
  return count_communicator(member);
} catch (const std::bad_alloc&) {
  note_gap(Gap::nccl_members);
  return nullptr;
}

/// One that has our interface loads the plugin with its first communicator, and so is unused until then.
bool has_profiler_interface(const LoadedObject& nccl) {
  constexpr int first_with_version_4 = 22700;
  const auto get_version = nccl.function<int(int*)>("ncclGetVersion");
  int version = 0;
  return get_version != nullptr && get_version(&version) == 0 && version >= first_with_version_4;
}

/// PyTorch links it whether or not it is used.
bool was_started(const LoadedObject& nvshmem) {
  const auto status = nvshmem.function<int()>("nvshmemid_init_status");
  return status == nullptr || status() != 0;
}

std::optional<Gap> missing_nccl_traffic() {
  if (is_plugin_loaded)
    return has_communicators || has_gap(static_cast<std::size_t>(Gap::nccl_other_plugin))
               ? std::nullopt
               : std::optional(Gap::nccl_interface);
  if (!has_nccl) return std::nullopt;
  if (named_plugin == Plugin::another) return Gap::nccl_other_plugin;
  if (named_plugin == Plugin::none) return Gap::nccl_not_collected;
  return is_nccl_recent ? std::nullopt : std::optional(Gap::nccl_interface);
}

}  // namespace

const NcclSink* nccl_sink(bool (*is_in_mpi)()) {
  static constexpr NcclSink sink{[](bool has_made_way) {
                                   if (has_made_way) note_gap(Gap::nccl_other_plugin);
                                   is_plugin_loaded = true;
                                 },
                                 open_communicator};
  is_inside_mpi = is_in_mpi;
  return &sink;
}

const NcclSink* next_nccl_sink() {
  auto* const find = reinterpret_cast<NcclSinkFinder*>(::dlsym(RTLD_NEXT, nccl_sink_symbol));
  return find != nullptr ? find() : (::dlerror(), nullptr);
}

void note_earlier_communicators() {
  const std::vector<LoadedObject> objects = loaded_objects();
  // UCC makes some for MPI itself.
  if (object_named(objects, plugin_name) != nullptr && object_named(objects, "libucc_tl_") == nullptr)
    note_gap(Gap::nccl_before_mpi);
}

void look_for_gpu_libraries() {
  const std::string plugin = environment(parts::nccl_plugin_variable);
  named_plugin = plugin.ends_with(plugin_name)        ? Plugin::ours
                 : plugin.empty() || plugin == "none" ? Plugin::none
                                                      : Plugin::another;
  const std::vector<LoadedObject> objects = loaded_objects();
  note_libraries(MappedFiles(objects));
  if (const LoadedObject* nvshmem = object_named(objects, "libnvshmem");
      nvshmem != nullptr && was_started(*nvshmem))
    note_gap(Gap::nvshmem);
  for (const char* name : {"libnccl.", "librccl."}) {
    if (const LoadedObject* nccl = object_named(objects, name))
      is_nccl_recent = has_profiler_interface(*nccl);
  }
}

void glance_at_gpu_libraries() { note_libraries(MappedFiles()); }

void write_gpu_traffic(PartFile& out, int rank) {
  write_nccl_counts(out, rank);
  if (const std::optional<Gap> gap = missing_nccl_traffic()) write_gap(out, *gap);
}

}  // namespace rankfit::runtime
