#pragma once

#include <nlohmann/json_fwd.hpp>

#include <iosfwd>

#include "analysis/run_data.hpp"
#include "launch/profiling/stack_request.hpp"

// The merged stacks of a job, as text.
namespace rankfit {

/// The ranks that gave no answer are in its notes.
RunData stacks_in(const StackAnswers& answers);

/// The tree, and then the classes of ranks.
void write_stacks_text(std::ostream& out, const RunData& run);

/// For Graphviz.
void write_stacks_dot(std::ostream& out, const RunData& run);

}  // namespace rankfit
