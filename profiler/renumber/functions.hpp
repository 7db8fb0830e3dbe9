#pragma once

#include <span>
#include <string_view>

#include "profiler/runtime/system/symbols.hpp"

// The functions of the MPI library that this library was built for. wrappers.cpp defines these lists.
namespace rankfit::renumber {

/// A function that takes a communicator, or a callback that does.
struct WrappedFunction {
  std::string_view name;  // without the P
  runtime::LateSymbol* next;
  /// Whether `next` is a tool that calls the PMPI_ name. It then gets the program's own arguments.
  bool* comes_back;
};

/// Both are sorted by name.
std::span<const WrappedFunction> wrapped_functions();
/// All that the library's header declares.
std::span<const std::string_view> declared_functions();

}  // namespace rankfit::renumber
