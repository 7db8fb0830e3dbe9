#include "profiler/renumber/audit.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <set>
#include <utility>
#include <vector>

#include "profiler/renumber/functions.hpp"
#include "profiler/renumber/launcher_rank.hpp"
#include "profiler/runtime/system/loaded_objects.hpp"
#include "profiler/runtime/system/redirection.hpp"

namespace rankfit::renumber {
namespace {

using runtime::ElfSymbol;
using runtime::LoadedObject;
using Names = std::initializer_list<std::string_view>;

bool starts_with_any(std::string_view name, Names starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return name.starts_with(start); });
}

std::string lowercase(std::string_view text) {
  std::string lower;
  for (const unsigned char letter : text) lower += static_cast<char>(std::tolower(letter));
  return lower;
}

bool is_import(const ElfSymbol& symbol) { return symbol.st_shndx == SHN_UNDEF; }

bool imports(const LoadedObject& object, std::string_view name) {
  return std::ranges::any_of(object.symbol_table(), [&](const ElfSymbol& symbol) {
    return is_import(symbol) && object.name_of(symbol) == name;
  });
}

std::string_view without_p(std::string_view name) { return name.substr(name.starts_with('P') ? 1 : 0); }

const WrappedFunction* find_wrapped(std::string_view name) {
  if (!starts_with_any(name, {"MPI", "PMPI"})) return nullptr;
  const auto found =
      std::ranges::lower_bound(wrapped_functions(), without_p(name), {}, &WrappedFunction::name);
  return found != wrapped_functions().end() && found->name == without_p(name) ? &*found : nullptr;
}

/// The loaded objects, by whom they belong to.
class Objects {
 public:
  explicit Objects(std::size_t own_objects) : all_(runtime::loaded_objects()) {
    // Sites link their monitors into every program. These name the launcher's rank only in their own logs.
    const Names monitors{"librankfit-", "libxalt", "libdarshan", "libAtp", "libpmi", "libpals"};
    const Names bindings{"libmpi_", "libmpifort", "libmpicxx", "libmpichfort", "libmpichcxx"};
    std::set<std::string_view> needed;
    // A library is loaded after one that needs it, unless the program needs it too.
    for (std::size_t count = SIZE_MAX; std::exchange(count, needed.size()) != count;) {
      for (const LoadedObject& object : all_) {
        if (&object != &core() && !needed.contains(object.file_name())) continue;
        for (const std::string_view name : object.needed()) needed.insert(name);
      }
    }
    for (const LoadedObject& object : std::span(all_).first(std::min(own_objects, all_.size()))) {
      const std::string_view name = object.file_name();
      if (&object == &core() || starts_with_any(name, bindings)) {
        of_mpi_.push_back(&object);
      } else if (!needed.contains(name) && !starts_with_any(name, monitors)) {
        of_program_.push_back(&object);
      }
    }
  }

  const LoadedObject& core() const { return *holder_of(RANKFIT_SYMBOL(PMPI_Get_library_version)); }
  const std::vector<const LoadedObject*>& of_program() const { return of_program_; }

  const LoadedObject* holder_of(const void* address) const {
    const auto found =
        std::ranges::find_if(all_, [&](const LoadedObject& one) { return one.contains(address); });
    return found == all_.end() ? nullptr : &*found;
  }

  bool is_in_mpi(const void* address) const {
    return std::ranges::any_of(of_mpi_, [&](const LoadedObject* one) { return one->contains(address); });
  }

 private:
  std::vector<LoadedObject> all_;
  std::vector<const LoadedObject*> of_mpi_;
  std::vector<const LoadedObject*> of_program_;
};

std::string called(const LoadedObject& object) {
  return object.path.empty() ? "the program" : std::string(object.file_name());
}

/// The Fortran bindings call the C functions. Those for attributes and callbacks do not, and are wrapped
/// under their usual names; under any other they are found in the MPI library.
bool is_covered(std::string_view symbol) {
  if (std::ranges::binary_search(declared_functions(), without_p(symbol))) return true;
  std::string name = lowercase(symbol);
  name.replace(0, name.find('_'), name.find("mpix_") <= 1 ? "mpix" : "mpi");
  name.erase(name.find_last_not_of('_') + 1);
  for (const std::string_view suffix : {"_large", "_f08ts", "_f08", "_cptr"}) {
    if (name.ends_with(suffix)) name.resize(name.size() - suffix.size());
  }
  if (name.ends_with("_fn") || name.ends_with("_fn_null") || name.find("_mp_") != std::string::npos ||
      starts_with_any(name, {"mpi_sizeof", "mpi_f_", "mpi_aint_", "mpi_status_", "mpi_type_", "mpi_address"}))
    return true;
  if (starts_with_any(name, {"mpi_comm_set_attr", "mpi_comm_get_attr", "mpi_attr_put", "mpi_attr_get",
                             "mpi_keyval_create", "mpi_comm_create_keyval", "mpi_comm_create_errhandler",
                             "mpi_errhandler_create"}))
    return false;
  return std::ranges::any_of(declared_functions(), [&](std::string_view declared) {
    return declared.size() == name.size() && lowercase(declared) == name;
  });
}

bool is_mpi_name(std::string_view name) {
  return starts_with_any(name,
                         {"MPI_", "PMPI_", "MPIX_", "PMPIX_", "mpi_", "pmpi_", "mpix_", "pmpix_", "pmpir_"});
}

/// Why this import is a way round us; empty if it is none.
std::string doubt_about(std::string_view name, const Objects& objects) {
  if (starts_with_any(
          name, {"PMI_", "PMI2_", "PMIx_", "shmem_", "start_pes", "nvshmem", "rocshmem", "gex_", "gasnet"}))
    return ", and so starts another runtime through the launcher";
  if (starts_with_any(name, {"MPII_", "QMPI", "ompi_comm_"}) ||
      (is_mpi_name(name) && !is_covered(name) && objects.is_in_mpi(::dlsym(RTLD_DEFAULT, name.data()))))
    return ", which this build of rankfit does not cover";
  return "";
}

/// Nothing shows which functions a later plug-in will call, so the library must have none that is unknown.
std::string_view newer_function_of(const LoadedObject& library) {
  const Names removed{"PMPI_Address", "PMPI_Errhandler_", "PMPI_Type_",
                      "PMPI_Aint_",   "PMPI_Status_",     "PMPI_T_"};
  for (const ElfSymbol& symbol : library.symbol_table()) {
    const std::string_view name = library.name_of(symbol);
    if (name.starts_with("PMPI_") && !is_import(symbol) && !starts_with_any(name, removed) &&
        !name.ends_with("_c2f") && !name.ends_with("_f2c") && !is_covered(name))
      return without_p(name);
  }
  return {};
}

const char* rank_variable_among_constants(const LoadedObject& object) {
  const auto is_only_read = [](const runtime::ElfSegment& one) {
    return one.p_type == PT_LOAD && one.p_flags == PF_R;
  };
  // Older linkers put the constants beside the code.
  const bool are_apart = std::ranges::count_if(object.segments, is_only_read) > 1;
  for (const runtime::ElfSegment& segment : object.segments) {
    if (segment.p_type != PT_LOAD ||
        (segment.p_flags != PF_R && (are_apart || segment.p_flags != (PF_R | PF_X))))
      continue;
    if (const char* name =
            rank_variable_in({runtime::at<const char>(object.base + segment.p_vaddr), segment.p_filesz}))
      return name;
  }
  return nullptr;
}

std::string doubt_about(const LoadedObject& object, const Objects& objects) {
  bool calls_mpi = object.path.empty();
  bool loads_plugins = false;
  for (const ElfSymbol& symbol : object.symbol_table()) {
    if (!is_import(symbol) || ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT) continue;
    const std::string_view name = object.name_of(symbol);
    calls_mpi = calls_mpi || is_mpi_name(name);
    loads_plugins = loads_plugins || name == "dlopen";
    if (name.starts_with("_ZN3MPI4Comm") && lowercase(name).find("create_") != std::string::npos)
      return called(object) + " registers a callback through MPI's C++ bindings";
    if (const std::string doubt = doubt_about(name, objects); !doubt.empty())
      return called(object).append(" calls ").append(name).append(doubt);
  }
  if (!calls_mpi) return "";
  if (const char* variable = rank_variable_among_constants(object))
    return called(object) + " reads " + variable;
  const std::string_view newer = loads_plugins ? newer_function_of(objects.core()) : "";
  if (newer.empty()) return "";
  return called(object)
      .append(" may load plug-ins, and this build of rankfit lacks the MPI library's ")
      .append(newer);
}

/// As after RTLD_DEEPBIND. Its calls of the C functions may have been redirected, but not those of getenv or
/// of Fortran's functions for attributes.
std::string bypass_in(const LoadedObject& object, const Objects& objects) {
  for (const auto& relocations : {object.data_relocations, object.call_relocations}) {
    for (const runtime::ElfRelocation& relocation : relocations) {
      const std::string_view name = object.name_of(object.symbol_of(relocation));
      if (find_wrapped(name) == nullptr) continue;
      void* const bound = *runtime::at<void*>(object.base + relocation.r_offset);
      // Any search for PMPI_X finds the wrapper to which it is redirected.
      if (objects.is_in_mpi(name.starts_with('P') ? bound : runtime::without_redirection(name, bound)))
        return called(object).append(" calls ").append(name).append(" past any preloaded library");
    }
  }
  return "";
}

}  // namespace

void audit_code(std::size_t own_objects, Process& process) {
  const Objects objects(own_objects);
  for (const LoadedObject* object : objects.of_program()) {
    if (process.doubt.empty()) process.doubt = doubt_about(*object, objects);
    if (process.obstacle.empty()) process.obstacle = bypass_in(*object, objects);
  }
  ::dlerror();
}

void audit_start(std::size_t own_objects, Process& process) {
  const auto has_python_started = reinterpret_cast<int (*)()>(::dlsym(RTLD_DEFAULT, "Py_IsInitialized"));
  ::dlerror();
  if (!was_linked_with_mpi() || (has_python_started != nullptr && has_python_started() != 0)) {
    process.doubt = "the program is an interpreter, or loads MPI as a plug-in";
    return;
  }
  const Objects objects(own_objects);
  for (const RankRead& read : rank_reads()) {
    const LoadedObject* reader = objects.holder_of(read.caller);
    if (std::ranges::count(objects.of_program(), reader) > 0)
      process.doubt = called(*reader) + " reads " + read.variable;
  }
}

void note_tools_below() {
  const Objects objects(0);
  for (const WrappedFunction& function : wrapped_functions()) {
    if (function.next->if_known() == nullptr) function.next->look_up();
    const LoadedObject* holder = objects.holder_of(function.next->if_known());
    if (holder != nullptr && holder != &objects.core())
      *function.comes_back = imports(*holder, "P" + std::string(function.name));
  }
}

}  // namespace rankfit::renumber
