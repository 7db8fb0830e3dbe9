#include "profiler/runtime/recording/records.hpp"

#include <algorithm>
#include <utility>

#include "profiler/format/schema.hpp"
#include "profiler/parts/parts.hpp"
#include "profiler/parts/variable_values.hpp"
#include "profiler/runtime/counting/statistics.hpp"
#include "profiler/runtime/io/io_counts.hpp"

namespace rankfit::runtime {
namespace {

constexpr std::size_t peers_per_record = 4096;

/// Nothing before the first item of a list, and a comma before the others.
class Commas {
 public:
  std::string_view next() { return std::exchange(first_, false) ? "" : ","; }

 private:
  bool first_ = true;
};

/// Calls that end only when another rank has done its part, or that poll for that.
bool waits(std::string_view function) {
  function.remove_prefix(function.find('_') + 1);
  constexpr std::array waiting{"Wait",      "Test",     "Probe",     "Iprobe",   "Mprobe",   "Improbe",
                               "Recv",      "Mrecv",    "Send",      "Ssend",    "Parrived", "Barrier",
                               "Bcast",     "Reduce",   "All",       "Scan",     "Exscan",   "Gather",
                               "Scatter",   "Neighbor", "Win_fence", "Win_wait", "Win_test", "Win_complete",
                               "Win_flush", "Win_lock", "Win_unlock"};
  const auto starts = [&](std::string_view start) { return function.starts_with(start); };
  return std::ranges::any_of(waiting, starts) && !starts("Alloc") && !starts("Reduce_local") &&
         function.find("_init") == std::string_view::npos;
}

/// Of the thread that spent the most, since threads can be in MPI at the same time.
template <class Counts>
std::int64_t time_in_mpi(Counts counts) {
  std::uint64_t most = 0;
  all_thread_stats().for_each([&](const ThreadStats& thread_stats) {
    std::uint64_t sum = 0;
    thread_stats.phase_stats.for_each([&](const PhaseStats& stats) {
      for (std::size_t call = 0; call < stats.calls().size(); ++call) {
        if (stats.calls()[call].calls.get() > 0 && counts(stats, call))
          sum += thread_stats.timer.nanoseconds_in(stats.calls()[call]);
      }
    });
    most = std::max(most, sum);
  });
  return static_cast<std::int64_t>(most);
}

/// The fields for the time in MPI and in I/O, of the phases that `counts` takes. Returns the first.
template <class Counts>
std::int64_t write_times_within(PartFile& out, std::int64_t wall, Counts counts) {
  const std::int64_t in_mpi = std::min(
      wall, time_in_mpi([&](const PhaseStats& stats, std::size_t) { return counts(stats.phase()); }));
  const std::int64_t in_mpi_io = time_in_mpi([&](const PhaseStats& stats, std::size_t call) {
    return counts(stats.phase()) && schema::is_mpi_io(call_names()[call]);
  });
  std::int64_t in_io = 0;
  phases().for_each([&](const Phase& phase) { in_io += counts(phase) ? io::nanoseconds_in(phase) : 0; });
  out << R"(,"wall_ns":)" << wall << R"(,"mpi_ns":)" << in_mpi << R"(,"mpi_io_ns":)"
      << std::min(in_mpi, in_mpi_io) << R"(,"io_ns":)" << std::min(wall - in_mpi, in_io);
  return in_mpi;
}

/// Writes the records of one rank in one phase.
class PhaseWriter {
 public:
  PhaseWriter(PartFile& out, int rank, const Phase& phase) : out_(out), rank_(rank), phase_(phase) {}

  void write_times() {
    write_times_within(begin(schema::Kind::phase), phase_.wall_ns(),
                       [&](const Phase& phase) { return &phase == &phase_; });
    out_ << "}\n";
  }

  void write_counts() {
    write_calls();
    write_sizes();
    if (io::has_calls(phase_)) io::write_entries(begin(schema::Kind::io) << ",", phase_), out_ << "}\n";
    for_each_thread([&](const ThreadStats&, const PhaseStats& stats) {
      for (std::size_t channel = 0; channel < schema::channels.size(); ++channel)
        write_traffic(channel, stats.peers(channel));
      write_collectives(stats);
    });
  }

 private:
  template <class Visit>
  void for_each_thread(Visit visit) const {
    all_thread_stats().for_each([&](const ThreadStats& thread_stats) {
      thread_stats.phase_stats.for_each([&](const PhaseStats& stats) {
        if (&stats.phase() == &phase_) visit(thread_stats, stats);
      });
    });
  }

  PartFile& begin(schema::Kind kind) {
    begin_record(out_, kind) << R"(,"rank":)" << rank_;
    return phase_.name == parts::main_phase ? out_ : out_ << R"(,"phase":)" << phase_.json_name;
  }

  void write_entry(std::string_view before, std::uint64_t first, const Totals& totals) {
    out_ << before << "[" << first << "," << totals.bytes.get() << "," << totals.count.get() << "]";
  }

  void write_calls() {
    begin(schema::Kind::calls) << R"(,"calls":{)";
    Commas commas;
    for (std::size_t call = 0; call < call_names().size(); ++call) {
      std::uint64_t count = 0;
      std::uint64_t nanoseconds = 0;
      for_each_thread([&](const ThreadStats& thread_stats, const PhaseStats& stats) {
        count += stats.calls()[call].calls.get();
        nanoseconds += thread_stats.timer.nanoseconds_in(stats.calls()[call]);
      });
      if (count > 0)
        out_ << commas.next() << "\"" << call_names()[call] << "\":[" << count << "," << nanoseconds << "]";
    }
    out_ << "}}\n";
  }

  void write_sizes() {
    begin(schema::Kind::sizes) << R"(,"sizes":[)";
    Commas commas;
    for (std::size_t width = 0; width < std::tuple_size_v<PhaseStats::Sizes>; ++width) {
      std::uint64_t count = 0;
      for_each_thread(
          [&](const ThreadStats&, const PhaseStats& stats) { count += stats.sizes()[width].get(); });
      if (count > 0)
        out_ << commas.next() << "[" << (width == 0 ? 0 : std::uint64_t{1} << (width - 1)) << "," << count
             << "]";
    }
    out_ << "]}\n";
  }

  void write_traffic(std::size_t channel, const AppendOnlyMap<Totals>& peers) {
    std::size_t written = 0;
    peers.for_each([&](std::uint64_t peer, const Totals& totals) {
      const bool opens_record = written % peers_per_record == 0;
      if (opens_record && written > 0) out_ << "]}\n";
      if (opens_record)
        begin(schema::Kind::traffic) << R"(,"channel":")" << schema::channels[channel].name
                                     << R"(","peers":[)";
      write_entry(opens_record ? "" : ",", peer, totals);
      ++written;
    });
    if (written > 0) out_ << "]}\n";
  }

  void write_collectives(const PhaseStats& stats) {
    stats.for_each_collective(
        [&](const Members& members, std::size_t operation, const AppendOnlyMap<Totals>& series) {
          begin(schema::Kind::collective) << R"(,"op":")" << operation_names[operation] << R"(","members":[)";
          Commas between_runs;
          for (const Members::Run& run : members.runs) {
            out_ << between_runs.next() << "[" << run.first << "," << run.count << "," << run.stride << "]";
          }
          out_ << R"(],"series":[)";
          Commas between_series;
          series.for_each([&](std::uint64_t key, const Totals& totals) {
            write_entry(between_series.next(), PhaseStats::root_of(key), totals);
          });
          out_ << "]}\n";
        });
  }

  PartFile& out_;
  int rank_;
  const Phase& phase_;
};

void write_rank(PartFile& out, const RankInfo& info, SaveReason reason) {
  const Usage now = Usage::now();
  const auto since_start = [&](std::int64_t Usage::*figure) { return now.*figure - info.at_start.*figure; };
  const std::int64_t wall = since_start(&Usage::wall_ns);
  const std::int64_t waiting =
      time_in_mpi([](const PhaseStats&, std::size_t call) { return waits(call_names()[call]); });
  begin_record(out, schema::Kind::rank)
      << R"(,"rank":)" << info.rank << R"(,"complete":)"
      << (reason == SaveReason::finalize ? "true," : "false,")
      << (reason == SaveReason::snapshot ? R"("snapshot":true,)" : "") << info.place;
  const std::int64_t in_mpi = write_times_within(out, wall, [](const Phase&) { return true; });
  out << R"(,"outside_mpi_ns":)" << wall - in_mpi;
  out << R"(,"wait_ns":)" << std::min(in_mpi, waiting);
  out << R"(,"user_ns":)" << since_start(&Usage::user_ns) << R"(,"system_ns":)"
      << since_start(&Usage::system_ns);
  out << R"(,"cpu_wait_ns":)" << std::max<std::int64_t>(0, since_start(&Usage::cpu_wait_ns));
  out << R"(,"peak_memory_bytes":)" << now.peak_memory_bytes;
  out << R"(,"minor_faults":)" << since_start(&Usage::minor_faults);
  out << R"(,"major_faults":)" << since_start(&Usage::major_faults);
  out << R"(,"voluntary_switches":)" << since_start(&Usage::voluntary_switches);
  out << R"(,"involuntary_switches":)" << since_start(&Usage::involuntary_switches) << "}\n";
}

std::string job_record_for(const std::string& mpi_library) {
  std::string record = schema::record_start(schema::Kind::job) + R"(,"mpi_library":)" +
                       parts::json_string(mpi_library) + R"(,"program":[)";
  Commas commas;
  // A process without MPI may be the launch line's own shell.
  for (const std::string& word :
       mpi_library.empty() ? parts::without_private_values(command_line()) : command_line())
    record.append(commas.next()).append(parts::json_string(word));
  return record + "]}\n";
}

}  // namespace

RankInfo::RankInfo(int own_rank, const std::string& mpi_library)
    : rank(own_rank),
      place(R"("host":)" + parts::json_string(host_name()) + R"(,"cpus":)" +
            parts::json_string(cpu_ranges(allowed_cpus())) + R"(,"node_kind":)" +
            std::to_string(node_kind())),
      job_record(rank == 0 ? job_record_for(mpi_library) : ""),
      at_start(Usage::now()) {}

void write_records(PartFile& out, const RankInfo& info, SaveReason reason) {
  write_rank(out, info, reason);
  out << info.job_record;
  bool has_phases = false;
  phases().for_each([&](const Phase& phase) { has_phases = has_phases || phase.name != parts::main_phase; });
  phases().for_each([&](const Phase& phase) {
    PhaseWriter writer(out, info.rank, phase);
    if (has_phases) writer.write_times();
    writer.write_counts();
  });
  kept_records().for_each([&](const std::string* record) { out << *record; });
  for (std::size_t gap = 0; gap < parts::gap_names.size(); ++gap) {
    if (has_gap(gap)) write_gap(out, static_cast<Gap>(gap));
  }
}

void write_gap(PartFile& out, Gap gap) {
  begin_record(out, schema::Kind::unrecorded) << R"(,"what":")" << name_of(gap) << "\"}\n";
}

}  // namespace rankfit::runtime
