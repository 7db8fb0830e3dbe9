#include "profiler/runtime/records.hpp"

#include <algorithm>
#include <utility>

#include "profiler/parts/parts.hpp"
#include "profiler/runtime/ledger.hpp"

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

/// Of the thread that spent the most, since threads can be in MPI at the same time.
std::int64_t time_in_mpi() {
  std::uint64_t most = 0;
  ledgers().for_each([&](const Ledger& ledger) {
    std::uint64_t sum = 0;
    for (const CallTotals& call : ledger.calls()) sum += call.nanoseconds.get();
    most = std::max(most, sum);
  });
  return static_cast<std::int64_t>(most);
}

void write_rank(PartFile& out, const RankFacts& facts, bool complete) {
  const Usage now = Usage::now();
  const auto since_start = [&](std::int64_t Usage::*figure) { return now.*figure - facts.at_start.*figure; };
  const std::int64_t wall = since_start(&Usage::wall_ns);
  const std::int64_t in_mpi = std::min(wall, time_in_mpi());
  out << R"({"kind":"rank","rank":)" << facts.rank << R"(,"complete":)" << (complete ? "true," : "false,")
      << facts.place;
  out << R"(,"wall_ns":)" << wall << R"(,"mpi_ns":)" << in_mpi << R"(,"outside_mpi_ns":)" << wall - in_mpi;
  out << R"(,"user_ns":)" << since_start(&Usage::user_ns) << R"(,"system_ns":)"
      << since_start(&Usage::system_ns);
  out << R"(,"peak_memory_bytes":)" << now.peak_memory_bytes;
  out << R"(,"minor_faults":)" << since_start(&Usage::minor_faults);
  out << R"(,"major_faults":)" << since_start(&Usage::major_faults);
  out << R"(,"voluntary_switches":)" << since_start(&Usage::voluntary_switches);
  out << R"(,"involuntary_switches":)" << since_start(&Usage::involuntary_switches) << "}\n";
}

void write_calls(PartFile& out, int rank) {
  out << R"({"kind":"calls","rank":)" << rank << R"(,"calls":{)";
  Commas commas;
  for (std::size_t call = 0; call < call_names().size(); ++call) {
    std::uint64_t count = 0;
    std::uint64_t nanoseconds = 0;
    ledgers().for_each([&](const Ledger& ledger) {
      count += ledger.calls()[call].calls.get();
      nanoseconds += ledger.calls()[call].nanoseconds.get();
    });
    if (count > 0)
      out << commas.next() << "\"" << call_names()[call] << "\":[" << count << "," << nanoseconds << "]";
  }
  out << "}}\n";
}

void write_traffic(PartFile& out, int rank, const Ledger& ledger) {
  for (std::size_t channel = 0; channel < channel_names.size(); ++channel) {
    std::size_t written = 0;
    ledger.peers(channel).for_each([&](std::uint64_t peer, const Totals& totals) {
      if (written % peers_per_record == 0) {
        out << (written == 0 ? "" : "]}\n") << R"({"kind":"traffic","rank":)" << rank << R"(,"channel":")"
            << channel_names[channel] << R"(","peers":[)";
      }
      out << (written++ % peers_per_record == 0 ? "[" : ",[") << peer << "," << totals.bytes.get() << ","
          << totals.count.get() << "]";
    });
    if (written > 0) out << "]}\n";
  }
}

void write_collectives(PartFile& out, const Ledger& ledger) {
  ledger.for_each_collective([&](const Members& members, std::size_t operation, const Tally<Totals>& series) {
    out << R"({"kind":"collective","op":")" << operation_names[operation] << R"(","members":[)";
    Commas between_runs;
    for (const Members::Run& run : members.runs) {
      out << between_runs.next() << "[" << run.first << "," << run.count << "," << run.stride << "]";
    }
    out << R"(],"series":[)";
    Commas between_series;
    series.for_each([&](std::uint64_t key, const Totals& totals) {
      out << between_series.next() << "[" << Ledger::root_of(key) << "," << totals.bytes.get() << ","
          << totals.count.get() << "]";
    });
    out << "]}\n";
  });
}

std::string job_record_for(const std::string& mpi_library) {
  std::string record =
      R"({"kind":"job","mpi_library":)" + parts::json_string(mpi_library) + R"(,"program":[)";
  Commas commas;
  for (const std::string& word : command_line())
    record.append(commas.next()).append(parts::json_string(word));
  return record + "]}\n";
}

}  // namespace

RankFacts::RankFacts(int own_rank, const std::string& mpi_library)
    : rank(own_rank),
      place(R"("host":)" + parts::json_string(host_name()) + R"(,"cpus":)" +
            parts::json_string(allowed_cpus())),
      job_record(rank == 0 ? job_record_for(mpi_library) : ""),
      at_start(Usage::now()) {}

void write_records(PartFile& out, const RankFacts& facts, bool complete) {
  write_rank(out, facts, complete);
  out << facts.job_record;
  write_calls(out, facts.rank);
  ledgers().for_each([&](const Ledger& ledger) {
    write_traffic(out, facts.rank, ledger);
    write_collectives(out, ledger);
  });
  for (std::size_t gap = 0; gap < gap_names.size(); ++gap) {
    if (has_gap(gap)) out << R"({"kind":"unrecorded","what":")" << gap_names[gap] << "\"}\n";
  }
}

}  // namespace rankfit::runtime
