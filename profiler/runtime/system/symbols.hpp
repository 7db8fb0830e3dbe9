#pragma once

#include <atomic>
#include <string_view>

namespace rankfit::runtime {

/// The definition that the program would have used without this library; null if there is none.
void* find_symbol(const char* name);

bool is_in_a_runtime(void* address);

/// Whether a library other than ours defines it.
bool is_defined_elsewhere(const char* name);

/// Whether the MPI library does. A search for a missing symbol through all libraries would take milliseconds.
bool library_defines(const char* name);

/// A symbol that is looked up on first use, since a program may load its MPI library at any time.
class LateSymbol {
 public:
  /// Where a library has several versions of it, `version` is the one that programs get today.
  constexpr explicit LateSymbol(const char* name, const char* version = nullptr)
      : name_(name), version_(version) {}

  /// Looks in the libraries that are loaded now, so that a signal handler need not.
  void look_up();

  /// Ends the process as the loader would if nothing defines it. But in a process without any MPI library, an
  /// MPI function returns an error.
  void* get() {
    void* address = if_known();
    return address != nullptr ? address : resolve();
  }

  void set(void* address) { address_.store(address, std::memory_order_relaxed); }

  std::string_view name() const { return name_; }

  void* if_known() const { return address_.load(std::memory_order_relaxed); }

 private:
  [[gnu::cold]] void* resolve();

  const char* name_;
  const char* version_;
  std::atomic<void*> address_ = nullptr;
};

}  // namespace rankfit::runtime

#define RANKFIT_SYMBOL(name)                                       \
  ([] {                                                            \
    static constinit ::rankfit::runtime::LateSymbol symbol(#name); \
    return symbol.get();                                           \
  }())

/// The function of that name which this library hides, or does not link.
#define REAL(function) (reinterpret_cast<decltype(&(function))>(RANKFIT_SYMBOL(function)))
