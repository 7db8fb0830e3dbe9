#pragma once

#include "core/io/json_entry.hpp"
#include "topology/node/node.hpp"

namespace rankfit {

/// A node written out in a machine file, as docs/machines.md describes it.
nlohmann::ordered_json node_to_json(const Node& node);
Node node_from_json(const JsonEntry& entry);

}  // namespace rankfit
