#include <array>
#include <sstream>

#include "analysis/run_data.hpp"
#include "core/matrix/matrix_file.hpp"
#include "core/process/environment.hpp"
#include "core/text.hpp"
#include "emitters/formats.hpp"
#include "emitters/launcher_queries.hpp"
#include "emitters/line/shown_line.hpp"
#include "measure/quality/suite.hpp"
#include "planner/discovery/processes.hpp"
#include "profiler/format/nccl/inspector.hpp"
#include "tests/fuzz/scratch.hpp"
#include "tests/fuzz/targets.hpp"
#include "topology/allocation/host_list.hpp"
#include "topology/distance_matrix.hpp"
#include "topology/machine_file.hpp"
#include "topology/network/network_file.hpp"
#include "topology/node/hwloc_node.hpp"

// A libFuzzer target for the reader that RANKFIT_FUZZ names. Anything but a result or an InputError is a
// fault.

namespace rankfit {
namespace {

void fuzz_matrix(const std::string& text) {
  const std::size_t choice = text.size() / 3;
  const std::size_t known = input_formats().size();
  MatrixOptions options;
  if (text.size() % 3 == 0) options = {input_formats()[choice % known], choice / known % 2, {}};
  LineReader lines("input", text);
  check(read_matrix_file(lines, options).traffic);
}

void fuzz_distances(const std::string& text) {
  const DistanceMatrix matrix = read_distance_matrix(as_file(text));
  require(matrix.distances.size() == std::size_t{matrix.slots} * matrix.slots);
}

void fuzz_inspector(const std::string& text) {
  LineReader lines("input", text);
  if (is_inspector_dump(lines)) check(read_inspector_dumps(lines).traffic);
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

void fuzz_node(const std::string& text) {
  MachineDescription description = on_hosts("a,b");
  description.nodes.set_default(node_from_xml(text, {"input"}));
  build_machine(parts_of(description));
}

void fuzz_gpus(const std::string& text) {
  static const Node node = load_node("package:2 core:2 pu:2", {});
  LineReader lines("input", text);
  const Node described = read_gpu_topology(lines).added_to(node);
  for (const GpuLink& link : described.gpu_links) require(link.a < link.b && link.b < described.gpus.size());
}

void fuzz_placement(const std::string& text) {
  const Machine& machine = two_hosts();
  if (text.starts_with("rankfit-bind")) return void(placement_in(read_bind_table(as_file(text)), machine, 4));
  LineReader lines("input", text);
  for (const Slot slot : detect_format(lines).read(lines, machine, 4)) require(slot.value < machine.slots());
}

/// Host files, suites, the ranks' reports and recorded launch lines are simple enough to share their time.
void fuzz_lines(const std::string& text) {
  if (text.ends_with("\tend\n")) {
    for (const Process& process : parse_processes(text)) cpus_of(process);
    return;
  }
  if (text.starts_with("version")) return void(Suite(as_file(text)));
  RecordedJob job(
      4, {}, {"./app"},
      MpiLibrary::from_version_text(text.size() % 2 == 0 ? "Open MPI v4.1.4" : "MPICH Version: 4.0.2"));
  for (const std::string_view word : words(text)) job.launch.emplace_back(word);
  shown_line(job.launch);
  if (own_format(job) != nullptr) return void(launch_options_of(job));
  if (has_long_range(text)) return;
  const std::vector<std::string> names = names_of(read_hostfile(as_file(text)));
  require(expand_host_list(compress_host_list(names), {}) == names);
}

struct Reader {
  std::string_view name;
  void (*read)(const std::string& text);
};

constexpr std::array readers{
#ifdef RANKFIT_HAS_OTF2
    Reader{"otf2", fuzz_otf2},           Reader{"otf2-bytes", fuzz_otf2_bytes},
#endif
    Reader{"matrix", fuzz_matrix},       Reader{"distances", fuzz_distances},
    Reader{"profile", fuzz_profile},     Reader{"report", fuzz_report},
    Reader{"replay", fuzz_replay},       Reader{"parts", fuzz_parts},
    Reader{"inspector", fuzz_inspector}, Reader{"network", fuzz_network},
    Reader{"machine", fuzz_machine},     Reader{"node", fuzz_node},
    Reader{"gpus", fuzz_gpus},           Reader{"placement", fuzz_placement},
    Reader{"lines", fuzz_lines},         Reader{"batch", fuzz_batch},
    Reader{"launch", fuzz_launch},       Reader{"trial", fuzz_trial},
    Reader{"store", fuzz_store}};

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
