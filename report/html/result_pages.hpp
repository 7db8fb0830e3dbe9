#pragma once

#include <ostream>
#include <span>

#include "measure/quality/comparison.hpp"
#include "measure/trial/trial.hpp"
#include "measure/tune/tune_run.hpp"
#include "planner/history/history.hpp"
#include "report/diff_report.hpp"
#include "report/report.hpp"

namespace rankfit {

// The page of each command that has one.

void write_report_page(std::ostream& out, const Report& report);
void write_diff_page(std::ostream& out, const DiffReport& report);
void write_history_page(std::ostream& out, const History& history);
void write_comparison_page(std::ostream& out, std::span<const HeuristicResult> results);
void write_trial_page(std::ostream& out, const Trial& trial, bool has_timer, const Command& launch);
void write_tune_page(std::ostream& out, const Tuning& tuning);

}  // namespace rankfit
