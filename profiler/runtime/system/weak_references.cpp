// A serial program may ask whether it was linked with MPI, as in "if (MPI_Init)". The loader has bound such
// weak references to our wrappers. Those that no MPI library stands behind become null again, before the
// program starts.

#include <string_view>

#include "profiler/runtime/system/loaded_objects.hpp"
#include "profiler/runtime/system/symbols.hpp"

namespace rankfit::runtime {
namespace {

bool is_mpi_name(std::string_view name) {
  return name.starts_with("MPI") || name.starts_with("PMPI") || name.starts_with("mpi_");
}

[[gnu::constructor]] void clear_weak_references() {
  for (const LoadedObject& object : loaded_objects()) {
    if (object.patches_code) continue;
    for (const ElfRelocation& relocation : object.data_relocations) {
      const ElfSymbol& symbol = object.symbol_of(relocation);
      if (ELF64_ST_BIND(symbol.st_info) != STB_WEAK || symbol.st_shndx != SHN_UNDEF) continue;
      const Address slot = object.base + relocation.r_offset;
      const std::string_view name = object.name_of(symbol);
      if (is_mpi_name(name) && is_in_a_runtime(*at<void*>(slot)) && !is_defined_elsewhere(name.data()))
        object.overwrite(slot, nullptr);
    }
  }
}

}  // namespace
}  // namespace rankfit::runtime
