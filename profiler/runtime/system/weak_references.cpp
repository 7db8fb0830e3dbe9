// A serial program may ask whether it was linked with MPI, as in "if (MPI_Init)". The loader has bound such
// weak references to our wrappers. Those that no MPI library stands behind become null again, before the
// program starts.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <string_view>

#include "profiler/runtime/system/loaded_objects.hpp"
#include "profiler/runtime/system/symbols.hpp"

namespace rankfit::runtime {
namespace {

bool is_mpi_name(std::string_view name) {
  return name.starts_with("MPI") || name.starts_with("PMPI") || name.starts_with("mpi_");
}

void clear(const LoadedObject& object, Address slot) {
  const Address size = ::getpagesize();
  // The loader has made such a page read-only.
  const bool is_protected = std::ranges::any_of(object.segments, [&](const ElfSegment& segment) {
    const Address begin = object.base + segment.p_vaddr;
    return segment.p_type == PT_GNU_RELRO && slot >= begin && slot < (begin + segment.p_memsz) / size * size;
  });
  void* page = at<void>(slot / size * size);
  if (is_protected && ::mprotect(page, size, PROT_READ | PROT_WRITE) != 0) return;
  *at<void*>(slot) = nullptr;
  if (is_protected) ::mprotect(page, size, PROT_READ);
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
        clear(object, slot);
    }
  }
}

}  // namespace
}  // namespace rankfit::runtime
