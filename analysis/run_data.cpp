#include "analysis/run_data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <tuple>
#include <utility>

#include "core/text.hpp"
#include "profiler/parts/parts.hpp"

namespace rankfit {
namespace {

constexpr double seconds_per_ns = 1e-9;
constexpr std::uint64_t highest_thread = 1 << 20;
constexpr std::uint64_t latest_ns = std::uint64_t{1} << 61;

struct KernelCounter {
  const char* key;
  const char* name;
  const char* unit;
};
constexpr std::array kernel_counters{
    KernelCounter{"user_ns", "CPU time, user", "s"},
    KernelCounter{"system_ns", "CPU time, system", "s"},
    KernelCounter{"peak_memory_bytes", "Peak memory", "B"},
    KernelCounter{"minor_faults", "Page faults, minor", ""},
    KernelCounter{"major_faults", "Page faults, major", ""},
    KernelCounter{"voluntary_switches", "Context switches, voluntary", ""},
    KernelCounter{"involuntary_switches", "Context switches, involuntary", ""}};

std::optional<std::string> state_note(const std::string& interface, const std::string& state) {
  if (state == "libgomp") {
    return "there are no OpenMP figures, as GCC's libgomp has no tool interface; LLVM's runtime can stand in "
           "for it, with no rebuild: run 'env LD_PRELOAD=libomp.so.5 rankfit profile ...'";
  }
  if (state == "other tool") return "there are no OpenMP figures, as OMP_TOOL_LIBRARIES names another tool";
  if (state == "no targets")
    return "this OpenMP runtime does not report target regions; LLVM's does from version 17";
  if (state != "unused") return std::nullopt;
  return interface == "openmp"
             ? "there are no OpenMP figures: the program started no OpenMP runtime that has OMPT"
             : "there are no OpenACC figures: the program started no OpenACC runtime";
}

/// Until `finish`, nodes are those of the paths as they were written.
class RunReader {
 public:
  explicit RunReader(bool with_traces) : with_traces_(with_traces) {}

  void read(const Record& record, std::uint32_t ranks) {
    const std::string kind = record.text("kind");
    const auto rank = [&] { return static_cast<std::uint32_t>(record.number("rank", ranks - 1)); };
    if (kind == "calls") read_calls(record);
    if (kind == "sizes") read_sizes(record);
    if (kind == "rank") run_.wait_shares.resize(ranks), read_usage(record, rank());
    if (kind == "counters") read_counters(record, rank());
    if (kind == "residence") read_residence(record, rank());
    if (kind == "code") read_code(record, rank());
    if (kind == "symbols") paths_.add_symbols(record);
    if (kind == "stacks") read_stacks(record, rank());
    if (kind == "hang") run_.hang = {seconds_in(record, record.field("timeout_ns")), record.flag("aborted")};
    if (kind == "clock") run_.collectors.insert("trace");
    if (kind == "clock" && with_traces_) read_clock(record, run_.traces[rank()]);
    if (kind == "trace") dropped_["trace events; --trace-events allows more"] += record.number("dropped");
    if (kind == "trace" && with_traces_) read_trace(record, run_.traces[rank()]);
  }

  RunData finish(Profile profile, const Where& where) && {
    run_.traffic_of_phases = std::exchange(profile.traffic_of_phases, {});
    run_.profile = std::move(profile);
    paths_.resolve();
    const std::vector<CallTree::Node> nodes = run_.tree.add(paths_);
    for (Sample& sample : run_.samples) sample.node = nodes[sample.node];
    for (LockUse& use : run_.locks) use.node = nodes[use.node];
    for (RegionTotals& region : run_.regions) {
      region.parent = nodes[paths_.tree().parent(region.node)];
      region.node = nodes[region.node];
    }
    for (ThreadStack& stack : run_.stacks) stack.node = nodes[stack.node];
    std::ranges::stable_sort(run_.stacks, {},
                             [](const ThreadStack& stack) { return std::pair(stack.rank, stack.thread); });
    for (auto& [rank, trace] : run_.traces) resolve_trace(trace, paths_of_ranks_[rank], nodes, where);
    sift_samples();
    for (const auto& [module, fault] : paths_.faults())
      run_.notes.insert(fmt::format("{} has offsets in place of names: {}", module, fault));
    for (const auto& [what, count] : dropped_) {
      if (count > 0) run_.notes.insert(fmt::format("dropped for want of room: {} {}", count, what));
    }
    return std::move(run_);
  }

 private:
  static double seconds_in(const Record& record, JsonValue value) {
    return static_cast<double>(record.number(value, "time", UINT64_MAX)) * seconds_per_ns;
  }
  static std::uint32_t thread_in(const Record& record, JsonValue value) {
    return static_cast<std::uint32_t>(record.number(value, "thread", highest_thread));
  }
  CallTree::Node node_in(const Record& record, JsonValue value) const {
    return nodes_[record.number(value, "path", nodes_.size() - 1)];
  }

  void read_calls(const Record& record) {
    if (!counts_by_default(phase_of(record))) return;
    for (const auto [name, element] : record.part("calls").json()) {
      const auto entry = record.tuple<2>(element, "calls, nanoseconds");
      CallCount& count = run_.calls[std::string(name)];
      count.calls += record.number(entry[0], "call count");
      count.seconds += seconds_in(record, entry[1]);
    }
  }

  void read_sizes(const Record& record) {
    MessageSizes& sizes = run_.sizes_of_phases[phase_of(record)];
    for (const JsonValue element : record.list("sizes")) {
      const auto entry = record.tuple<2>(element, "least, messages");
      sizes[std::bit_floor(record.number(entry[0], "size"))] +=
          static_cast<double>(record.number(entry[1], "message count"));
    }
  }

  void read_usage(const Record& record, std::uint32_t rank) {
    const auto value = [&](const char* key) { return static_cast<double>(record.number(key)); };
    if (record.has("wait_ns") && value("mpi_ns") > 0)
      run_.wait_shares[rank] = std::min(1.0, value("wait_ns") / value("mpi_ns"));
    for (const KernelCounter& known : kernel_counters) {
      if (!record.has(known.key)) continue;
      Counter& counter = run_.counters[known.name];
      counter.unit = known.unit;
      counter.by_rank.emplace_back(rank, value(known.key) * (counter.unit == "s" ? seconds_per_ns : 1));
    }
  }

  void read_counters(const Record& record, std::uint32_t rank) {
    for (const JsonValue element : record.list("counters")) {
      const Record entry = record.part(element, "counter");
      Counter& counter = run_.counters[entry.text("name")];
      if (entry.has("unavailable")) counter.fault = entry.text("unavailable");
      if (entry.has("value")) counter.by_rank.emplace_back(rank, static_cast<double>(entry.number("value")));
    }
  }

  void read_residence(const Record& record, std::uint32_t rank) {
    Affinity& affinity = run_.affinities[rank] = {};
    for (const JsonValue element : record.list("threads")) {
      const Record thread = record.part(element, "thread");
      affinity.threads.push_back(
          {thread.text("allowed"), static_cast<double>(thread.number("cpu_ns")) * seconds_per_ns});
    }
    if (!record.has("numa_memory") || record.field("numa_memory").is_null()) return;
    for (const JsonValue element : record.list("numa_memory")) {
      const auto entry = record.tuple<2>(element, "node, bytes");
      affinity.bytes_by_numa_node[static_cast<std::uint32_t>(record.number(entry[0], "node", UINT32_MAX))] =
          static_cast<double>(record.number(entry[1], "byte count"));
    }
  }

  void read_code(const Record& record, std::uint32_t rank) {
    nodes_ = paths_.add_paths(record);
    if (with_traces_) paths_of_ranks_[rank] = nodes_;
    if (record.has("no_unwinder"))
      run_.notes.insert("there are no call paths: libunwind is missing on the job's nodes");
    dropped_["threads"] += record.number("dropped_threads");
    std::uint32_t thread = 0;
    for (const JsonValue time : record.list("thread_cpu_ns"))
      cpu_seconds_[{rank, thread++}] += seconds_in(record, time);
    for (const char* name : {"samples", "locks", "openmp", "openacc"}) {
      if (record.has(name)) run_.collectors.insert(name);
    }
    if (record.has("samples")) read_samples(record.part("samples"), rank);
    if (record.has("locks")) read_locks(record.part("locks"), rank);
    for (const char* interface : {"openmp", "openacc"}) {
      if (!record.has(interface)) continue;
      const Record regions = record.part(interface);
      // Whoever asks for both has asked for all, and does not expect the program to use them.
      const bool is_unremarkable =
          regions.text("state") == "unused" && record.has("openmp") && record.has("openacc");
      if (const auto note = state_note(interface, regions.text("state")); note && !is_unremarkable)
        run_.notes.insert(*note);
      read_regions(regions, rank, interface);
    }
  }

  void read_samples(const Record& samples, std::uint32_t rank) {
    dropped_["samples"] += samples.number("dropped");
    if (samples.number("dropped_threads") > 0)
      run_.notes.insert(
          "some threads were not sampled: their stacks are under 64 kB, or the kernel gave no timer");
    std::string event = samples.has("event") ? decoded_text(samples, samples.field("event")) : "";
    if (samples.has("unavailable")) {
      run_.notes.insert(fmt::format("the samples are of time, not of {}: {}", std::exchange(event, ""),
                                    decoded_text(samples, samples.field("unavailable"))));
    }
    if (run_.samples.empty()) run_.sampled_event = event;
    if (event != run_.sampled_event)
      return void(run_.notes.insert("the samples of some ranks are of another event, and are left out"));
    for (const JsonValue element : samples.list("entries")) {
      const auto entry = samples.tuple<4>(element, "thread, path, samples, weight");
      run_.samples.push_back({rank, thread_in(samples, entry[0]), node_in(samples, entry[1]),
                              samples.number(entry[2], "sample count"),
                              seconds_in(samples, entry[3]) / (event.empty() ? 1 : seconds_per_ns)});
    }
  }

  void read_locks(const Record& locks, std::uint32_t rank) {
    dropped_["acquisitions of locks"] += locks.number("dropped");
    for (const JsonValue element : locks.list("entries")) {
      const auto entry =
          locks.tuple<9>(element, "thread, path, kind, address, acquisitions, contended, wait, hold, blamed");
      run_.locks.push_back({rank, thread_in(locks, entry[0]), node_in(locks, entry[1]),
                            decoded_text(locks, entry[2]), locks.number(entry[3], "address", UINT64_MAX),
                            locks.number(entry[4], "count"), locks.number(entry[5], "count"),
                            seconds_in(locks, entry[6]), seconds_in(locks, entry[7]),
                            seconds_in(locks, entry[8])});
      if (run_.locks.back().address == 0)
        dropped_["acquisitions' locks, which are taken as one"] += run_.locks.back().acquisitions;
    }
  }

  void read_regions(const Record& regions, std::uint32_t rank, const std::string& interface) {
    dropped_["runs of regions"] += regions.number("dropped");
    for (const JsonValue element : regions.list("entries")) {
      const auto entry =
          regions.tuple<8>(element, "kind, path, count, time, thread time, wait, imbalance, bytes");
      run_.regions.push_back({rank, interface, decoded_text(regions, entry[0]), node_in(regions, entry[1]),
                              CallTree::root, regions.number(entry[2], "count"),
                              seconds_in(regions, entry[3]), seconds_in(regions, entry[4]),
                              seconds_in(regions, entry[5]), seconds_in(regions, entry[6]),
                              regions.number(entry[7], "byte count")});
    }
  }

  void read_stacks(const Record& record, std::uint32_t rank) {
    nodes_ = paths_.add_paths(record);
    for (const JsonValue element : record.list("threads")) {
      const Record thread = record.part(element, "thread");
      const auto ranks_in = [&](const char* key) {
        std::vector<std::uint32_t> ranks;
        if (!thread.has(key)) return ranks;
        for (const JsonValue peer : thread.list(key))
          ranks.push_back(static_cast<std::uint32_t>(thread.number(peer, "peer", INT32_MAX)));
        return ranks;
      };
      run_.stacks.push_back({rank,
                             static_cast<std::uint32_t>(thread.number("thread", UINT32_MAX)),
                             nodes_[thread.number("path", nodes_.size() - 1)],
                             thread.flag("blocked"),
                             {ranks_in("peers"), ranks_in("communicator_peers"), thread.has("any_source")}});
    }
  }

  static std::int64_t time_in(const Record& record, JsonValue value) {
    return static_cast<std::int64_t>(record.number(value, "time", latest_ns));
  }

  static void read_clock(const Record& record, RankTrace& trace) {
    trace.origin_ns = time_in(record, record.field("origin_ns"));
    for (const JsonValue element : record.list("meetings")) {
      const auto entry = record.tuple<3>(element, "number, begin, end");
      trace.sync_points[record.number(entry[0], "meeting")] = {time_in(record, entry[1]),
                                                               time_in(record, entry[2])};
    }
  }

  /// A sample has its rank's own number of a path for now.
  void read_trace(const Record& record, RankTrace& trace) {
    const bool has_calls = record.has("calls");
    std::vector<TraceEvent>& events =
        (has_calls ? trace.calls
                   : trace.samples)[static_cast<std::uint32_t>(record.number("thread", highest_thread))];
    for (const JsonValue element : record.list(has_calls ? "calls" : "samples")) {
      const auto entry = record.tuple<4>(element, "begin, duration, what, count");
      const std::int64_t begin = time_in(record, entry[0]);
      const CallTree::Node node =
          has_calls ? run_.tree.child(CallTree::root,
                                      run_.tree.number_of({.function = decoded_text(record, entry[2]),
                                                           .origin = CodeFrame::Origin::mpi_call}))
                    : static_cast<CallTree::Node>(record.number(entry[2], "path", UINT32_MAX));
      events.push_back({begin, begin + time_in(record, entry[1]), node, record.number(entry[3], "count")});
    }
  }

  static void resolve_trace(RankTrace& trace, const std::vector<CallTree::Node>& paths,
                            const std::vector<CallTree::Node>& nodes, const Where& where) {
    for (auto& [thread, events] : trace.samples) {
      for (TraceEvent& event : events) {
        if (event.node >= paths.size())
          throw InputError({where.source}, "a trace names a path that its rank lacks",
                           "record the profile anew");
        event.node = nodes[paths[event.node]];
      }
    }
  }

  /// Threads that only sleep, or wait to be given work, would dwarf the program's time.
  void sift_samples() {
    constexpr double idle_share = 0.2;
    struct ThreadFacts {
      double seconds = 0;
      bool runs_program = false;
    };
    std::map<std::pair<std::uint32_t, std::uint32_t>, ThreadFacts> threads;
    std::set<std::string_view> executables;
    for (const Sample& sample : run_.samples) {
      const CodeFrame& outermost = run_.tree.outermost_frame(sample.node);
      if (sample.thread == 0 && outermost.origin == CodeFrame::Origin::program)
        executables.insert(outermost.module);
    }
    for (const Sample& sample : run_.samples) {
      ThreadFacts& thread = threads[{sample.rank, sample.thread}];
      thread.seconds += sample.weight;
      const CodeFrame& owner = run_.tree.frame(run_.tree.owner(sample.node));
      thread.runs_program |=
          run_.tree.is_in_openmp_region(sample.node) ||
          (run_.tree.is_in_program(sample.node) && (owner.line != 0 || executables.contains(owner.module)));
      run_.sample_count += sample.count;
      if (run_.tree.outermost_frame(sample.node).function == parts::incomplete_frame)
        run_.incomplete_samples += sample.count;
    }
    const auto is_helper = [&](std::uint32_t rank, std::uint32_t number) {
      const ThreadFacts& thread = threads[{rank, number}];
      return run_.sampled_event.empty() && number != 0 && !thread.runs_program &&
             cpu_seconds_[{rank, number}] < idle_share * thread.seconds;
    };
    std::erase_if(run_.samples, [&](const Sample& sample) {
      return is_helper(sample.rank, sample.thread) || run_.tree.is_idle(sample.node);
    });
    std::ranges::stable_sort(run_.samples, {}, &Sample::rank);
    for (auto& entry : run_.traces)
      std::erase_if(entry.second.samples,
                    [&](const auto& track) { return is_helper(entry.first, track.first); });
  }

  bool with_traces_;
  RunData run_;
  CodePaths paths_;
  std::vector<CallTree::Node> nodes_;  // of the record that is being read
  std::map<std::uint32_t, std::vector<CallTree::Node>> paths_of_ranks_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, double> cpu_seconds_;  // by rank and thread
  std::map<std::string, std::uint64_t> dropped_;
};

}  // namespace

double RunData::seconds() const {
  double longest = 0;
  for (const RankLoad& load : profile.loads) longest = std::max(longest, load.wall_seconds);
  return longest;
}

double RunData::complete_share() const {
  return sample_count == 0 ? 1
                           : 1 - static_cast<double>(incomplete_samples) / static_cast<double>(sample_count);
}

std::vector<std::pair<std::string, CallCount>> RunData::calls_by_time() const {
  std::vector<std::pair<std::string, CallCount>> sorted(calls.begin(), calls.end());
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& call) { return call.second.seconds; });
  return sorted;
}

TimeSplit RunData::split_of(const RankLoad& load) const {
  const double in_mpi = std::min(load.mpi_seconds, load.wall_seconds);
  const double wait = in_mpi * wait_shares.at(load.rank.value);
  return {load.wall_seconds - in_mpi, in_mpi - wait, wait};
}

TimeSplit RunData::mean_split() const {
  const auto count = static_cast<double>(profile.loads.size());
  TimeSplit mean;
  for (const RankLoad& load : profile.loads) {
    const TimeSplit own = split_of(load);
    mean = {mean.compute + own.compute / count, mean.mpi + own.mpi / count, mean.wait + own.wait / count};
  }
  return mean;
}

MessageSizes RunData::message_sizes() const {
  MessageSizes all;
  for (const auto& [phase, sizes] : sizes_of_phases) {
    if (!counts_by_default(phase)) continue;
    for (const auto& [least, messages] : sizes) all[least] += messages;
  }
  return all;
}

RunData read_stacks(LineReader& lines, std::uint32_t ranks) {
  RunReader reader(false);
  while (const auto line = lines.next()) reader.read(Record(*line, lines), ranks);
  Profile profile;
  profile.traffic.ranks = ranks;
  return std::move(reader).finish(std::move(profile), lines.where());
}

RunData read_run(LineReader& lines, Extras extras) {
  RunReader reader(extras.traces);
  Profile profile =
      read_profile(lines, {.splits_phases = extras.phases},
                   [&](const Record& record, std::uint32_t ranks) { reader.read(record, ranks); });
  return std::move(reader).finish(std::move(profile), lines.where());
}

}  // namespace rankfit
