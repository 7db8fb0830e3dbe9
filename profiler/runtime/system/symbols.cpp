#include "profiler/runtime/system/symbols.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include "profiler/runtime/system/redirection.hpp"

namespace rankfit::runtime {
namespace {

/// Python and other plug-in hosts load MPI in a local scope, which the global search passes over.
void* find_in_local_scopes(const char* name) {
  std::vector<std::string> libraries;
  ::dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* list) {
        if (*info->dlpi_name != '\0')
          static_cast<std::vector<std::string>*>(list)->emplace_back(info->dlpi_name);
        return 0;
      },
      &libraries);
  for (const std::string& library : libraries) {
    void* handle = ::dlopen(library.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (handle == nullptr) continue;
    // The handle stays open, so that the address stays valid.
    if (void* address = without_redirection(name, ::dlsym(handle, name));
        address != nullptr && !is_in_a_runtime(address))
      return address;
    ::dlclose(handle);
  }
  return nullptr;
}

}  // namespace

bool is_in_a_runtime(void* address) {
  Dl_info info{};
  return ::dladdr(address, &info) != 0 &&
         std::string_view(info.dli_fname).find("librankfit-") != std::string_view::npos;
}

bool is_defined_elsewhere(const char* name) {
  const bool is_defined = find_in_local_scopes(name) != nullptr;
  ::dlerror();
  return is_defined;
}

void* find_symbol(const char* name) {
  // A program has copies of the library's variables that it names, and those are the ones in use.
  const bool is_variable = std::string_view(name).starts_with("ompi_");
  void* address = ::dlsym(is_variable ? RTLD_DEFAULT : RTLD_NEXT, name);
  if (address != nullptr) return next_without_redirection(name, address);
  address = find_in_local_scopes(name);
  ::dlerror();  // our failed searches are not the program's
  return address;
}

bool library_defines(const char* name) {
  Dl_info library{};
  ::dladdr(RANKFIT_SYMBOL(PMPI_Get_library_version), &library);
  void* handle = ::dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  const bool is_defined = ::dlsym(handle, name) != nullptr;
  if (handle != nullptr) ::dlclose(handle);
  ::dlerror();
  return is_defined;
}

void LateSymbol::look_up() {
  void* address = version_ != nullptr ? ::dlvsym(RTLD_NEXT, name_, version_) : ::dlsym(RTLD_NEXT, name_);
  if (address == nullptr) ::dlerror();
  address_.store(next_without_redirection(name_, address), std::memory_order_relaxed);
}

/// Stands in for an MPI function in a process that has no MPI library.
static int fail_without_mpi() { return 1; }

void* LateSymbol::resolve() {
  if (version_ != nullptr) look_up();
  void* address = if_known() != nullptr ? if_known() : find_symbol(name_);
  // A plug-in, or a search by dlsym, has taken our wrapper for a sign of MPI.
  if (address == nullptr && name().find("MPI") <= 1 && !is_defined_elsewhere("MPI_Init"))
    return reinterpret_cast<void*>(&fail_without_mpi);
  if (address == nullptr) {
    std::fprintf(stderr, "symbol lookup error: undefined symbol: %s\n", name_);
    ::_exit(127);
  }
  address_.store(address, std::memory_order_relaxed);
  return address;
}

}  // namespace rankfit::runtime
