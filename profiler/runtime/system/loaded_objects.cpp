#include "profiler/runtime/system/loaded_objects.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <string>

namespace rankfit::runtime {

LoadedObject::LoadedObject(const dl_phdr_info& object)
    : path(object.dlpi_name), base(object.dlpi_addr), segments(object.dlpi_phdr, object.dlpi_phnum) {
  for (const ElfSegment& segment : segments) {
    if (segment.p_type == PT_DYNAMIC) dynamic = at<const ElfW(Dyn)>(base + segment.p_vaddr);
  }
  const ElfRelocation* data = nullptr;
  const ElfRelocation* calls = nullptr;
  std::size_t data_count = 0;
  std::size_t call_count = 0;
  std::size_t without_symbol = 0;  // these come first
  for (const ElfW(Dyn)* entry = dynamic; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
    // The loader adds the base to these addresses, except in a read-only section such as the vDSO's.
    const Address address = entry->d_un.d_ptr + (entry->d_un.d_ptr < base ? base : 0);
    if (entry->d_tag == DT_SYMTAB) symbols = at<const ElfSymbol>(address);
    if (entry->d_tag == DT_STRTAB) names = at<const char>(address);
    if (entry->d_tag == DT_HASH) hash_ = at<const std::uint32_t>(address);
    if (entry->d_tag == DT_GNU_HASH) gnu_hash_ = at<const std::uint32_t>(address);
    if (entry->d_tag == DT_RELA) data = at<const ElfRelocation>(address);
    if (entry->d_tag == DT_JMPREL) calls = at<const ElfRelocation>(address);
    if (entry->d_tag == DT_RELASZ) data_count = entry->d_un.d_val / sizeof(ElfRelocation);
    if (entry->d_tag == DT_PLTRELSZ) call_count = entry->d_un.d_val / sizeof(ElfRelocation);
    if (entry->d_tag == DT_RELACOUNT) without_symbol = entry->d_un.d_val;
    if (entry->d_tag == DT_TEXTREL) patches_code = true;
  }
  data_relocations = std::span(data, data_count).subspan(without_symbol);
  call_relocations = {calls, call_count};
}

bool LoadedObject::contains(const void* address) const {
  return std::ranges::any_of(segments, [&](const ElfSegment& segment) {
    return segment.p_type == PT_LOAD &&
           reinterpret_cast<Address>(address) - base - segment.p_vaddr < segment.p_memsz;
  });
}

std::span<const std::uint32_t> LoadedObject::gnu_buckets() const {
  return {gnu_hash_ + 4 + gnu_hash_[2] * sizeof(Address) / sizeof(std::uint32_t), gnu_hash_[0]};
}

/// Only the hash tables tell how many there are. In GNU's, the last bucket's chain ends with the last symbol.
std::span<const ElfSymbol> LoadedObject::symbol_table() const {
  if (gnu_hash_ == nullptr) return {symbols, hash_ == nullptr ? 0 : hash_[1]};
  const std::uint32_t first_hashed = gnu_hash_[1];
  const std::span<const std::uint32_t> buckets = gnu_buckets();
  std::uint32_t last = std::ranges::max(buckets);
  if (last < first_hashed) return {symbols, first_hashed};
  const std::uint32_t* chains = buckets.data() + buckets.size();
  while (chains[last - first_hashed] % 2 == 0) ++last;
  return {symbols, std::size_t{last} + 1};
}

const ElfSymbol* LoadedObject::definition_of(std::string_view name) const {
  const auto is_it = [&](std::uint32_t i) {
    return symbols[i].st_shndx != SHN_UNDEF && name_of(symbols[i]) == name;
  };
  if (gnu_hash_ != nullptr) {
    std::uint32_t hash = 5381;
    for (const unsigned char letter : name) hash = hash * 33 + letter;
    const std::span<const std::uint32_t> buckets = gnu_buckets();
    const std::uint32_t first_hashed = gnu_hash_[1];
    const std::uint32_t* chains = buckets.data() + buckets.size();
    for (std::uint32_t i = buckets[hash % buckets.size()]; i != 0; ++i) {
      const std::uint32_t entry = chains[i - first_hashed];
      if (entry / 2 == hash / 2 && is_it(i)) return &symbols[i];
      if (entry % 2 != 0) break;
    }
  } else if (hash_ != nullptr) {
    std::uint32_t hash = 0;
    for (const unsigned char letter : name) {
      hash = (hash << 4) + letter;
      hash = (hash ^ ((hash >> 24) & 0xf0)) & 0x0fffffff;
    }
    const std::span buckets(hash_ + 2, hash_[0]);
    const std::uint32_t* chains = buckets.data() + buckets.size();
    for (std::uint32_t i = buckets[hash % buckets.size()]; i != 0; i = chains[i]) {
      if (is_it(i)) return &symbols[i];
    }
  }
  return nullptr;
}

void LoadedObject::overwrite(Address slot, void* value) const {
  const Address size = ::getpagesize();
  // The loader has made such a page read-only.
  const bool is_protected = std::ranges::any_of(segments, [&](const ElfSegment& segment) {
    const Address begin = base + segment.p_vaddr;
    return segment.p_type == PT_GNU_RELRO && slot >= begin && slot < (begin + segment.p_memsz) / size * size;
  });
  void* page = at<void>(slot / size * size);
  if (is_protected && ::mprotect(page, size, PROT_READ | PROT_WRITE) != 0) return;
  *at<void*>(slot) = value;
  if (is_protected) ::mprotect(page, size, PROT_READ);
}

std::vector<std::string_view> LoadedObject::needed() const {
  std::vector<std::string_view> libraries;
  for (const ElfW(Dyn)* entry = dynamic; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_NEEDED) libraries.emplace_back(names + entry->d_un.d_val);
  }
  return libraries;
}

void* LoadedObject::find(const char* name) const {
  void* const library = ::dlopen(std::string(path).c_str(), RTLD_LAZY | RTLD_NOLOAD);
  void* const found = library != nullptr ? ::dlsym(library, name) : nullptr;
  if (library != nullptr) ::dlclose(library);
  ::dlerror();
  return found;
}

const LoadedObject* object_named(std::span<const LoadedObject> objects, std::string_view start) {
  const auto found = std::ranges::find_if(
      objects, [&](const LoadedObject& one) { return one.file_name().starts_with(start); });
  return found != objects.end() ? &*found : nullptr;
}

std::vector<LoadedObject> loaded_objects() {
  std::vector<LoadedObject> objects;
  ::dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* list) {
        if (const LoadedObject object(*info); object.symbols != nullptr && object.names != nullptr)
          static_cast<std::vector<LoadedObject>*>(list)->push_back(object);
        return 0;
      },
      &objects);
  return objects;
}

}  // namespace rankfit::runtime
