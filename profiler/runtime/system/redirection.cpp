#include "profiler/runtime/system/redirection.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <span>
#include <vector>

#include "profiler/runtime/system/loaded_objects.hpp"
#include "profiler/runtime/system/symbols.hpp"

namespace rankfit::runtime {

struct Redirection {
  std::string_view name;
  const ElfSymbol* symbol;
  void* original;
  void* wrapper;
};

struct Redirections {
  std::span<const Redirection> functions;
  std::span<const LoadedObject> earlier;  // than the MPI library
  bool was_opened_by_name;
  bool is_allowed;
};

// The libraries share the first one's. Another release's may be among them, so the name has a version, which
// must change with these types.
extern "C" {
[[gnu::visibility("default")]] constinit std::atomic<const Redirections*> rankfit_redirections_1 = nullptr;
}

namespace {

using Objects = std::span<const LoadedObject>;

/// The first of our wrappers, from which the others are reached. Null if another tool stands between that and
/// the library, since the tool's search for the next function would lead back to us.
void* wrapper_of(std::string_view name, Objects earlier) {
  void* wrapper = nullptr;
  for (const LoadedObject& object : earlier) {
    const ElfSymbol* symbol = object.definition_of(name);
    if (symbol == nullptr) continue;
    const bool is_ours = object.definition_of("rankfit_redirections_1") != nullptr;
    if (!is_ours && wrapper != nullptr) return nullptr;
    if (is_ours && wrapper == nullptr) wrapper = at<void>(object.base + symbol->st_value);
  }
  return wrapper;
}

/// Both names lead to the wrapper of PMPI_X, so a tool that defines MPI_X never finds itself.
std::vector<Redirection> redirections_of(const LoadedObject& library, Objects earlier) {
  std::vector<Redirection> functions;
  for (const ElfSymbol& profiling : library.symbol_table()) {
    const std::string_view name = library.name_of(profiling);
    void* wrapper =
        name.starts_with("PMPI") && profiling.st_shndx != SHN_UNDEF ? wrapper_of(name, earlier) : nullptr;
    if (wrapper == nullptr) continue;
    for (const ElfSymbol* symbol : {&profiling, library.definition_of(name.substr(1))}) {
      if (symbol != nullptr && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC)
        functions.push_back(
            {library.name_of(*symbol), symbol, at<void>(library.base + symbol->st_value), wrapper});
    }
  }
  return functions;
}

/// Runs `change` while the table of symbols can be written, if the system allows that.
bool with_writable_symbols(const LoadedObject& library, auto change) {
  const std::span<const ElfSymbol> symbols = library.symbol_table();
  const auto segment = std::ranges::find_if(library.segments, [&](const ElfSegment& one) {
    return one.p_type == PT_LOAD &&
           reinterpret_cast<Address>(symbols.data()) - library.base - one.p_vaddr < one.p_memsz;
  });
  const int usual = PROT_READ | ((segment->p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
                    ((segment->p_flags & PF_X) != 0 ? PROT_EXEC : 0);
  const Address page = ::getpagesize();
  const Address begin = reinterpret_cast<Address>(symbols.data()) / page * page;
  const std::size_t size = reinterpret_cast<Address>(symbols.data() + symbols.size()) - begin;
  if (::mprotect(at<void>(begin), size, usual | PROT_WRITE) != 0) return false;
  change();
  ::mprotect(at<void>(begin), size, usual);
  return true;
}

void bind_anew(const LoadedObject& object, const LoadedObject& library,
               std::span<const Redirection> functions) {
  if (object.patches_code) return;
  for (const auto& relocations : {object.data_relocations, object.call_relocations}) {
    for (const ElfRelocation& relocation : relocations) {
      const ElfSymbol& symbol = object.symbol_of(relocation);
      if (ELF64_R_SYM(relocation.r_info) == 0 || symbol.st_shndx != SHN_UNDEF) continue;
      const Address slot = object.base + relocation.r_offset;
      if (!library.contains(*at<void*>(slot))) continue;
      const auto found = std::ranges::find(functions, *at<void*>(slot), &Redirection::original);
      if (found != functions.end()) object.overwrite(slot, found->wrapper);
    }
  }
}

bool links(const LoadedObject& object, const LoadedObject& library) {
  return std::ranges::any_of(object.needed(), [&](std::string_view name) {
    return name.substr(name.rfind('/') + 1) == library.file_name();
  });
}

}  // namespace

bool redirect_mpi_symbols(Moment moment) {
  if (const Redirections* done = rankfit_redirections_1) return done->is_allowed;
  const auto& objects = *new std::vector(loaded_objects());
  const void* unwrapped = RANKFIT_SYMBOL(PMPI_Get_library_version);
  const auto library =
      std::ranges::find_if(objects, [&](const LoadedObject& one) { return one.contains(unwrapped); });
  if (library == objects.end()) return false;
  const Objects earlier(objects.begin(), library);
  // Never closed, so that the names and addresses stay valid.
  ::dlopen(library->path.data(), RTLD_LAZY | RTLD_NOLOAD);

  // A library that is loaded for another comes after that one.
  const bool was_opened_by_name =
      moment == Moment::mpi_start &&
      std::ranges::none_of(earlier, [&](const LoadedObject& one) { return links(one, *library); });
  const auto& functions = *new std::vector(redirections_of(*library, earlier));
  auto* const shared = new Redirections{functions, earlier, was_opened_by_name, false};
  // First, so that a wrapper in another thread never takes itself for the next function.
  rankfit_redirections_1 = shared;
  shared->is_allowed = with_writable_symbols(*library, [&] {
    for (const Redirection& function : functions)
      const_cast<ElfSymbol*>(function.symbol)->st_value =
          reinterpret_cast<Address>(function.wrapper) - library->base;
  });
  for (const LoadedObject& object : objects) {
    if (&object != &*library) bind_anew(object, *library, functions);
  }
  return shared->is_allowed;
}

bool was_mpi_opened_by_name() {
  const Redirections* done = rankfit_redirections_1;
  return done != nullptr && done->was_opened_by_name;
}

void* without_redirection(std::string_view name, void* found) {
  const Redirections* done = rankfit_redirections_1;
  if (done == nullptr) return found;
  const auto function = std::ranges::find_if(
      done->functions, [&](const Redirection& one) { return one.wrapper == found && one.name == name; });
  return function != done->functions.end() ? function->original : found;
}

void* next_without_redirection(std::string_view name, void* found) {
  void* const original = without_redirection(name, found);
  if (original == found) return found;
  const Objects earlier = rankfit_redirections_1.load()->earlier;
  const auto place_of = [&](const void* address) {
    return std::ranges::find_if(earlier, [&](const LoadedObject& one) { return one.contains(address); });
  };
  // A wrapper in a later library of ours is the next function indeed.
  return place_of(found) > place_of(reinterpret_cast<const void*>(&links)) ? found : original;
}

}  // namespace rankfit::runtime
