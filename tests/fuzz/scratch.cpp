#include "tests/fuzz/scratch.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <fstream>
#include <regex>

#include "core/process/environment.hpp"
#include "topology/node/hwloc_node.hpp"

namespace rankfit {
namespace {

std::filesystem::path made_anew(const std::filesystem::path& folder) {
  std::filesystem::remove_all(folder);
  std::filesystem::create_directory(folder);
  return folder;
}

// Some targets clear the environment.
const std::string own_folder = fmt::format("fuzz-{}", environment("RANKFIT_FUZZ"));

}  // namespace

void require(bool holds) {
  if (!holds) std::abort();
}

void check(const Traffic& traffic) {
  require(traffic.ranks > 0 && traffic.ranks <= max_ranks);
  for (const Flow& flow : traffic.flows)
    require(flow.from.value < traffic.ranks && flow.to.value < traffic.ranks);
}

std::string as_file(const std::string& text) {
  static const int file = ::memfd_create("input", 0);
  static const std::string link = [] {
    const std::filesystem::path path = made_anew(own_folder) / "input";
    std::filesystem::create_symlink(fmt::format("/proc/self/fd/{}", file), path);
    return path.string();
  }();
  require(::ftruncate(file, 0) == 0 && ::pwrite(file, text.data(), text.size(), 0) == std::ssize(text));
  return link;
}

std::filesystem::path empty_folder() { return made_anew(own_folder + ".files"); }

void write_file(const std::filesystem::path& path, const std::string& text) { std::ofstream(path) << text; }

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

bool has_long_range(const std::string& text) {
  static const std::regex long_range("-[0-9]{4}");
  return std::regex_search(text, long_range);
}

MachineDescription on_hosts(const std::string& hosts) {
  static const Node node = load_node("package:2 core:2 pu:2", {});
  MachineDescription description;
  description.nodes.set_default(node);
  description.hosts = parse_hosts(hosts, {});
  return description;
}

const Machine& two_hosts() {
  static const Machine machine = build_machine(parts_of(on_hosts("a,b")));
  return machine;
}

}  // namespace rankfit
