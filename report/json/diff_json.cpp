#include "report/json/diff_json.hpp"

namespace rankfit {

nlohmann::ordered_json diff_as_json(const DiffReport& report) {
  const RunDifference& difference = report.difference;
  const Scaling scaling = report.scaling;
  const auto entry = [&](const Change& change) {
    nlohmann::ordered_json fields{{"name", change.name},         {"first", change.first},
                                  {"expected", change.expected}, {"second", change.second},
                                  {"lost", change.lost()},       {"share", difference.share_of(change)}};
    if (!change.path.empty()) fields["location"] = change.location, fields["path"] = change.path;
    return fields;
  };
  nlohmann::ordered_json all{{"scaling", nullptr},
                             {"workers", {difference.first_workers, difference.second_workers}},
                             {"run", entry(difference.run)},
                             {"in_mpi", entry(difference.in_mpi)},
                             {"in_io", entry(difference.in_io)},
                             {"notes", report.notes},
                             {"lines", nlohmann::ordered_json::array()},
                             {"functions", nlohmann::ordered_json::array()}};
  if (scaling != Scaling::none) all["scaling"] = scaling == Scaling::strong ? "strong" : "weak";
  for (const Change& change : difference.lines) all["lines"].push_back(entry(change));
  for (const Change& change : difference.functions) all["functions"].push_back(entry(change));
  return all;
}

}  // namespace rankfit
