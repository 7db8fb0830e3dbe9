#pragma once

#include <span>

#include "core/matrix/entries.hpp"

namespace rankfit {

/// Those that `MatrixOptions::format` may name, since a file may not tell them apart.
std::span<const InputFormat> input_formats();

/// Reads a matrix or a graph in any of the text formats, which it finds out. Refuses one that is in doubt.
MatrixFile read_matrix_file(LineReader& lines, const MatrixOptions& options = {});

}  // namespace rankfit
