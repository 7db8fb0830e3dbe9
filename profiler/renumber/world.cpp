#include "profiler/renumber/world.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <numeric>
#include <utility>
#include <vector>

#include "profiler/runtime/system/loaded_objects.hpp"

namespace rankfit::renumber {

WorldHandles world{};

namespace {

MPI_Comm stand_in{};
int descent_key = 0;

MPI_Fint in_fortran(MPI_Comm comm) {
#ifdef OPEN_MPI
  return REAL(PMPI_Comm_c2f)(comm);
#elif defined(RANKFIT_STANDARD_ABI)
  return REAL(PMPI_Comm_toint)(comm);
#else
  return comm;
#endif
}

void substitute(MPI_Comm comm) {
  const auto real = static_cast<Handle>(runtime::number_of(MPI_COMM_WORLD));
  world = {real, real ^ static_cast<Handle>(runtime::number_of(comm)), in_fortran(MPI_COMM_WORLD),
           in_fortran(comm)};
}

int copy_mark(MPI_Comm /*old*/, int /*key*/, void* /*extra*/, void* value, void* copy, int* is_copied) {
  *static_cast<void**>(copy) = value;
  *is_copied = 1;
  return MPI_SUCCESS;
}

int keep_mark(MPI_Comm /*comm*/, int /*key*/, void* /*value*/, void* /*extra*/) { return MPI_SUCCESS; }

/// The program's attributes on the world are the stand-in's. So it is freed just when MPI_Finalize deletes
/// those of the real world, if the library does that at all.
int free_stand_in(MPI_Comm /*real*/, int /*key*/, void* /*value*/, void* /*extra*/) {
  const int result = REAL(PMPI_Comm_free)(&stand_in);
  world = {};
  return result;
}

using Callback = Word(Word, Word, Word, Word, Word, Word, Word, Word);  // no binding's has more arguments

struct HiddenFrom {
  Word callback;
  Passing passing;
  bool operator==(const HiddenFrom&) const = default;
};

/// A callback's other arguments differ between the languages, so each gets a function of its own.
constexpr std::size_t most_callbacks = 256;
std::array<HiddenFrom, most_callbacks> callbacks{};
std::mutex callbacks_mutex;

[[gnu::noinline]] Word call_back(const HiddenFrom& entry, Word first, Word second, auto... others) {
  Handle real = world.real;
  MPI_Fint real_in_fortran = world.real_in_fortran;
  Word& comm = entry.passing == Passing::second_by_value || entry.passing == Passing::second_by_pointer
                   ? second
                   : first;
  if (entry.passing == Passing::by_value || entry.passing == Passing::second_by_value) {
    if (is_stand_in(comm)) comm = real;
  } else if (world.difference != 0 && comm != 0) {
    if (entry.passing != Passing::fortran && is_stand_in(*runtime::at<Handle>(comm))) {
      comm = reinterpret_cast<Word>(&real);
    } else if (entry.passing == Passing::fortran &&
               *runtime::at<MPI_Fint>(comm) == world.stand_in_in_fortran) {
      comm = reinterpret_cast<Word>(&real_in_fortran);
    }
  }
  return runtime::at<Callback>(entry.callback)(first, second, others...);
}

template <std::size_t i>
Word thunk(Word a1, Word a2, Word a3, Word a4, Word a5, Word a6, Word a7, Word a8) {
  return call_back(callbacks[i], a1, a2, a3, a4, a5, a6, a7, a8);
}

constexpr auto thunks = []<std::size_t... i>(std::index_sequence<i...>) {
  return std::array<Callback*, most_callbacks>{thunk<i>...};
}
(std::make_index_sequence<most_callbacks>());

}  // namespace

Word for_fortran_library(Word comm) {
  const bool is_world = world.difference != 0 && *runtime::at<MPI_Fint>(comm) == world.real_in_fortran;
  return is_world ? reinterpret_cast<Word>(&world.stand_in_in_fortran) : comm;
}

void take_ranks(std::span<const int> new_ranks) {
  // Every process knows the whole order, which MPI_Comm_split would gather again.
  std::vector<int> processes(new_ranks.size());
  for (std::size_t i = 0; i < new_ranks.size(); ++i) processes[new_ranks[i]] = static_cast<int>(i);
  std::array<MPI_Group, 2> groups{};
  BELOW(PMPI_Comm_group)(MPI_COMM_WORLD, groups.data());
  REAL(PMPI_Group_incl)(groups[0], static_cast<int>(processes.size()), processes.data(), &groups[1]);
  BELOW(PMPI_Comm_create)(MPI_COMM_WORLD, groups[1], &stand_in);
  for (MPI_Group& one : groups) REAL(PMPI_Group_free)(&one);

  std::array<char, MPI_MAX_OBJECT_NAME> name{};
  int length = 0;
  BELOW(PMPI_Comm_get_name)(MPI_COMM_WORLD, name.data(), &length);
  BELOW(PMPI_Comm_set_name)(stand_in, name.data());

  int end_key = 0;
  BELOW(PMPI_Comm_create_keyval)(copy_mark, keep_mark, &descent_key, nullptr);
  BELOW(PMPI_Comm_create_keyval)(copy_mark, free_stand_in, &end_key, nullptr);
#if defined(OPEN_MPI) || defined(RANKFIT_STANDARD_ABI)
  // MPICH answers for the predefined attributes on any communicator.
  BELOW(PMPI_Comm_set_attr)(stand_in, descent_key, nullptr);
#endif
  BELOW(PMPI_Comm_set_attr)(MPI_COMM_WORLD, end_key, nullptr);
  REAL(PMPI_Comm_free_keyval)(&end_key);
  substitute(stand_in);
}

/// For a moment the world has one rank, if they do.
bool fortran_passes_through_us() {
  substitute(MPI_COMM_SELF);
  const bool do_all =
      std::ranges::all_of(std::array{"mpi_comm_size_", "mpi_comm_size_f08_"}, [](const char* name) {
        // Wide enough for bindings whose integers have eight bytes.
        using Integer = std::int64_t;
        const auto size_of =
            reinterpret_cast<void (*)(Integer*, Integer*, Integer*)>(::dlsym(RTLD_DEFAULT, name));
        Integer comm = world.real_in_fortran;
        Integer size = 1;
        Integer error = 0;
        if (size_of != nullptr) size_of(&comm, &size, &error);
        return size == 1;
      });
  ::dlerror();
  world = {};
  return do_all;
}

bool descends_from_world(MPI_Comm comm) {
  void* value = nullptr;
  int is_marked = 0;
  if (world.difference != 0) BELOW(PMPI_Comm_get_attr)(comm, descent_key, &value, &is_marked);
  return is_marked != 0;
}

void reorder_like_world(MPI_Group& group) {
  if (world.difference == 0) return;
  std::array<MPI_Group, 2> groups{};
  BELOW(PMPI_Comm_group)(stand_in, groups.data());
  BELOW(PMPI_Comm_group)(MPI_COMM_WORLD, &groups[1]);
  int size = 0;
  REAL(PMPI_Group_size)(groups[0], &size);
  std::vector<int> ranks(size);
  std::vector<int> launchers_ranks(size);
  std::iota(ranks.begin(), ranks.end(), 0);
  REAL(PMPI_Group_translate_ranks)(groups[0], size, ranks.data(), groups[1], launchers_ranks.data());
  for (MPI_Group& one : groups) REAL(PMPI_Group_free)(&one);
  MPI_Group unordered = group;
  REAL(PMPI_Group_incl)(unordered, size, launchers_ranks.data(), &group);
  REAL(PMPI_Group_free)(&unordered);
}

Word hiding_stand_in(Word callback, Passing passing) {
  // In the standard ABI, predefined callbacks such as MPI_COMM_DUP_FN are small numbers.
  constexpr Word least_address = 4096;
  if (callback < least_address) return callback;
  // A Fortran binding, or another tool, may pass ours on through a second wrapper.
  if (std::ranges::count(thunks, runtime::at<Callback>(callback)) > 0) return callback;
  const std::scoped_lock lock(callbacks_mutex);
  for (std::size_t i = 0; i < most_callbacks; ++i) {
    if (callbacks[i].callback == 0) callbacks[i] = {callback, passing};
    if (callbacks[i] == HiddenFrom{callback, passing}) return reinterpret_cast<Word>(thunks[i]);
  }
  return callback;
}

}  // namespace rankfit::renumber
