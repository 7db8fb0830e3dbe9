// rankfit-probe answers the runtime's questions about a node, outside the user's process.
#include <hwloc.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <string>

#include "profiler/probe/papi_events.hpp"

namespace {

/// A rank waits for the answer, so a library that hangs must not.
void limit_time() {
  constexpr unsigned seconds = 20;
  sigset_t none;
  ::sigemptyset(&none);
  std::signal(SIGALRM, SIG_DFL);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  ::alarm(seconds);
}

/// The whole node, not only the job's share of it.
bool print_node() {
  hwloc_topology_t topology = nullptr;
  char* xml = nullptr;
  int length = 0;
  if (hwloc_topology_init(&topology) != 0 ||
      hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED) != 0 ||
      hwloc_topology_load(topology) != 0 ||
      hwloc_topology_allow(topology, nullptr, nullptr, HWLOC_ALLOW_FLAG_ALL) != 0 ||
      hwloc_topology_export_xmlbuffer(topology, &xml, &length, 0) != 0) {
    return false;
  }
  return std::fputs(xml, stdout) >= 0;
}

/// One line for each name of the list.
bool print_counters(const std::string& list) {
  for (std::size_t at = 0; at < list.size();) {
    const std::string name = list.substr(at, list.find(',', at) - at);
    at += name.size() + 1;
#ifdef RANKFIT_HAS_PAPI
    std::puts(rankfit::probe::kernel_events(name).c_str());
#else
    std::puts("!rankfit was built without PAPI");
#endif
  }
  return true;
}

}  // namespace

int main(int argc, char** argv) try {
  limit_time();
  const std::string question = argc == 3 ? argv[1] : "";
  const bool answered =
      (question == "node" && print_node()) || (question == "counters" && print_counters(argv[2]));
  return answered && std::putchar('\0') != EOF ? 0 : 1;
} catch (const std::exception&) {
  return 1;
}
