#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <span>
#include <string_view>
#include <vector>

#include "profiler/runtime/system/symbols.hpp"

// A serial program may ask whether it was linked with MPI, as in "if (MPI_Init)". The loader has bound such
// weak references to our wrappers. Those that no MPI library stands behind become null again, before the
// program starts.
namespace rankfit::runtime {
namespace {

struct Reference {
  const char* name;
  void** slot;
  bool is_protected;  // the loader has made its page read-only
};

template <class T>
T* at(ElfW(Addr) address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

bool is_mpi_name(std::string_view name) { return name.starts_with("MPI") || name.starts_with("PMPI"); }

/// What the dynamic section of a loaded object says of its relocations.
struct Relocations {
  Relocations(const ElfW(Dyn) * entry, ElfW(Addr) base) {
    // The loader adds the base to these addresses, except in a read-only section such as the vDSO's.
    const auto address = [&] { return entry->d_un.d_ptr + (entry->d_un.d_ptr < base ? base : 0); };
    for (; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == DT_SYMTAB) symbols = at<const ElfW(Sym)>(address());
      if (entry->d_tag == DT_STRTAB) names = at<const char>(address());
      if (entry->d_tag == DT_RELA) first = at<const ElfW(Rela)>(address());
      if (entry->d_tag == DT_RELASZ) count = entry->d_un.d_val / sizeof(ElfW(Rela));
      if (entry->d_tag == DT_RELACOUNT) without_symbol = entry->d_un.d_val;
      if (entry->d_tag == DT_TEXTREL) patches_code = true;
    }
  }

  std::span<const ElfW(Rela)> with_symbols() const { return std::span(first, count).subspan(without_symbol); }

  const ElfW(Sym) * symbols = nullptr;
  const char* names = nullptr;
  const ElfW(Rela) * first = nullptr;
  std::size_t count = 0;
  std::size_t without_symbol = 0;  // these come first
  bool patches_code = false;
};

int find_references(dl_phdr_info* object, std::size_t /*size*/, void* found) {
  const ElfW(Addr) page = ::getpagesize();
  const ElfW(Dyn)* dynamic = nullptr;
  ElfW(Addr) protected_begin = 0;
  ElfW(Addr) protected_end = 0;
  for (const ElfW(Phdr) & segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
    const ElfW(Addr) begin = object->dlpi_addr + segment.p_vaddr;
    if (segment.p_type == PT_DYNAMIC) dynamic = at<const ElfW(Dyn)>(begin);
    if (segment.p_type != PT_GNU_RELRO) continue;
    protected_begin = begin;
    protected_end = (begin + segment.p_memsz) / page * page;
  }
  const Relocations relocations(dynamic, object->dlpi_addr);
  if (relocations.patches_code || relocations.symbols == nullptr || relocations.names == nullptr) return 0;
  for (const ElfW(Rela) & relocation : relocations.with_symbols()) {
    const ElfW(Sym)& symbol = relocations.symbols[ELF64_R_SYM(relocation.r_info)];
    if (ELF64_ST_BIND(symbol.st_info) != STB_WEAK || symbol.st_shndx != SHN_UNDEF) continue;
    const ElfW(Addr) slot = object->dlpi_addr + relocation.r_offset;
    if (const char* name = relocations.names + symbol.st_name; is_mpi_name(name)) {
      static_cast<std::vector<Reference>*>(found)->push_back(
          {name, at<void*>(slot), slot >= protected_begin && slot < protected_end});
    }
  }
  return 0;
}

[[gnu::constructor]] void clear_weak_references() {
  std::vector<Reference> references;
  ::dl_iterate_phdr(find_references, &references);
  for (const auto& [name, slot, is_protected] : references) {
    if (!is_in_a_runtime(*slot) || is_defined_elsewhere(name)) continue;
    const std::size_t size = ::getpagesize();
    void* page = at<void>(reinterpret_cast<ElfW(Addr)>(slot) / size * size);
    if (is_protected && ::mprotect(page, size, PROT_READ | PROT_WRITE) != 0) continue;
    *slot = nullptr;
    if (is_protected) ::mprotect(page, size, PROT_READ);
  }
}

}  // namespace
}  // namespace rankfit::runtime
