#include "profiler/parts/node_kind.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>

namespace rankfit::parts {

std::string read_start(const std::string& path, std::size_t most) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "re"), std::fclose);
  std::string text;
  std::array<char, 4096> buffer{};
  while (file && text.size() < most) {
    const std::size_t count = std::fread(buffer.data(), 1, buffer.size(), file.get());
    if (count == 0) break;
    text.append(buffer.data(), count);
  }
  return text;
}

std::uint32_t node_kind() {
  const std::string cpu_info = read_start("/proc/cpuinfo");
  const std::size_t model =
      std::min({cpu_info.find("model name"), cpu_info.find("CPU part"), cpu_info.size()});
  const char* stand_in = std::getenv("HWLOC_XMLFILE");
  std::string traits =
      cpu_info.substr(model, cpu_info.find('\n', model) - model) + (stand_in != nullptr ? stand_in : "");
  for (const char* file : {"cpu/online", "cpu/cpu0/topology/thread_siblings_list",
                           "cpu/cpu0/topology/core_siblings_list", "node/online", "node/node0/cpulist"}) {
    traits += read_start(std::string("/sys/devices/system/") + file);
  }
  return static_cast<std::uint32_t>(std::hash<std::string>()(traits) % 1'000'000'000);
}

}  // namespace rankfit::parts
