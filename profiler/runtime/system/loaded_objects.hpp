#pragma once

#include <link.h>

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace rankfit::runtime {

using Address = ElfW(Addr);
using ElfSymbol = ElfW(Sym);
using ElfRelocation = ElfW(Rela);
using ElfSegment = ElfW(Phdr);

template <class T>
T* at(Address address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// The program or a shared library, as its dynamic section describes it.
struct LoadedObject {
  explicit LoadedObject(const dl_phdr_info& object);

  bool contains(const void* address) const;
  std::string_view file_name() const { return path.substr(path.rfind('/') + 1); }
  std::string_view name_of(const ElfSymbol& symbol) const { return names + symbol.st_name; }
  const ElfSymbol& symbol_of(const ElfRelocation& relocation) const {
    return symbols[ELF64_R_SYM(relocation.r_info)];
  }

  /// All of its dynamic symbols, defined or not.
  std::span<const ElfSymbol> symbol_table() const;

  /// Its own symbol of this name; null if it defines none. Unlike a search by the loader, this takes no lock.
  const ElfSymbol* definition_of(std::string_view name) const;

  /// Changes a pointer that the loader has set, if the system allows that.
  void overwrite(Address slot, void* value) const;

  /// What it exports under this name, in whichever scope it was loaded; null if nothing.
  void* find(const char* name) const;
  template <class Signature>
  Signature* function(const char* name) const {
    return reinterpret_cast<Signature*>(find(name));
  }

  /// The names of the libraries that it links.
  std::vector<std::string_view> needed() const;

  std::string_view path;  // empty for the program
  Address base;
  std::span<const ElfSegment> segments;
  const ElfW(Dyn) * dynamic = nullptr;
  const ElfSymbol* symbols = nullptr;
  const char* names = nullptr;
  std::span<const ElfRelocation> data_relocations;  // those that name a symbol
  std::span<const ElfRelocation> call_relocations;
  bool patches_code = false;

 private:
  std::span<const std::uint32_t> gnu_buckets() const;

  const std::uint32_t* hash_ = nullptr;
  const std::uint32_t* gnu_hash_ = nullptr;
};

/// In the order of their loading, and without any that lacks symbols.
std::vector<LoadedObject> loaded_objects();

/// The first whose file name starts like this; null if none does.
const LoadedObject* object_named(std::span<const LoadedObject> objects, std::string_view start);

}  // namespace rankfit::runtime
