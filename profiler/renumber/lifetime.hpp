#pragma once

#include <cstddef>

// What the library does as MPI starts and ends.
namespace rankfit::renumber {

/// After MPI_Init, before which the process had loaded so many objects. Later calls do nothing.
void on_init(std::size_t own_objects) noexcept;

/// A session shows the launcher's order, so a world that starts later must keep it.
void on_session_init() noexcept;

void on_finalize() noexcept;

}  // namespace rankfit::renumber
