#pragma once

#include "mapper/mapper.hpp"

namespace rankfit {

/// The ranks of each host trade their slots, and so their GPUs, to give heavy partners the widest links.
/// Pinned ranks and classes are respected. The placement is unchanged where the order within a host is not
/// free.
Placement with_gpus_arranged(const MapRequest& request, const Search& search, Placement placement);

}  // namespace rankfit
