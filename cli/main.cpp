#include <array>
#include <iostream>

#include "cli/command_line.hpp"
#include "cli/openmp_settings.hpp"
#include "core/process/environment.hpp"

namespace rankfit {
namespace {

constexpr int failure_status = 3;

constexpr std::array command_table{
    CommandEntry{"profile", "Run an MPI job and record who talks to whom", profile_command,
                 "-o app.profile --collect samples -- mpirun -n 256 ./app"},
    CommandEntry{"map", "Find a placement of the ranks, and write it for the launcher", map_command,
                 "app.profile --hostfile hosts -o app.rankfile"},
    CommandEntry{"run", "Launch a job: record it if it is new, and map it if it is known", run_command,
                 "-- srun ./app"},
    CommandEntry{"history", "List what 'run' did, and the node-hours that it saved", history_command,
                 "-o history.html"},
    CommandEntry{"trial", "Time a job under its default placement and under mapped ones", trial_command,
                 "app.profile --runs 5 --page trial.html -- mpirun -n 256 ./app"},
    CommandEntry{"tune", "Find the fastest numbers of ranks and threads, by timing a job", tune_command,
                 "--minutes 20 --page tune.html -- srun ./app"},
    CommandEntry{"report", "Say where a profiled job's time goes, and what to do about it", report_command,
                 "app.profile --hostfile hosts -o report.html"},
    CommandEntry{"diff", "Compare two profiles, or find the lines that do not scale", diff_command,
                 "small.profile large.profile --scaling strong -o diff.html"},
    CommandEntry{"stacks", "Show where the ranks of a running job are", stacks_command,
                 "app.profile --snapshots 3"},
    CommandEntry{"calibrate", "Measure the links, and write a machine file", calibrate_command,
                 "-o machine.json -- srun"},
    CommandEntry{"topology", "Draw the machine, or save it as a machine file", topology_command,
                 "--hosts 'n[1-4]' --node 'package:2 core:8' -o machine.json"},
    CommandEntry{"doctor", "Check MPI, the launcher, hwloc, the network and the counters", doctor_command,
                 "-- srun ./app"},
    CommandEntry{"evaluate", "Score a placement", evaluate_command,
                 "app.profile --hostfile hosts --placement app.rankfile"},
    CommandEntry{"compare", "Run heuristics side by side", compare_command,
                 "app.profile --hierarchy 8:2:16 --seeds 3 -o compare.html"},
    CommandEntry{"check", "Check the costs of placements against stored ones", check_command,
                 "placements.suite --junit results.xml"},
    CommandEntry{"export", "Write a profile's matrix, stacks or timeline", export_command,
                 "app.profile --format csv -o app.csv"},
    CommandEntry{"merge", "Add up several profiles of one job", merge_command,
                 "monday.profile tuesday.profile -o both.profile"},
    CommandEntry{"assemble", "Make a profile of what a killed job has left", assemble_command,
                 "app.profile.parts-Xy12ab"},
    CommandEntry{"bind", "Bind one rank as a table says, and start its program", bind_command,
                 "app.hosts.bind ./app"},
    CommandEntry{"survey", "", survey_command, "SLURMD_NODENAME"},
    CommandEntry{"forward", "", forward_command, "librankfit-openmpi4.so -- mpirun ./app"},
    CommandEntry{"describe", "", describe_command, "man"},
};

}  // namespace

std::span<const CommandEntry> subcommands() { return command_table; }

}  // namespace rankfit

int main(int argc, char** argv) {
  try {
    rankfit::reserve_standard_streams();
    rankfit::restore_openmp_settings();
    return rankfit::run_command_line(argc, argv);
  } catch (const rankfit::InputError& error) {
    std::cerr << "rankfit: " << error.what() << '\n';
    return rankfit::bad_input_status;
  } catch (const std::bad_alloc&) {
    std::cerr << "rankfit: out of memory\n";
  } catch (const std::exception& error) {
    std::cerr << "rankfit: " << error.what() << '\n';
  }
  return rankfit::failure_status;
}
