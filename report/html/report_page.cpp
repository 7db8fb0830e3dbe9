#include <filesystem>
#include <functional>
#include <sstream>

#include "core/parallel.hpp"
#include "report/html/details.hpp"
#include "report/html/page.hpp"
#include "report/html/result_pages.hpp"
#include "report/json/report_json.hpp"
#include "report/report.hpp"
#include "report/text/report_text.hpp"

namespace rankfit {

void write_report_page(std::ostream& out, const Report& report) {
  const RunData& run = report.run;
  std::ostringstream text;
  write_report(text, report, {});
  Page page{
      "report", std::filesystem::path(report.name()).filename(), text.str(), report_as_json(report), {}};
  // These grow with the job, and the page has them in other forms.
  if (PageData& samples = page.figures["samples"]; !samples.is_null())
    samples.erase("top-down"), samples.erase("bottom-up");
  page.figures.erase("stacks");
  std::optional<TwoPlacements> placements;
  if (const std::optional<MappedRun>& mapped = report.mapped)
    placements.emplace(TwoPlacements{mapped->layout.machine, mapped->layout.baseline.placement,
                                     mapped->plan.mapping.placement});
  const auto planned = [&]() -> const Traffic& { return report.mapped->layout.profile.traffic; };
  const std::vector<std::pair<const char*, std::function<PageData()>>> parts{
      {"matrix", [&] { return matrix_details(run, report.pattern, placements ? &*placements : nullptr); }},
      {"layout", [&] { return placements ? layout_details(planned(), *placements) : PageData(); }},
      {"gpu_hosts",
       [&] { return placements ? gpu_link_details(planned(), *placements) : PageData::array(); }},
      {"ranks", [&] { return rank_details(run); }},
      {"calls", [&] { return call_tree_details(run); }},
      {"timeline", [&] { return timeline_details(run); }},
      {"hang", [&] { return hang_details(run); }}};
  for (const auto& [name, make] : parts) page.details[name] = nullptr;
  parallel_for(parts.size(), [&](std::size_t i) { page.details.at(parts[i].first) = parts[i].second(); });
  write_page(out, page);
}

}  // namespace rankfit
