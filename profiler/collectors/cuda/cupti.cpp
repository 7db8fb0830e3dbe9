#include "profiler/collectors/cuda/cupti.hpp"

#include <dlfcn.h>

#include <climits>
#include <stdexcept>
#include <string>
#include <vector>

#include "profiler/runtime/system/loaded_objects.hpp"
#include "profiler/runtime/system/process.hpp"

namespace rankfit::collectors::cuda {
namespace {

/// The endings of the libraries that the driver can serve, the newest first. One that is too new may crash.
std::vector<std::string> versions_for(const runtime::LoadedObject* driver) {
  int version = INT_MAX;
  if (const auto get = driver != nullptr ? driver->function<int(int*)>("cuDriverGetVersion") : nullptr)
    get(&version);
  std::vector<std::string> endings;
  for (const int major : {13, 12}) {
    if (version >= 1000 * major) endings.push_back("." + std::to_string(major));
  }
  for (int minor = 8; minor > 0; --minor) endings.push_back(".11." + std::to_string(minor));
  return endings;
}

/// The one that belongs to the program's own CUDA comes first.
std::vector<std::string> places_of_cupti() {
  const std::vector<runtime::LoadedObject> objects = runtime::loaded_objects();
  if (const auto* loaded = object_named(objects, "libcupti.")) return {std::string(loaded->path)};
  std::vector<std::string> folders{""};
  if (const auto* cudart = object_named(objects, "libcudart.so")) {
    const std::string folder(cudart->path.substr(0, cudart->path.rfind('/') + 1));
    folders.insert(folders.begin(),
                   {folder, folder + "../extras/CUPTI/lib64/", folder + "../../cuda_cupti/lib/"});
  }
  for (const std::string& home : {runtime::environment("CUDA_HOME"), std::string("/usr/local/cuda")}) {
    if (!home.empty()) folders.insert(folders.end(), {home + "/lib64/", home + "/extras/CUPTI/lib64/"});
  }
  const std::vector<std::string> versions = versions_for(object_named(objects, "libcuda."));
  std::vector<std::string> places;
  for (const std::string& folder : folders) {
    for (const std::string& version : versions)
      places.push_back(std::string(folder).append("libcupti.so").append(version));
  }
  return places;
}

void* open_cupti() {
  for (const std::string& place : places_of_cupti()) {
    if (void* handle = ::dlopen(place.c_str(), RTLD_NOW | RTLD_LOCAL)) return handle;
    ::dlerror();
  }
  throw std::runtime_error(
      "no libcupti.so was found that is no newer than the driver; add its folder to LD_LIBRARY_PATH, or set "
      "CUDA_HOME");
}

}  // namespace

void load_cupti() {
  void* const handle = open_cupti();
  cupti::Functions found{};
  const auto find = [&]<class Function>(Function*& function, const std::string& name) {
    function = reinterpret_cast<Function*>(::dlsym(handle, name.c_str()));
    if (function == nullptr)
      throw std::runtime_error("this CUPTI lacks " + name + "; use that of CUDA 11.1 or later");
  };
  find(found.get_version, "cuptiGetVersion");
  if (std::uint32_t version = 0; found.get_version(&version) != cupti::success ||
                                 version < cupti::first_version || version >= cupti::first_unknown_version)
    throw std::runtime_error("CUPTI has version " + std::to_string(version) +
                             ", whose records are unknown to this rankfit");
  find(found.get_result_string, "cuptiGetResultString");
  find(found.get_timestamp, "cuptiGetTimestamp");
  find(found.subscribe, "cuptiSubscribe");
  find(found.unsubscribe, "cuptiUnsubscribe");
  find(found.get_callback_name, "cuptiGetCallbackName");
  find(found.enable_callback, "cuptiEnableCallback");
  find(found.register_buffers, "cuptiActivityRegisterCallbacks");
  find(found.enable, "cuptiActivityEnable");
  find(found.next_record, "cuptiActivityGetNextRecord");
  find(found.dropped_records, "cuptiActivityGetNumDroppedRecords");
  find(found.flush_all, "cuptiActivityFlushAll");
  library = found;
}

void require(cupti::Result result) {
  if (result == cupti::success) return;
  if (result == cupti::has_another_subscriber)
    throw std::runtime_error("another tool holds CUPTI, such as Nsight, cuda-gdb or PyTorch's profiler");
  const char* text = nullptr;
  library.get_result_string(result, &text);
  throw std::runtime_error("CUPTI refused with " +
                           (text != nullptr ? text : "error " + std::to_string(result)));
}

}  // namespace rankfit::collectors::cuda
