#include "profiler/format/records/decoder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/containers/numbering.hpp"
#include "core/text.hpp"
#include "profiler/format/symbols/demangle.hpp"
#include "profiler/parts/parts.hpp"

namespace rankfit::decode {
namespace {

constexpr std::uint64_t highest_thread = 1 << 20;
constexpr std::uint64_t latest_ns = std::uint64_t{1} << 61;
constexpr std::uint32_t deepest_path = 1024;

/// An offset that lies in no file can come of a wrong guess at a frame, and is harmless.
constexpr std::uint64_t highest_offset = (std::uint64_t{1} << 48) - 1;

double seconds_field(const Record& record, const char* key) {
  return static_cast<double>(record.number(key)) * seconds_per_ns;
}

ModuleFile module_in(const Record& record, JsonValue element) {
  const auto pair = record.tuple<2>(element, "path, stamp");
  return {name_in(record, pair[0]), name_in(record, pair[1])};
}

std::vector<Run> members(const Record& record, std::uint32_t ranks) {
  std::vector<Run> runs;
  std::uint64_t size = 0;
  for (const JsonValue element : record.list("members")) {
    const auto entry = record.tuple<3>(element, "first, count, stride");
    const auto first = static_cast<std::int64_t>(record.number(entry[0], "member", ranks - 1));
    const auto count = static_cast<std::int64_t>(record.number(entry[1], "member count", ranks - size));
    std::int64_t stride = 0;
    if (entry[2].get(stride) != simdjson::SUCCESS || stride == 0 ||
        std::abs(static_cast<double>(stride)) > ranks)
      record.fail("a stride of the members is not a whole number within the job");
    const std::int64_t last = first + (count - 1) * stride;
    if (count == 0 || last < 0 || last >= ranks)
      record.fail("a run of members is empty, or leaves the job's ranks");
    runs.push_back({first, count, stride});
    size += count;
  }
  if (runs.empty()) record.fail("the collective has no members");
  return runs;
}

RankCalls calls(const Record& record, std::uint32_t rank) {
  const simdjson::dom::object functions = record.part("calls").json();
  RankCalls calls{rank, {}};
  calls.by_function.reserve(functions.size());
  for (const auto [name, element] : functions) {
    const auto entry = record.tuple<2>(element, "calls, nanoseconds");
    calls.by_function.emplace_back(
        name, CallCount{record.number(entry[0], "call count"), seconds_in(record, entry[1])});
  }
  return calls;
}

RankMessageSizes message_sizes(const Record& record) {
  RankMessageSizes sizes{phase(record)};
  for (const JsonValue element : record.list("sizes")) {
    const auto entry = record.tuple<2>(element, "least, messages");
    sizes.classes.push_back({record.number(entry[0], "size"), record.number(entry[1], "message count")});
  }
  return sizes;
}

RankUsage usage(const Record& record, std::uint32_t rank) {
  const auto value = [&](const char* key) { return static_cast<double>(record.number(key)); };
  const auto if_present = [&](const char* key, double factor = 1) {
    return record.has(key) ? std::optional(value(key) * factor) : std::nullopt;
  };
  return {.rank = rank,
          .user_seconds = if_present("user_ns", seconds_per_ns),
          .system_seconds = if_present("system_ns", seconds_per_ns),
          .peak_memory_bytes = if_present("peak_memory_bytes"),
          .minor_faults = if_present("minor_faults"),
          .major_faults = if_present("major_faults"),
          .voluntary_switches = if_present("voluntary_switches"),
          .involuntary_switches = if_present("involuntary_switches")};
}

std::map<std::uint32_t, double> numa_memory(const Record& affinity) {
  std::map<std::uint32_t, double> bytes;
  if (!affinity.has("numa_memory") || affinity.field("numa_memory").is_null()) return bytes;
  for (const JsonValue element : affinity.list("numa_memory")) {
    const auto entry = affinity.tuple<2>(element, "node, bytes");
    bytes[static_cast<std::uint32_t>(affinity.number(entry[0], "node", UINT32_MAX))] =
        static_cast<double>(affinity.number(entry[1], "byte count"));
  }
  return bytes;
}

RankSamples samples(const Record& record, const RankCode& code) {
  RankSamples result;
  result.dropped = record.number("dropped");
  result.unsampled_threads = record.number("dropped_threads");
  if (record.has("event")) result.event = name_in(record, record.field("event"));
  if (record.has("unavailable"))
    result.unavailable_event = {std::exchange(result.event, ""),
                                name_in(record, record.field("unavailable"))};
  const simdjson::dom::array entries = record.list("entries");
  result.samples.reserve(entries.size());
  for (const JsonValue element : entries) {
    const auto entry = record.tuple<4>(element, "thread, path, samples, weight");
    result.samples.push_back({code.rank, thread_in(record, entry[0]), path_in(record, entry[1], code.paths),
                              record.number(entry[2], "sample count"),
                              seconds_in(record, entry[3]) / (result.event.empty() ? 1 : seconds_per_ns)});
  }
  return result;
}

RankLocks locks(const Record& record, const RankCode& code) {
  RankLocks result;
  result.dropped = record.number("dropped");
  for (const JsonValue element : record.list("entries")) {
    const auto entry =
        record.tuple<9>(element, "thread, path, kind, address, acquisitions, contended, wait, hold, blamed");
    result.uses.push_back({code.rank, thread_in(record, entry[0]), path_in(record, entry[1], code.paths),
                           name_in(record, entry[2]), record.number(entry[3], "address", UINT64_MAX),
                           record.number(entry[4], "count"), record.number(entry[5], "count"),
                           seconds_in(record, entry[6]), seconds_in(record, entry[7]),
                           seconds_in(record, entry[8])});
  }
  return result;
}

RankRegions regions(const Record& record, const RankCode& code, schema::Collector collector) {
  RankRegions result{collector, value_named(schema::tool_states, record.text_view("state")),
                     record.number("dropped")};
  for (const JsonValue element : record.list("entries")) {
    const auto entry =
        record.tuple<8>(element, "kind, path, count, time, thread time, wait, imbalance, bytes");
    result.totals.push_back({code.rank, std::string(name_of(collector)), name_in(record, entry[0]),
                             path_in(record, entry[1], code.paths), PrefixTree::root,
                             record.number(entry[2], "count"), seconds_in(record, entry[3]),
                             seconds_in(record, entry[4]), seconds_in(record, entry[5]),
                             seconds_in(record, entry[6]), record.number(entry[7], "byte count")});
    if (RegionTotals& totals = result.totals.back(); totals.node != PrefixTree::root)
      totals.parent = code.paths.entries[totals.node - 1].parent;
  }
  return result;
}

RankCode code(const Record& record, std::uint32_t rank) {
  RankCode code{
      .rank = rank,
      .paths = paths(record),
      .has_unwinder = !record.has("no_unwinder"),
      .unknown_python = record.has("unknown_python") ? name_in(record, record.field("unknown_python")) : "",
      .dropped_threads = record.number("dropped_threads")};
  for (const JsonValue time : record.list("thread_cpu_ns"))
    code.thread_cpu_seconds.push_back(seconds_in(record, time));
  if (record.has("samples")) code.samples = samples(record.part("samples"), code);
  if (record.has("cuda")) code.cuda = cuda(record.part("cuda"), code);
  if (record.has("io")) code.io = io_uses(record.part("io"), code);
  if (record.has("locks")) code.locks = locks(record.part("locks"), code);
  for (const schema::Collector collector : {schema::Collector::openmp, schema::Collector::openacc}) {
    if (const std::string key(name_of(collector)); record.has(key.c_str()))
      code.regions.push_back(regions(record.part(key.c_str()), code, collector));
  }
  return code;
}

ModuleSymbols symbols(const Record& record) {
  ModuleSymbols symbols{module_in(record, record.field("module"))};
  if (record.has("fault")) symbols.fault = record.text("fault");
  const std::vector<std::string> names = record.texts("names");
  for (const JsonValue place : record.list("places")) {
    simdjson::dom::array items;
    if (place.get(items) != simdjson::SUCCESS || items.size() == 0 || (items.size() > 1 && names.empty()))
      record.fail("an entry is not of the form [offset, line...]");
    auto item = items.begin();
    symbols.places.push_back({record.number(*item, "offset", highest_offset), {}});
    while (++item != items.end()) {
      const auto line = record.tuple<3>(*item, "function, file, line");
      symbols.places.back().lines.push_back(
          {names[record.number(line[0], "name", names.size() - 1)],
           names[record.number(line[1], "name", names.size() - 1)],
           static_cast<std::uint32_t>(record.number(line[2], "line", UINT32_MAX))});
    }
  }
  return symbols;
}

std::vector<std::uint32_t> peers_in(const Record& thread, const char* key) {
  std::vector<std::uint32_t> peers;
  if (!thread.has(key)) return peers;
  for (const JsonValue peer : thread.list(key))
    peers.push_back(static_cast<std::uint32_t>(thread.number(peer, "peer", INT32_MAX)));
  return peers;
}

RankStacks stacks(const Record& record, std::uint32_t rank) {
  RankStacks stacks{paths(record)};
  for (const JsonValue element : record.list("threads")) {
    const Record thread = record.part(element, "thread");
    stacks.threads.push_back(
        {rank,
         static_cast<std::uint32_t>(thread.number("thread", UINT32_MAX)),
         path_in(thread, thread.field("path"), stacks.paths),
         thread.flag("blocked"),
         {peers_in(thread, "peers"), peers_in(thread, "communicator_peers"), thread.has("any_source")}});
  }
  return stacks;
}

Hang hang(const Record& record) {
  return {seconds_in(record, record.field("timeout_ns")), record.flag("aborted")};
}

RankClock rank_clock(const Record& record, std::uint32_t rank) {
  RankClock clock{rank, timestamp_in(record, record.field("origin_ns"))};
  for (const JsonValue element : record.list("meetings")) {
    const auto entry = record.tuple<3>(element, "number, begin, end");
    clock.sync_points[record.number(entry[0], "meeting")] = {timestamp_in(record, entry[1]),
                                                             timestamp_in(record, entry[2])};
  }
  return clock;
}

template <class NodeOf>
std::vector<TraceEvent> trace_events(const Record& record, const char* key, NodeOf node_of) {
  const simdjson::dom::array entries = record.list(key);
  std::vector<TraceEvent> events;
  events.reserve(entries.size());
  for (const JsonValue element : entries) {
    const auto entry = record.tuple<4>(element, "begin, duration, what, count");
    const std::int64_t begin = timestamp_in(record, entry[0]);
    const PrefixTree::Node node = node_of(entry[2]);
    events.push_back({begin, begin + timestamp_in(record, entry[1]), node, record.number(entry[3], "count")});
  }
  return events;
}

TracedCalls with_named_events(TracedCalls calls, const Record& record, const char* key) {
  Numbering<std::string> functions;
  calls.events =
      trace_events(record, key, [&](JsonValue name) { return functions.of(name_in(record, name)); });
  for (std::uint32_t number = 0; number < functions.size(); ++number)
    calls.functions.push_back(demangled(functions[number]));
  return calls;
}

TracedCalls stream(const Record& record, std::uint32_t rank) {
  return with_named_events({rank, static_cast<std::uint32_t>(record.number("stream", UINT32_MAX)),
                            record.number("gpu", UINT16_MAX)},
                           record, "work");
}

ProfileDetail trace(const Record& record, std::uint32_t rank) {
  const std::uint32_t thread = thread_in(record, record.field("thread"));
  if (!record.has("calls")) {
    return TracedSamples{rank, thread, trace_events(record, "samples", [&](JsonValue path) {
                           return static_cast<PrefixTree::Node>(record.number(path, "path", UINT32_MAX));
                         })};
  }
  return with_named_events({rank, thread}, record, "calls");
}

}  // namespace

double seconds_in(const Record& record, JsonValue value) {
  return static_cast<double>(record.number(value, "time", UINT64_MAX)) * seconds_per_ns;
}

std::int64_t timestamp_in(const Record& record, JsonValue value) {
  return static_cast<std::int64_t>(record.number(value, "time", latest_ns));
}

std::uint32_t thread_in(const Record& record, JsonValue value) {
  return static_cast<std::uint32_t>(record.number(value, "thread", highest_thread));
}

PrefixTree::Node path_in(const Record& record, JsonValue value, const RankPaths& paths) {
  return static_cast<PrefixTree::Node>(record.number(value, "path", paths.entries.size()));
}

std::string name_in(const Record& record, JsonValue text) {
  if (!text.is_string()) record.fail("a name is not a string");
  return percent_decoded(text.get_string().value());
}

Rank rank(const Record& record, std::uint32_t ranks) {
  return Rank(static_cast<std::uint32_t>(record.number("rank", ranks - 1)));
}

std::string phase(const Record& record) {
  return record.has("phase") ? record.text("phase") : std::string(parts::main_phase);
}

Times times(const Record& record) {
  const auto up_to = [&](const char* key, double most) {
    return record.has(key) ? std::min(seconds_field(record, key), std::max(0.0, most)) : 0;
  };
  const double wall = seconds_field(record, "wall_ns");
  const double in_mpi = seconds_field(record, "mpi_ns");
  return {wall, in_mpi, up_to("mpi_io_ns", in_mpi), up_to("io_ns", wall - in_mpi)};
}

RankPaths paths(const Record& record) {
  RankPaths paths;
  for (const JsonValue element : record.list("modules")) paths.modules.push_back(module_in(record, element));
  const simdjson::dom::array entries = record.list("paths");
  paths.entries.reserve(entries.size());
  std::vector<std::uint32_t> depths{0};
  for (const JsonValue element : entries) {
    const bool is_named = element.is_array() && element.get_array().size() == 2;
    std::array<JsonValue, 3> entry;
    if (is_named) std::ranges::copy(record.tuple<2>(element, "parent, name"), entry.begin());
    if (!is_named) entry = record.tuple<3>(element, "parent, module, offset");
    const auto parent = static_cast<std::uint32_t>(record.number(entry[0], "parent", paths.entries.size()));
    if (depths[parent] >= deepest_path)
      record.fail(fmt::format("a call path has over {} frames", deepest_path));
    depths.push_back(depths[parent] + 1);
    if (is_named) {
      paths.entries.push_back({parent, RankPaths::no_module, paths.names.size()});
      paths.names.push_back(name_in(record, entry[1]));
      continue;
    }
    if (paths.modules.empty()) record.fail("the record has paths, but no modules");
    paths.entries.push_back(
        {parent, static_cast<std::uint32_t>(record.number(entry[1], "module", paths.modules.size() - 1)),
         record.number(entry[2], "offset", highest_offset)});
  }
  return paths;
}

ProfileHeader header(const Record& record) {
  const auto ranks = static_cast<std::uint32_t>(record.number("ranks"));
  return {.ranks = ranks,
          .complete = record.flag("complete"),
          .launch = record.texts("launch"),
          .was_mapped = record.has("mapped") && record.flag("mapped"),
          .recorded_ranks = static_cast<std::uint32_t>(record.number("recorded_ranks", ranks))};
}

Job job(const Record& record) { return {record.text("mpi_library"), record.texts("program")}; }

RankSummary rank_summary(const Record& record, std::uint32_t ranks) {
  RankLoad load{rank(record, ranks), record.text("host"), record.text("cpus")};
  set_times(load, times(record));
  load.cpu_seconds = seconds_field(record, "user_ns") + seconds_field(record, "system_ns");
  load.peak_memory_bytes = record.number("peak_memory_bytes");
  if (record.has("node_kind")) load.node_kind = record.number("node_kind");
  if (record.has("cpu_wait_ns")) load.cpu_wait_seconds = seconds_field(record, "cpu_wait_ns");
  return {record.has("snapshot") && record.flag("snapshot"), std::move(load)};
}

PeerTraffic traffic(const Record& record, std::uint32_t ranks) {
  const std::string_view name = record.text_view("channel");
  const std::optional<schema::Channel> exact = value_named(schema::channels, name);
  const schema::Channel channel =
      exact ? *exact : find_by_name(schema::channels, name, "channel", record.where()).value;
  const Rank own = rank(record, ranks);
  PeerTraffic traffic{channel, phase(record)};
  const simdjson::dom::array peers = record.list("peers");
  traffic.flows.reserve(peers.size());
  for (const JsonValue element : peers) {
    const auto entry = record.tuple<3>(element, "peer, bytes, messages");
    const Rank peer(static_cast<std::uint32_t>(record.number(entry[0], "peer", ranks - 1)));
    const Volume volume{record.number(entry[1], "byte count"), record.number(entry[2], "message count")};
    traffic.flows.push_back(channel == schema::Channel::get ? Flow{peer, own, volume}
                                                            : Flow{own, peer, volume});
  }
  return traffic;
}

CollectiveCalls collective(const Record& record, std::uint32_t ranks) {
  const std::span<const Operation> table = operations();
  CollectiveCalls calls{&find_by_name(table, record.text_view("op"), "collective", record.where()),
                        members(record, ranks)};
  std::uint64_t member_count = 0;
  for (const Run& run : calls.members) member_count += run.count;
  for (const JsonValue element : record.list("series")) {
    const auto entry = record.tuple<3>(element, "root, bytes, calls");
    calls.series.push_back({static_cast<std::uint32_t>(record.number(entry[0], "root", member_count - 1)),
                            record.number(entry[1], "byte count"), record.number(entry[2], "call count")});
  }
  return calls;
}

std::vector<OpenedFile> files(const Record& record) {
  std::vector<OpenedFile> files;
  for (const JsonValue element : record.list("files")) {
    const auto entry = record.tuple<4>(element, "path, size, time, use");
    std::int64_t modified_ns = 0;
    if (entry[2].get(modified_ns) != simdjson::SUCCESS) record.fail("a file's time is not a whole number");
    files.push_back({name_in(record, entry[0]), record.number(entry[1], "size"), modified_ns,
                     name_in(record, entry[3]) == "written"});
  }
  return files;
}

LocalFile local_file(const Record& record, std::uint32_t ranks) {
  return {rank(record, ranks), name_in(record, record.field("path")),
          record.has("digest") ? std::optional(record.number("digest")) : std::nullopt};
}

Unrecorded unrecorded(const Record& record) {
  const std::string_view text = record.text_view("what");
  return {std::string(text), parts::gap_named(text)};
}

std::vector<CounterReading> counter_readings(const Record& record) {
  std::vector<CounterReading> readings;
  for (const JsonValue element : record.list("counters")) {
    const Record entry = record.part(element, "counter");
    CounterReading& reading = readings.emplace_back(CounterReading{entry.text("name")});
    if (entry.has("unavailable")) reading.fault = entry.text("unavailable");
    if (entry.has("value")) reading.value = static_cast<double>(entry.number("value"));
  }
  return readings;
}

std::optional<Node> node(const Record& record) {
  if (!record.has("hwloc") || !record.field("hwloc").is_string()) return std::nullopt;
  return Node{record.number("node_kind"), record.text("hwloc")};
}

std::optional<std::vector<std::uint64_t>> thread_cpu_ns(const Record& affinity) {
  simdjson::dom::array threads;
  if (affinity.json()["threads"].get(threads) != simdjson::SUCCESS) return std::nullopt;
  std::vector<std::uint64_t> times;
  for (const JsonValue thread : threads) {
    if (std::uint64_t time = 0; thread["cpu_ns"].get(time) == simdjson::SUCCESS) times.push_back(time);
  }
  return times;
}

std::vector<ThreadLoad> threads(const Record& affinity) {
  std::vector<ThreadLoad> found;
  for (const JsonValue element : affinity.list("threads")) {
    const Record thread = affinity.part(element, "thread");
    found.push_back({thread.text("allowed"), seconds_field(thread, "cpu_ns")});
    if (thread.has("cpu_wait_ns") && !thread.field("cpu_wait_ns").is_null())
      found.back().cpu_wait_seconds = seconds_field(thread, "cpu_wait_ns");
  }
  return found;
}

std::optional<double> cache_misses(const Record& counters) {
  std::optional<double> misses;
  simdjson::dom::array entries;
  if (counters.json()["counters"].get(entries) != simdjson::SUCCESS) return misses;
  for (const JsonValue counter : entries) {
    std::string_view name;
    double value = 0;
    if (counter["name"].get(name) == simdjson::SUCCESS && counter["value"].get(value) == simdjson::SUCCESS &&
        (name == "perf::CACHE-MISSES" || name == "PAPI_L3_TCM"))
      misses = std::max(0.0, value);
  }
  return misses;
}

void details(schema::Kind kind, const Record& record, std::uint32_t ranks, const DetailVisitor& visitor) {
  const auto own_rank = [&] { return rank(record, ranks).value; };
  switch (kind) {
    case schema::Kind::calls:
      if (counts_by_default(phase(record))) visitor.visit(calls(record, own_rank()));
      return;
    case schema::Kind::io:
      if (counts_by_default(phase(record))) visitor.visit(io(record, own_rank()));
      return;
    case schema::Kind::sizes:
      return visitor.visit(message_sizes(record));
    case schema::Kind::rank:
      return visitor.visit(usage(record, own_rank()));
    case schema::Kind::counters:
      return visitor.visit(RankCounters{own_rank(), counter_readings(record)});
    case schema::Kind::affinity:
      return visitor.visit(RankMemory{own_rank(), numa_memory(record)});
    case schema::Kind::code:
      return visitor.visit(code(record, own_rank()));
    case schema::Kind::symbols:
      return visitor.visit(symbols(record));
    case schema::Kind::stacks:
      return visitor.visit(stacks(record, own_rank()));
    case schema::Kind::hang:
      return visitor.visit(hang(record));
    case schema::Kind::clock:
      visitor.visit(TraceCollected{});
      if (visitor.wants_traces) visitor.visit(rank_clock(record, own_rank()));
      return;
    case schema::Kind::trace:
    case schema::Kind::stream:
      visitor.visit(DroppedTraceEvents{record.number("dropped")});
      if (visitor.wants_traces)
        visitor.visit(kind == schema::Kind::trace ? trace(record, own_rank()) : stream(record, own_rank()));
      return;
    default:
      return;
  }
}

}  // namespace rankfit::decode
