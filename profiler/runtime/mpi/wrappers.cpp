#include <algorithm>
#include <tuple>
#include <utility>

#include "profiler/runtime/io/opened_files.hpp"
#include "profiler/runtime/mpi/hooks.hpp"

// The entry points. Each function is defined as MPI_X and as PMPI_X, because the Fortran bindings call the
// latter. Arguments are passed on as machine words, so a runtime of the wrong ABI changes nothing.
namespace rankfit::runtime {
namespace {

using Word = std::uintptr_t;

class InsideMpi {
 public:
  InsideMpi() { is_within_mpi = true; }
  InsideMpi(const InsideMpi&) = delete;
  InsideMpi& operator=(const InsideMpi&) = delete;
  ~InsideMpi() { is_within_mpi = false; }  // an error handler may throw
};

template <class T>
T from_word(Word word) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<T>(word);  // NOLINT(performance-no-int-to-ptr)
  } else {
    static_assert(sizeof(T) <= sizeof(Word) && !std::is_floating_point_v<T>);
    return static_cast<T>(word);
  }
}

template <class... Parameters>
constexpr std::size_t arity(void (* /*hook*/)(Parameters...)) {
  return sizeof...(Parameters);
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
  template <auto hook, class... Extra>
  void pass_to(Extra&... extra) const {
    [&]<std::size_t... i>(std::index_sequence<i...>) { hook(extra..., argument<i>()...); }
    (std::make_index_sequence<arity(hook) - sizeof...(Extra)>());
  }

  void* next;
  std::tuple<WordFor<Parameters>...> words;
};

/// MPI_Pcontrol, whose further arguments are other profilers' business too.
template <>
struct Call<int(int, ...)> : Call<int(int, const char*, Word, Word, Word, Word)> {
  int forward() const { return std::apply(reinterpret_cast<int (*)(Word, ...)>(next), words); }
};

/// After another thread has freed something during the call.
[[gnu::cold, gnu::noinline]] bool handles_survived(std::uint32_t frees_before,
                                                   std::initializer_list<Word> words) {
  Recorder::this_thread.recorder->forget_groups();
  if (std::ranges::none_of(words, [&](Word word) { return FreedHandles::includes(word, frees_before); }))
    return true;
  note_gap(Gap::freed_handles);
  return false;
}

/// Hooks run once the call has succeeded, which shows that its arguments are valid.
template <class Action, class Span>
int record(CallTotals& totals, const auto& call) {
  const Span span(*Recorder::this_thread.timer, totals);
  const InsideMpi guard;
  try {
    Action::prepare(*Recorder::this_thread.recorder, call);
  } catch (const std::bad_alloc&) {
    note_gap(Gap::out_of_memory);
    return call.forward();
  }
  const std::uint32_t frees = Action::has_note ? FreedHandles::count() : 0;
  const int result = call.forward();
  if (result == MPI_SUCCESS) Action::remember(*Recorder::this_thread.recorder, call);
  if (!Action::has_note || result != MPI_SUCCESS) return result;
  if (frees != FreedHandles::count()) [[unlikely]] {
    if (!std::apply([&](auto... words) { return handles_survived(frees, {words...}); }, call.words))
      return result;
  }
  try {
    Action::note(*Recorder::this_thread.recorder, call);
  } catch (const std::bad_alloc&) {
    Recorder::this_thread.recorder->divert_to(nullptr);
    note_gap(Gap::out_of_memory);
  }
  return result;
}

// The actions of calls.cmake. A counted one has `note`, and any other `run`.

template <class Action>
concept Counted = Action::is_counted;

struct Timed {
  static constexpr bool is_counted = true;
  static constexpr bool has_note = false;
  static constexpr bool is_logged = true;
  static void prepare(Recorder& /*recorder*/, const auto& /*call*/) {}
  static void remember(Recorder& /*recorder*/, const auto& /*call*/) {}
  static void note(Recorder& /*recorder*/, const auto& /*call*/) {}

  // Only for a call that is being logged.
  static constexpr EventLog::Call logged_as = EventLog::Call::plain;
  static void before_logging(Recorder& /*recorder*/, const auto& /*call*/) {}
  static void log(EventLog& /*log*/, const auto& /*call*/) {}
};

/// For a call that may find nothing, and whose time belongs to the wait for what it looks for.
template <class Action = Timed>
struct Polls : Action {
  static constexpr EventLog::Call logged_as = EventLog::Call::poll;
};

/// A receive adds no traffic, so the profile lacks nothing if its hook cannot run.
template <auto hook>
struct Receives : Timed {
  static void remember(Recorder& recorder, const auto& call) { call.template pass_to<hook>(recorder); }
};

template <auto hook>
struct After : Timed {
  static constexpr bool has_note = true;
  static void note(Recorder& recorder, const auto& call) { call.template pass_to<hook>(recorder); }
};

/// For a call that changes an argument: the hook sees it first.
template <auto hook, class Action = Timed>
struct Ahead : Action {
  static void prepare(Recorder& recorder, const auto& call) { call.template pass_to<hook>(recorder); }
};

/// For MPI-IO. No placement changes its time, so the event log takes it for the rank's own work.
template <auto hook>
struct FileCall : Timed {
  static constexpr bool is_logged = false;
  static void prepare(Recorder& /*recorder*/, const auto& /*call*/) { before_file_call(); }
  [[gnu::noinline]] static void remember(Recorder& recorder, const auto& call) noexcept try {
    call.template pass_to<hook>(recorder);
  } catch (const std::bad_alloc&) {
    note_gap(Gap::out_of_memory);
  }
};

/// For a wait or a test. The hooks find the requests that it is given, and those that it has completed.
template <auto before, auto after>
struct Completes : Ahead<before> {
  static void before_logging(Recorder& recorder, const auto& call) {
    call.template pass_to<before>(recorder);
    copy_awaited_requests(recorder);
  }
  static void log(EventLog& log, const auto& call) { call.template pass_to<after>(log); }
};

/// For a call that makes a request to or from one rank.
template <class Action = Timed>
struct Posts : Action {
  static void remember(Recorder& recorder, const auto& call) {
    Action::remember(recorder, call);
    call.template pass_to<keep_request>(recorder);
  }
  static void log(EventLog& log, const auto& call) { log.post(number_of(*call.last_argument())); }
};

/// For a call that makes any other request, which may have the handle of an earlier one.
template <class Action>
struct PostsToNoRank : Action {
  static constexpr bool is_logged = true;
  static void remember(Recorder& recorder, const auto& call) {
    Action::remember(recorder, call);
    recorder.pending_peers()
        .posted(number_of(*call.last_argument()))
        .request.store(0, std::memory_order_relaxed);
  }
  static void log(EventLog& log, const auto& call) { log.post(number_of(*call.last_argument())); }
};

/// For a call that makes a persistent request.
template <auto hook>
struct Plans : Timed {
  static constexpr bool has_note = true;
  [[gnu::noinline]] static void note(Recorder& recorder, const auto& call) {
    Plan plan;
    recorder.divert_to(&plan);
    call.template pass_to<hook>(recorder);
    recorder.divert_to(nullptr);
    keep_plan(*call.last_argument(), std::move(plan));
  }
};

/// For a call that counts even when a callback of the program makes it from inside MPI.
template <auto hook>
struct Before {
  static int run(const auto& call) {
    if (Recorder::is_on()) call.template pass_to<hook>();
    return call.forward();
  }
};

template <auto hook>
struct Starts {
  static int run(const auto& call) {
    if (is_within_mpi) return call.forward();
    const InsideMpi guard;
    pause_noting_files();
    const int result = call.forward();
    if (result == MPI_SUCCESS && matches_library_abi()) call.template pass_to<hook>();
    resume_noting_files();
    return result;
  }
};

template <auto hook>
struct Finishes {
  static int run(const auto& call) {
    const int result = Before<hook>::run(call);
    after_finalize();
    return result;
  }
};

class Logging {
 public:
  explicit Logging(bool is_wanted)
      : is_on_(is_wanted && EventLog::wants_calls() && EventLog::instance()->begin_call()) {
    Recorder::this_thread.is_logging = is_on_;
  }
  Logging(const Logging&) = delete;
  Logging& operator=(const Logging&) = delete;
  ~Logging() { Recorder::this_thread.is_logging = false; }  // an error handler may throw

  bool is_on() const { return is_on_; }

 private:
  bool is_on_;
};

template <class Action>
int record_and_log(CallTotals& totals, const auto& call) {
  const Logging logging(Action::is_logged);
  if (logging.is_on()) Action::before_logging(*Recorder::this_thread.recorder, call);
  const int result = totals.is_sampled ? record<Action, CallTimer::Sampled>(totals, call)
                                       : record<Action, CallTimer::Timed>(totals, call);
  if (!logging.is_on()) return result;
  if (result == MPI_SUCCESS) Action::log(*EventLog::instance(), call);
  EventLog::instance()->end_call(Action::logged_as);
  return result;
}

template <class Action, class Prototype>
[[gnu::noinline]] int enter_slowly(std::size_t number, LateSymbol& next, auto... words) {
  const Call<Prototype> call{next.get(), {words...}};
  if constexpr (Counted<Action>) {
    const Recorder::ThreadState& thread = Recorder::this_thread;
    if (!is_within_mpi && !thread.is_up_to_date()) Recorder::renew();
    // MPI libraries and other tools call on through PMPI_X, so a nested MPI_X is the program's.
    if (Action::has_note && is_within_mpi && !next.name().starts_with('P')) note_gap(Gap::nested_calls);
    if (is_within_mpi || thread.calls == nullptr) return call.forward();
    return record_and_log<Action>(thread.calls[number], call);
  } else {
    return Action::run(call);
  }
}

/// A function that is called often gets to MPI with no call in between, so its arguments stay where they are.
template <class Action, class Prototype>
int enter(std::size_t number, LateSymbol& next, auto... words) {
  if constexpr (Counted<Action>) {
    const Recorder::ThreadState& thread = Recorder::this_thread;
    void* function = next.if_known();
    if (thread.calls != nullptr && thread.is_up_to_date() && !is_within_mpi && function != nullptr &&
        !EventLog::wants_calls()) [[likely]] {
      if (CallTotals& totals = thread.calls[number]; totals.is_sampled.load(std::memory_order_relaxed))
          [[likely]] {
        return record<Action, CallTimer::Sampled>(totals, Call<Prototype>{function, {words...}});
      }
    }
  }
  return enter_slowly<Action, Prototype>(number, next, words...);
}

}  // namespace

#define RANKFIT_UNWRAP(...) __VA_ARGS__
#define RANKFIT_APPEND(...) __VA_OPT__(, ) __VA_ARGS__
#define RANKFIT_ENTRY(symbol, number, name, Action, parameters, arguments)                                \
  extern "C" [[gnu::visibility("default"), gnu::flatten]] int entry_##symbol parameters __asm__(#symbol); \
  int entry_##symbol parameters {                                                                         \
    static constinit LateSymbol next(#symbol);                                                            \
    return enter<RANKFIT_UNWRAP Action, decltype(P##name)>(number, next RANKFIT_APPEND arguments);        \
  }
#define RANKFIT_CALL(number, name, ...)          \
  RANKFIT_ENTRY(name, number, name, __VA_ARGS__) \
  RANKFIT_ENTRY(P##name, number, name, __VA_ARGS__)
#ifdef OPEN_MPI
#define RANKFIT_OLD_NAME(number, old_name, name, ...) \
  RANKFIT_ENTRY(old_name, number, name, __VA_ARGS__)  \
  RANKFIT_ENTRY(P##old_name, number, name, __VA_ARGS__)
#else
#define RANKFIT_OLD_NAME(...)
#endif
#include "calls.inc"
#undef RANKFIT_CALL
#undef RANKFIT_OLD_NAME

#ifndef OPEN_MPI
// After a fatal error, MPICH has the launcher kill the rank. These two, which it calls first, are the last
// chance to save.
#define RANKFIT_ERROR_ENTRY(symbol)                                                                     \
  extern "C" [[gnu::visibility("default")]] int entry_##symbol(Word, Word, Word) __asm__(#symbol);      \
  int entry_##symbol(Word object, Word function, Word code) {                                           \
    if (Recorder::is_on()) on_error();                                                                  \
    return reinterpret_cast<int (*)(Word, Word, Word)>(RANKFIT_SYMBOL(symbol))(object, function, code); \
  }
RANKFIT_ERROR_ENTRY(MPIR_Err_return_comm)
RANKFIT_ERROR_ENTRY(MPIR_Err_return_win)
#endif

std::span<const char* const> call_names() {
#define RANKFIT_CALL(number, name, ...) #name,
#define RANKFIT_OLD_NAME(...)
  static constexpr const char* names[] = {
#include "calls.inc"
  };
  return names;
}

}  // namespace rankfit::runtime
