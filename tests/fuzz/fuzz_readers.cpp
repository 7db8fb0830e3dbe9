#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <regex>
#include <sstream>

#include "analysis/run_data.hpp"
#include "core/matrix/matrix_file.hpp"
#include "core/process/environment.hpp"
#include "core/text.hpp"
#include "emitters/formats.hpp"
#include "emitters/launcher_queries.hpp"
#include "emitters/line/shown_line.hpp"
#include "measure/quality/suite.hpp"
#include "profiler/format/nccl/inspector.hpp"
#include "topology/allocation/host_list.hpp"
#include "topology/machine_file.hpp"
#include "topology/network/network_file.hpp"
#include "topology/node/hwloc_node.hpp"

// A libFuzzer target for the reader that RANKFIT_FUZZ names. Anything but a result or an InputError is a
// fault.

namespace rankfit {
namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

/// Its folder has nothing else that the text could name, such as a pipe among the descriptors.
std::string as_file(const std::string& text) {
  static const int file = ::memfd_create("input", 0);
  static const std::string link = [] {
    const std::filesystem::path folder = fmt::format("fuzz-{}", environment("RANKFIT_FUZZ"));
    std::filesystem::remove_all(folder);
    std::filesystem::create_directory(folder);
    std::filesystem::create_symlink(fmt::format("/proc/self/fd/{}", file), folder / "input");
    return (folder / "input").string();
  }();
  require(::ftruncate(file, 0) == 0 && ::pwrite(file, text.data(), text.size(), 0) == std::ssize(text));
  return link;
}

void check(const Traffic& traffic) {
  require(traffic.ranks > 0 && traffic.ranks <= max_ranks);
  for (const Flow& flow : traffic.flows)
    require(flow.from.value < traffic.ranks && flow.to.value < traffic.ranks);
}

MachineDescription on_hosts(const std::string& hosts) {
  static const Node node = load_node("package:2 core:2 pu:2", {});
  MachineDescription description;
  description.nodes.set_default(node);
  description.hosts = parse_hosts(hosts, {});
  return description;
}

void fuzz_matrix(const std::string& text) {
  MatrixOptions options;
  if (text.size() % 3 == 0) options = {input_formats()[text.size() / 3 % 4], text.size() / 12 % 2, {}};
  LineReader lines("input", text);
  check(read_matrix_file(lines, options).traffic);
}

void fuzz_profile(const std::string& text) {
  LineReader lines("input", text);
  check(read_run(lines, {.traces = true, .phases = true}).profile.traffic);
}

void fuzz_network(const std::string& text) {
  LineReader lines("input", text);
  const Network network = read_network(lines);
  std::vector<std::string> names = network.hosts();
  if (names.empty() || names.size() > 256) return;
  MachineDescription description = on_hosts(compress_host_list(names));
  description.network = network;
  build_machine(parts_of(description));
}

void fuzz_machine(const std::string& text) {
  MachineDescription description = read_machine_file(as_file(text));
  if (description.is_abstract() || description.nodes.default_node() == nullptr || !description.hosts ||
      description.hosts->size() > 256)
    return;
  build_machine(parts_of(description));
  std::ostringstream out;
  write_machine_file(out, description);
}

void fuzz_gpus(const std::string& text) {
  static const Node node = load_node("package:2 core:2 pu:2", {});
  LineReader lines("input", text);
  if (is_inspector_dump(lines)) return check(read_inspector_dumps(lines).traffic);
  const Node described = read_gpu_topology(lines).added_to(node);
  for (const GpuLink& link : described.gpu_links) require(link.a < link.b && link.b < described.gpus.size());
}

void fuzz_placement(const std::string& text) {
  static const Machine machine = build_machine(parts_of(on_hosts("a,b")));
  if (text.starts_with("rankfit-bind")) return void(placement_in(read_bind_table(as_file(text)), machine, 4));
  LineReader lines("input", text);
  for (const Slot slot : detect_format(lines).read(lines, machine, 4)) require(slot.value < machine.slots());
}

/// Host files, suites and launch lines are simple enough to share their time.
void fuzz_lines(const std::string& text) {
  if (text.starts_with("version")) return void(Suite(as_file(text)));
  RecordedJob job(
      4, {}, {"./app"},
      MpiLibrary::from_version_text(text.size() % 2 == 0 ? "Open MPI v4.1.4" : "MPICH Version: 4.0.2"));
  for (const std::string_view word : words(text)) job.launch.emplace_back(word);
  shown_line(job.launch);
  if (own_format(job) != nullptr) return void(launch_options_of(job));
  static const std::regex long_range("-[0-9]{4}");
  if (std::regex_search(text, long_range)) return;  // a million hosts take seconds
  const std::vector<std::string> names = names_of(read_hostfile(as_file(text)));
  require(expand_host_list(compress_host_list(names), {}) == names);
}

struct Reader {
  std::string_view name;
  void (*read)(const std::string& text);
};

constexpr std::array readers{
    Reader{"matrix", fuzz_matrix},   Reader{"profile", fuzz_profile},     Reader{"network", fuzz_network},
    Reader{"machine", fuzz_machine}, Reader{"placement", fuzz_placement}, Reader{"lines", fuzz_lines},
    Reader{"gpus", fuzz_gpus}};

}  // namespace
}  // namespace rankfit

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace rankfit;
  static const Reader reader = find_by_name(readers, environment("RANKFIT_FUZZ"), "reader", {"RANKFIT_FUZZ"});
  try {
    reader.read({data, size});
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
