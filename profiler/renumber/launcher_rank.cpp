#include "profiler/renumber/launcher_rank.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>

#include "profiler/renumber/scripts.hpp"
#include "profiler/runtime/system/loaded_objects.hpp"
#include "profiler/runtime/system/process.hpp"
#include "profiler/runtime/system/symbols.hpp"

namespace rankfit::renumber {

struct RankReads {
  std::atomic<std::size_t> count;
  std::array<RankRead, 256> reads;
};

// A job of an unknown MPI library has one copy of this library for each ABI. They share the first one's.
extern "C" {
[[gnu::visibility("default")]] RankReads rankfit_rank_reads;
}

namespace {

constexpr const char* wrapper_variable = "RANKFIT_RANK_READER";
constexpr const char* binder_variable = "RANKFIT_RANK_BINDER";

/// These belong to a process, and say nothing of its part in the program.
constexpr std::array own_prefixes{
    "SLURM", "PMI",   "OMPI_", "OPAL_",    "PRTE_",      "ORTE_",      "MPI_LOCAL", "MPICH_", "MPIR",
    "HYD",   "I_MPI", "MV2_",  "MVP_",     "PALS_",      "ALPS_",      "FLUX_",     "JSM_",   "RANKFIT_",
    "CUDA_", "ROCR_", "HIP_",  "GPU_DEVI", "ZE_",        "OMP_PLACES", "GOMP_CPU",  "KMP_",   "_",
    "UCX_",  "FI_",   "PSM",   "HFI_",     "SLINGSHOT_", "HWLOC_"};

constinit runtime::LateSymbol next_getenv("getenv");
std::uint64_t environment_at_start = 0;
bool has_mpi_at_start = false;

/// For each of `rank_variables`, its setting with the launcher's rank and with the new one; or nulls.
std::array<std::array<char*, 2>, rank_variables.size()> settings{};

char** entry_of(std::string_view name) {
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    if (std::strncmp(*entry, name.data(), name.size()) == 0 && (*entry)[name.size()] == '=') return entry;
  }
  return nullptr;
}

/// In place, since setenv is not safe beside the threads that MPI has started.
void show(std::size_t which) {
  for (std::size_t i = 0; i < settings.size(); ++i) {
    char** entry = settings[i][which] == nullptr ? nullptr : entry_of(rank_variables[i]);
    if (entry != nullptr && *entry == settings[i][1 - which]) *entry = settings[i][which];
  }
}

/// bash has a setenv of its own, whose value it would replace with an inherited one as it starts.
void set_for_children(const char* variable, const std::string& value) {
  reinterpret_cast<decltype(&::setenv)>(::dlsym(RTLD_NEXT, "setenv"))(variable, value.c_str(), 1);
}

/// The mark goes down to the program. It names this process, since one script that all ranks descend from is
/// the job's, and no wrapper. A wrapper's helper is no ancestor of the program, and so leaves a file.
void mark_if_script_reads_rank(std::span<char*> words) {
  constexpr std::size_t most_words = 4;
  for (char* word : words.first(std::min(words.size(), most_words))) {
    const char* in_word = rank_variable_in(word);
    const std::string code = in_word != nullptr ? word : code_of_script(word);
    const char* variable = rank_variable_in(code);
    if (variable == nullptr) continue;
    if (chooses_resources(code)) set_for_children(binder_variable, "1");
    const std::string reason =
        std::string("the wrapper '") + (in_word != nullptr ? words.front() : word) + "' reads " + variable;
    const auto is_one = [](const char* name) {
      char** entry = entry_of(name);
      return entry != nullptr && std::string_view(*entry).ends_with("=1");
    };
    if (std::ranges::any_of(rank_variables, is_one))
      put_file(runtime::environment(folder_variable), reader_file, reason);
    return set_for_children(wrapper_variable,
                            std::to_string(::getpid()) + "@" + runtime::host_name() + " " + reason);
  }
}

/// An MPI library that is only preloaded does not count, since shells and interpreters then have it too.
bool links_mpi() {
  const void* function = ::dlsym(RTLD_NEXT, "PMPI_Get_library_version");
  ::dlerror();
  if (function == nullptr) return false;
  for (const runtime::LoadedObject& object : runtime::loaded_objects()) {
    if (object.contains(function)) continue;
    for (const std::string_view name : object.needed()) {
      if (name.substr(name.rfind('/') + 1).starts_with("libmpi")) return true;
    }
  }
  return false;
}

[[gnu::constructor]] void note_start(int count, char** words) {
  next_getenv.look_up();
  if (std::getenv(folder_variable) == nullptr) return;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view setting = *entry;
    if (std::ranges::none_of(own_prefixes, [&](const char* prefix) { return setting.starts_with(prefix); }))
      environment_at_start += std::hash<std::string_view>()(setting);
  }
  has_mpi_at_start = links_mpi();
  if (!has_mpi_at_start) mark_if_script_reads_rank({words, static_cast<std::size_t>(count)});
}

}  // namespace

extern "C" [[gnu::visibility("default")]] char* entry_getenv(const char* name) __asm__("getenv");
char* entry_getenv(const char* name) {
  for (const char* variable : rank_variables) {
    if (*name != *variable || std::strcmp(name, variable) != 0) continue;
    if (const std::size_t at = rankfit_rank_reads.count++; at < rankfit_rank_reads.reads.size())
      rankfit_rank_reads.reads[at] = {variable, __builtin_return_address(0)};
  }
  if (void* next = next_getenv.if_known()) return reinterpret_cast<char* (*)(const char*)>(next)(name);
  // An allocator asks as it starts, and the search for a symbol may call that allocator.
  char** entry = *name == '\0' ? nullptr : entry_of(name);
  return entry == nullptr ? nullptr : *entry + std::strlen(name) + 1;
}

/// A program built with AddressSanitizer would otherwise refuse to start behind a preloaded library.
extern "C" [[gnu::visibility("default")]] const char* __asan_default_options() {
  return "verify_asan_link_order=0";
}

std::vector<RankRead> rank_reads() {
  const auto& reads = rankfit_rank_reads.reads;
  return {reads.begin(), reads.begin() + std::min(rankfit_rank_reads.count.load(), reads.size())};
}

void describe_wrappers(Process& process) {
  process.environment = environment_at_start;
  process.wrapper = runtime::environment(wrapper_variable);
  process.wrapper_binds = runtime::environment(binder_variable).empty() ? 0 : 1;
}

bool was_linked_with_mpi() { return has_mpi_at_start; }

void show_new_rank(int launchers_rank, int new_rank) {
  for (std::size_t i = 0; i < settings.size(); ++i) {
    const std::string start = std::string(rank_variables[i]) + "=";
    // An mpirun inside a Slurm job hands down the number of its daemon, which stays.
    const bool is_a_daemons = start == "SLURM_PROCID=" && (entry_of("OMPI_COMM_WORLD_RANK") != nullptr ||
                                                           entry_of("MPI_LOCALRANKID") != nullptr);
    char** entry = entry_of(rank_variables[i]);
    if (entry != nullptr && !is_a_daemons && *entry == start + std::to_string(launchers_rank))
      settings[i] = {*entry, ::strdup((start + std::to_string(new_rank)).c_str())};
  }
  show(1);
}

LaunchersRankShown::LaunchersRankShown() { show(0); }

LaunchersRankShown::~LaunchersRankShown() { show(1); }

}  // namespace rankfit::renumber
