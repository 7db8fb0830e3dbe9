#include <tuple>
#include <utility>

#include "profiler/runtime/hooks.hpp"

// The entry points. Each function is defined as MPI_X and as PMPI_X, because the Fortran bindings call the
// latter. Arguments are passed on as machine words, so a runtime of the wrong ABI changes nothing.
namespace rankfit::runtime {
namespace {

using Word = std::uintptr_t;

/// Calls that MPI makes to itself are not the program's.
thread_local bool inside_mpi = false;

class InsideMpi {
 public:
  InsideMpi() { inside_mpi = true; }
  InsideMpi(const InsideMpi&) = delete;
  InsideMpi& operator=(const InsideMpi&) = delete;
  ~InsideMpi() { inside_mpi = false; }  // an error handler may throw
};

template <class T>
T from_word(Word word) {
  static_assert(sizeof(T) <= sizeof(Word) && !std::is_floating_point_v<T>);
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<T>(word);  // NOLINT(performance-no-int-to-ptr)
  } else {
    return static_cast<T>(word);
  }
}

/// One call of an MPI function with this prototype.
template <class Prototype>
struct Call;

template <class... Parameters>
struct Call<int(Parameters...)> {
  template <class>
  using WordFor = Word;

  int forward() const { return std::apply(reinterpret_cast<int (*)(WordFor<Parameters>...)>(next), words); }

  template <std::size_t i>
  auto argument() const {
    return from_word<std::tuple_element_t<i, std::tuple<Parameters...>>>(std::get<i>(words));
  }
  auto last_argument() const { return argument<sizeof...(Parameters) - 1>(); }

  /// Gives the hook `extra`, and then as many of the arguments as it takes.
  template <class... HookParameters, class... Extra>
  [[gnu::always_inline]] void pass_to(void (*hook)(HookParameters...), Extra&... extra) const {
    [&]<std::size_t... i>(std::index_sequence<i...>) { hook(extra..., argument<i>()...); }
    (std::make_index_sequence<sizeof...(HookParameters) - sizeof...(Extra)>());
  }

  std::size_t number;
  void* next;
  std::tuple<WordFor<Parameters>...> words;
};

/// Hooks run once the call has succeeded, which shows that its arguments are valid.
template <class Call, class Hook>
[[gnu::always_inline]] inline int record(const Call& call, Hook hook) {
  Recorder* recorder = inside_mpi ? nullptr : Recorder::of_this_thread();
  if (recorder == nullptr) return call.forward();
  const InsideMpi guard;
  CallTotals& totals = recorder->ledger().call(call.number);
  const CallTimer::Start start = recorder->timer().start(totals);
  const int result = call.forward();
  recorder->timer().stop(totals, start);
  try {
    if (result == MPI_SUCCESS) hook(*recorder);
  } catch (const std::bad_alloc&) {
    recorder->divert_to(nullptr);
    note_gap(Gap::out_of_memory);
  }
  return result;
}

// The actions of calls.cmake.

struct Timed {
  /// Not inlined: hundreds of functions share a few prototypes.
  static int run(const auto& call) {
    return record(call, [](Recorder&) {});
  }
};

template <auto hook>
struct After {
  [[gnu::always_inline]] static int run(const auto& call) {
    return record(call, [&](Recorder& recorder) { call.pass_to(hook, recorder); });
  }
};

/// For a call that makes a persistent request.
template <auto hook>
struct Plans {
  static int run(const auto& call) {
    return record(call, [&](Recorder& recorder) {
      Plan plan;
      recorder.divert_to(&plan);
      call.pass_to(hook, recorder);
      recorder.divert_to(nullptr);
      keep_plan(*call.last_argument(), std::move(plan));
    });
  }
};

/// For a call that frees a handle. Callbacks of the program may make it from inside MPI.
template <auto hook>
struct Before {
  static int run(const auto& call) {
    if (Recorder::is_on()) call.pass_to(hook);
    return call.forward();
  }
};

struct Starts {
  static int run(const auto& call) {
    if (inside_mpi) return call.forward();
    const InsideMpi guard;
    const int result = call.forward();
    if (result == MPI_SUCCESS) on_init();
    return result;
  }
};

struct Finishes {
  static int run(const auto& call) {
    const int result = call.forward();
    after_finalize();
    return result;
  }
};

}  // namespace

#define RANKFIT_UNPACK(...) __VA_ARGS__
#define RANKFIT_ENTRY(symbol, number, name, Action, parameters, arguments)                                   \
  extern "C" [[gnu::visibility("default")]] int entry_##symbol parameters __asm__(#symbol);                  \
  int entry_##symbol parameters {                                                                            \
    return Action::run(Call<decltype(P##name)>{number, RANKFIT_SYMBOL(symbol), {RANKFIT_UNPACK arguments}}); \
  }
#define RANKFIT_CALL(number, name, ...)          \
  RANKFIT_ENTRY(name, number, name, __VA_ARGS__) \
  RANKFIT_ENTRY(P##name, number, name, __VA_ARGS__)
#include "calls.inc"
#undef RANKFIT_CALL

std::span<const char* const> call_names() {
#define RANKFIT_CALL(number, name, ...) #name,
  static constexpr const char* names[] = {
#include "calls.inc"
  };
  return names;
}

}  // namespace rankfit::runtime
