#include "analysis/run_data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <tuple>
#include <utility>
#include <variant>

#include "analysis/hidden_io.hpp"
#include "analysis/sample_shares.hpp"
#include "core/parameter.hpp"
#include "core/text.hpp"
#include "model/crowding.hpp"
#include "profiler/parts/parts.hpp"

namespace rankfit {
namespace {

struct KernelCounter {
  std::optional<double> RankUsage::*value;
  const char* name;
  const char* unit;
};
constexpr std::array kernel_counters{
    KernelCounter{&RankUsage::user_seconds, "CPU time, user", "s"},
    KernelCounter{&RankUsage::system_seconds, "CPU time, system", "s"},
    KernelCounter{&RankUsage::peak_memory_bytes, "Peak memory", "B"},
    KernelCounter{&RankUsage::minor_faults, "Page faults, minor", ""},
    KernelCounter{&RankUsage::major_faults, "Page faults, major", ""},
    KernelCounter{&RankUsage::voluntary_switches, "Context switches, voluntary", ""},
    KernelCounter{&RankUsage::involuntary_switches, "Context switches, involuntary", ""}};

std::optional<std::string> state_note(const RankRegions& regions) {
  if (regions.state == schema::ToolState::libgomp) {
    return "there are no OpenMP figures, as GCC's libgomp has no tool interface; LLVM's runtime can stand in "
           "for it, with no rebuild: run 'env LD_PRELOAD=libomp.so.5 rankfit profile ...'";
  }
  if (regions.state == schema::ToolState::other_tool)
    return "there are no OpenMP figures, as OMP_TOOL_LIBRARIES names another tool";
  if (regions.state == schema::ToolState::no_targets)
    return "this OpenMP runtime does not report target regions; LLVM's does from version 17";
  if (regions.state != schema::ToolState::unused) return std::nullopt;
  return regions.collector == schema::Collector::openmp
             ? "there are no OpenMP figures: the program started no OpenMP runtime that has OMPT"
             : "there are no OpenACC figures: the program started no OpenACC runtime";
}

std::optional<std::string> state_note(const RankCuda& cuda) {
  const std::string start = "there are no GPU figures for some or all ranks: ";
  if (cuda.state == schema::ToolState::other_tool)
    return fmt::format("{}{} names another tool", start, parts::cuda_injection_variable);
  if (cuda.state == schema::ToolState::attached) return std::nullopt;
  return start + (cuda.fault.empty() ? "the program did not start CUDA" : cuda.fault);
}

/// Adds up the details of all ranks. Until `finish`, nodes are those of `paths_`.
class RunBuilder {
 public:
  explicit RunBuilder(Extras extras) : with_traces_(extras.traces) {}

  DetailVisitor visitor() {
    return {
        .visit = [this](ProfileDetail&& detail) { std::visit([this](auto& value) { add(value); }, detail); },
        .wants_traces = with_traces_};
  }

  RunData finish(Profile profile, const Where& where) && {
    run_.traffic_of_phases = std::exchange(profile.traffic_of_phases, {});
    run_.profile = std::move(profile);
    add_hidden_io(run_, file_calls_);
    paths_.resolve();
    const std::vector<CallTree::Node> nodes = run_.tree.add(paths_);
    for (Sample& sample : run_.samples) sample.node = nodes[sample.node];
    for (IoUse& use : run_.io_uses) use.node = nodes[use.node];
    for (LockUse& use : run_.locks) use.node = nodes[use.node];
    for (RegionTotals& region : run_.regions) {
      region.parent = nodes[region.parent];
      region.node = nodes[region.node];
    }
    for (GpuTotals& totals : run_.gpu_work) totals.node = nodes[totals.node];
    for (ThreadStack& stack : run_.stacks) stack.node = nodes[stack.node];
    std::ranges::stable_sort(run_.stacks, {},
                             [](const ThreadStack& stack) { return std::pair(stack.rank, stack.thread); });
    for (auto& [rank, trace] : run_.traces) resolve_trace(trace, paths_of_ranks_[rank], nodes, where);
    drop_idle_samples();
    note_unread_python();
    for (const auto& [module, fault] : paths_.faults())
      run_.notes.insert(fmt::format("{} has offsets in place of names: {}", module, fault));
    for (const auto& [what, count] : dropped_) {
      if (count > 0) run_.notes.insert(fmt::format("dropped for want of room: {} {}", count, what));
    }
    return std::move(run_);
  }

 private:
  using Nodes = std::vector<CallTree::Node>;  // by a rank's own numbers of its paths

  void add(const RankCalls& calls) {
    double in_requests = 0;
    for (const auto& [function, count] : calls.by_function) {
      CallCount& sum = run_.calls[std::string(function)];
      sum.calls += count.calls;
      sum.seconds += count.seconds;
      if (function.starts_with("MPI_Wait") || function.starts_with("MPI_Test")) in_requests += count.seconds;
      if (!schema::is_mpi_io(function)) continue;
      file_calls_[calls.rank].seconds += count.seconds;
      file_calls_[calls.rank].has_requests |= function.starts_with("MPI_File_i");
    }
    if (const auto found = file_calls_.find(calls.rank); found != file_calls_.end())
      found->second.request_seconds += in_requests;
  }

  void add(const RankMessageSizes& sizes) {
    MessageSizes& sum = run_.sizes_of_phases[sizes.phase];
    for (const auto& [least_bytes, messages] : sizes.classes)
      sum[std::bit_floor(least_bytes)] += static_cast<double>(messages);
  }

  void add(const RankUsage& usage) {
    for (const KernelCounter& known : kernel_counters) {
      const std::optional<double>& value = usage.*known.value;
      if (!value) continue;
      Counter& counter = run_.counters[known.name];
      counter.unit = known.unit;
      counter.by_rank.emplace_back(usage.rank, *value);
    }
  }

  void add(const RankCounters& counters) {
    for (const CounterReading& reading : counters.readings) {
      Counter& counter = run_.counters[reading.name];
      if (reading.fault) counter.fault = *reading.fault;
      if (reading.value) counter.by_rank.emplace_back(counters.rank, *reading.value);
    }
  }

  void add(RankMemory& memory) { run_.numa_memory[memory.rank] = std::move(memory.bytes_by_numa_node); }

  void add(const RankIo& io) { run_.io.insert(run_.io.end(), io.counts.begin(), io.counts.end()); }

  void add(RankCode& code) {
    const Nodes nodes = paths_.add_paths(code.paths);
    if (with_traces_) paths_of_ranks_[code.rank] = nodes;
    if (!code.has_unwinder)
      run_.notes.insert("there are no call paths: libunwind is missing on the job's nodes");
    if (!code.unknown_python.empty()) unknown_python_ = code.unknown_python;
    dropped_["threads"] += code.dropped_threads;
    std::uint32_t thread = 0;
    for (const double seconds : code.thread_cpu_seconds) cpu_seconds_[{code.rank, thread++}] += seconds;
    if (code.samples) add_samples(*code.samples, nodes);
    if (code.io) add_io(*code.io, nodes);
    if (code.locks) add_locks(*code.locks, nodes);
    // Whoever asks for both OpenMP and OpenACC has asked for all, and does not expect the program to use
    // them.
    const auto add_note = [&](const auto& tool) {
      const bool is_unremarkable = tool.state == schema::ToolState::unused && code.regions.size() > 1;
      if (const auto note = state_note(tool); note && !is_unremarkable) run_.notes.insert(*note);
    };
    for (RankRegions& regions : code.regions) add_note(regions), add_regions(regions, nodes);
    if (code.cuda) add_note(*code.cuda), add_cuda(code.rank, *code.cuda, nodes);
  }

  void add_cuda(std::uint32_t rank, RankCuda& cuda, const Nodes& nodes) {
    add_collector(schema::Collector::cuda);
    dropped_["records of kernels and copies, whose time counts as idle"] += cuda.dropped;
    if (cuda.state != schema::ToolState::attached) return;
    run_.gpu_busy_seconds[rank] += cuda.busy_seconds;
    if (cuda.unreported_seconds > 0) run_.gpu_unreported_seconds[rank] += cuda.unreported_seconds;
    for (GpuTotals& totals : cuda.totals) {
      totals.node = nodes[totals.node];
      run_.gpu_work.push_back(std::move(totals));
    }
  }

  void add_collector(schema::Collector collector) { run_.collectors.insert(std::string(name_of(collector))); }

  void add_samples(const RankSamples& samples, const Nodes& nodes) {
    add_collector(schema::Collector::samples);
    dropped_["samples"] += samples.dropped;
    if (samples.unsampled_threads > 0)
      run_.notes.insert(
          "some threads were not sampled: their stacks are under 64 kB, or the kernel gave no timer");
    if (const auto& event = samples.unavailable_event)
      run_.notes.insert(fmt::format("the samples are of time, not of {}: {}", event->name, event->cause));
    if (run_.samples.empty()) run_.sampled_event = samples.event;
    if (samples.event != run_.sampled_event)
      return void(run_.notes.insert("the samples of some ranks are of another event, and are left out"));
    for (Sample sample : samples.samples) {
      sample.node = nodes[sample.node];
      run_.samples.push_back(sample);
    }
  }

  void add_io(const RankIoUses& io, const Nodes& nodes) {
    add_collector(schema::Collector::io);
    dropped_["I/O calls, in the tables of files and lines"] += io.dropped;
    for (const IoUse& use : io.uses)
      run_.io_uses.push_back({use.count, nodes[use.node], run_.io_files.of(io.files[use.file])});
  }

  void add_locks(RankLocks& locks, const Nodes& nodes) {
    add_collector(schema::Collector::locks);
    dropped_["acquisitions of locks"] += locks.dropped;
    for (LockUse& use : locks.uses) {
      if (use.address == 0) dropped_["acquisitions' locks, which are taken as one"] += use.acquisitions;
      use.node = nodes[use.node];
      run_.locks.push_back(std::move(use));
    }
  }

  void add_regions(RankRegions& regions, const Nodes& nodes) {
    add_collector(regions.collector);
    dropped_["runs of regions"] += regions.dropped;
    for (RegionTotals& totals : regions.totals) {
      totals.node = nodes[totals.node];
      totals.parent = nodes[totals.parent];
      run_.regions.push_back(std::move(totals));
    }
  }

  void add(ModuleSymbols& symbols) { paths_.add_symbols(std::move(symbols)); }

  void add(RankStacks& stacks) {
    const Nodes nodes = paths_.add_paths(stacks.paths);
    for (ThreadStack& stack : stacks.threads) {
      stack.node = nodes[stack.node];
      run_.stacks.push_back(std::move(stack));
    }
  }

  void add(const Hang& hang) { run_.hang = hang; }
  void add(TraceCollected /*mark*/) { add_collector(schema::Collector::trace); }
  void add(DroppedTraceEvents dropped) {
    dropped_[fmt::format("trace events; {} allows more", Parameter::trace_events)] += dropped.count;
  }

  void add(const RankClock& clock) {
    RankTrace& trace = run_.traces[clock.rank];
    trace.origin_ns = clock.origin_ns;
    for (const auto& [number, sync_point] : clock.sync_points) trace.sync_points[number] = sync_point;
  }

  void add(TracedCalls& calls) {
    Nodes nodes;
    for (std::string& function : calls.functions) {
      nodes.push_back(run_.tree.child(
          CallTree::root, run_.tree.number_of({.function = std::move(function),
                                               .origin = calls.gpu ? CodeFrame::Origin::name
                                                                   : CodeFrame::Origin::mpi_call})));
    }
    for (TraceEvent& event : calls.events) event.node = nodes[event.node];
    RankTrace& trace = run_.traces[calls.rank];
    std::vector<TraceEvent>& events =
        calls.gpu ? trace.gpu_work[{*calls.gpu, calls.thread}] : trace.calls[calls.thread];
    events.insert(events.end(), calls.events.begin(), calls.events.end());
  }

  /// A sample keeps its rank's own number of a path until `resolve_trace`.
  void add(const TracedSamples& samples) {
    std::vector<TraceEvent>& events = run_.traces[samples.rank].samples[samples.thread];
    events.insert(events.end(), samples.events.begin(), samples.events.end());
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

  void note_unread_python() {
    bool has_interpreter = false;
    for (CallTree::Node node = 0; node < run_.tree.shape().size(); ++node) {
      if (run_.tree.frame(node).is_python) return;
      has_interpreter |= run_.tree.frame(node).function.starts_with("_PyEval_EvalFrame") ||
                         run_.tree.frame(node).function == "PyEval_EvalFrameEx";
    }
    if (!has_interpreter) return;
    run_.notes.insert(fmt::format(
        "call paths have the interpreter's frames, and not the script's: those of {} cannot be read",
        unknown_python_.empty() ? "a Python that is loaded late" : "Python " + unknown_python_));
  }

  /// Threads that only sleep, or wait to be given work, would dwarf the program's time.
  void drop_idle_samples() {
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
  std::map<std::uint32_t, std::vector<CallTree::Node>> paths_of_ranks_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, double> cpu_seconds_;  // by rank and thread
  std::map<std::uint32_t, FileCalls> file_calls_;                          // by rank
  std::string unknown_python_;
  std::map<std::string, std::uint64_t> dropped_;
};

}  // namespace

double RunData::complete_share() const {
  return sample_count == 0 ? 1
                           : 1 - static_cast<double>(incomplete_samples) / static_cast<double>(sample_count);
}

std::vector<std::pair<std::string, CallCount>> RunData::calls_by_time() const {
  std::vector<std::pair<std::string, CallCount>> sorted(calls.begin(), calls.end());
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& call) { return call.second.seconds; });
  return sorted;
}

MessageSizes RunData::message_sizes() const {
  MessageSizes all;
  for (const auto& [phase, sizes] : sizes_of_phases) {
    if (!counts_by_default(phase)) continue;
    for (const auto& [least, messages] : sizes) all[least] += messages;
  }
  return all;
}

void derive_times(RunData& run) {
  run.longest = longest_seconds(run.profile.times());
  double of_ranks = 0;
  double of_threads = 0;
  for (const RankLoad& load : run.profile.times()) of_ranks += load.mpi_seconds;
  for (const auto& call : run.calls) of_threads += call.second.seconds;
  run.mpi_overlap = of_threads > of_ranks ? of_ranks / of_threads : 1;
  run.has_crowded_cpus = !find_crowds(run.profile.loads).empty();
  run.efficiency = efficiency_of(run.profile);
  share_out_samples(run);
  run.splits = split_times(run);
  run.split = mean_of(run.splits);
  if (const double outside = run.split.computing + run.split.idle; run.efficiency && outside > 0) {
    run.efficiency->io = outside / (outside + run.split.io);
    run.efficiency->threads = run.split.computing / outside;
  }
}

RunData read_stacks(LineReader& lines, std::uint32_t ranks) {
  RunBuilder builder(Extras{});
  read_details(lines, ranks, builder.visitor());
  Profile profile;
  profile.traffic.ranks = ranks;
  return std::move(builder).finish(std::move(profile), lines.where());
}

RunData read_run(LineReader& lines, Extras extras) {
  RunBuilder builder(extras);
  Profile profile =
      read_profile(lines, {.splits_phases = extras.phases, .wants_events = true, .wants_threads = true},
                   builder.visitor());
  RunData run = std::move(builder).finish(std::move(profile), lines.where());
  derive_times(run);
  return run;
}

}  // namespace rankfit
