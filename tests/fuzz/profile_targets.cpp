#include <sstream>

#include "analysis/run_input.hpp"
#include "analysis/timeline/timeline.hpp"
#include "profiler/parts/parts.hpp"
#include "report/json/json_output.hpp"
#include "report/json/report_json.hpp"
#include "report/text/report_text.hpp"
#include "tests/fuzz/scratch.hpp"
#include "tests/fuzz/targets.hpp"

namespace rankfit {

void fuzz_report(const std::string& text) {
  LineReader lines("input", text);
  const RunData run = read_run(lines, {.traces = true, .phases = true});
  if (run.ranks() > 64) return;
  Report report{run, "input", {}, notes_on_run(run)};
  add_advice(report, {});
  std::ostringstream out;
  write_report(out, report, {.is_full = text.size() % 2 == 0});
  print_json(out, report_as_json(report));
  write_folded(out, run);
  if (!run.traces.empty()) write_chrome_trace(out, run, Clocks(run));
}

void replay_and_map(const Profile& profile) {
  static const PlanOptions options{
      .machine = {.node = Given<Node>{two_hosts().parts().nodes.front(), {}},
                  .hosts = Given<std::vector<Host>>{parse_hosts("a:2,b:2", {}), {}},
                  .uses_site = false,
                  .may_reach_hosts = false},
      .search = {.chain = parse_chain("greedy", {}), .effort = Effort::fast}};
  check(profile.traffic);
  if (profile.traffic.ranks > 4) return;
  const Recommendation result = recommend(profile, "input", options);
  if (result.plan.learned)
    result.plan.learned->what_ifs({result.layout.machine, result.layout.baseline.placement}, profile.times());
}

void fuzz_replay(const std::string& text) {
  LineReader lines("input", text);
  replay_and_map(read_profile(lines, {.wants_events = true}));
}

void fuzz_parts(const std::string& text) {
  static const std::filesystem::path folder = empty_folder();
  write_file(folder / parts::file_name("job", 4, 0, parts::rank_suffix), text);
  for (const parts::World& world : parts::find_worlds(folder)) {
    std::string joined;
    parts::write_profile(world, {}, [&](std::string_view piece) { joined += piece; });
    LineReader lines("input", joined);
    check(read_profile(lines, {.wants_files = true, .wants_threads = true}).traffic);
  }
}

}  // namespace rankfit
