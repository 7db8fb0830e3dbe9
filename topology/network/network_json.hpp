#pragma once

#include "core/io/json_entry.hpp"
#include "topology/network/network.hpp"

namespace rankfit {

/// A network written out in a machine file, as docs/machines.md describes it.
nlohmann::ordered_json network_to_json(const Network& network);

/// `hosts` are the file's own, for a regular network that lists none.
Network network_from_json(const JsonEntry& entry, const std::vector<std::string>& hosts);

}  // namespace rankfit
