#pragma once

#include <cstddef>
#include <functional>

namespace rankfit {

/// The number of CPUs that this process may run on.
int available_threads();

/// As many, up to 16. More would gain little, and login nodes are shared.
int default_threads();

/// Runs `work`, and shares the `parallel_for` loops in it among that many threads.
void with_threads(int threads, const std::function<void()>& work);

/// Runs body(0) to body(count - 1), in any order; loops may nest. Outside `with_threads` it is a plain loop.
/// If bodies throw, the exception of the lowest index is passed on.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body);

}  // namespace rankfit
