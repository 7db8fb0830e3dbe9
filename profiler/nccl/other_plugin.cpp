#include "profiler/nccl/other_plugin.hpp"

#include <dlfcn.h>

#include <sstream>
#include <string>

#include "profiler/parts/parts.hpp"
#include "profiler/runtime/system/loaded_objects.hpp"
#include "profiler/runtime/system/process.hpp"

namespace rankfit::nccl {
namespace {

/// `library` is "nccl" or "rccl". The first setting counts.
std::string configured_plugin(const std::string& library) {
  const std::string own = runtime::environment("NCCL_CONF_FILE");
  const std::string setting = std::string(parts::nccl_plugin_variable) + "=";
  for (const std::string& path : {own.empty() ? runtime::environment("HOME") + "/." + library + ".conf" : own,
                                  "/etc/" + library + ".conf"}) {
    std::istringstream file(runtime::read_start(path, SIZE_MAX));
    for (std::string line; std::getline(file, line);) {
      if (line.starts_with(setting)) return line.substr(setting.size(), line.find('\r') - setting.size());
    }
  }
  return "";
}

bool has_profiler(const runtime::LoadedObject& object) {
  for (char version = '1'; version <= '9'; ++version) {
    if (object.find((std::string("ncclProfiler_v") + version).c_str()) != nullptr) return true;
  }
  return false;
}

void* open_library(const std::string& name) { return ::dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL); }

}  // namespace

void* open_other_plugin() {
  const std::vector<runtime::LoadedObject> objects = runtime::loaded_objects();
  const std::string library = object_named(objects, "librccl.") != nullptr ? "rccl" : "nccl";
  const std::string name = configured_plugin(library);
  const std::string stem = "lib" + library + "-profiler";
  void* plugin = open_library(name.empty() ? stem + ".so" : name);
  if (plugin == nullptr && !name.empty()) plugin = open_library(stem + "-" + name + ".so");
  if (const auto* network = object_named(objects, "lib" + library + "-net");
      plugin == nullptr && network != nullptr && has_profiler(*network))
    plugin = open_library(std::string(network->path));
  ::dlerror();
  return plugin;
}

}  // namespace rankfit::nccl
