#include "profiler/format/symbols/debug_info.hpp"

namespace rankfit {

ResolvedOffsets resolve_offsets(const ModuleFile& /*file*/, std::span<const std::uint64_t> offsets) {
  return {"rankfit was built without libdw", std::vector<std::vector<SourceLine>>(offsets.size())};
}

}  // namespace rankfit
