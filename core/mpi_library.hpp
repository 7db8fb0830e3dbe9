#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace rankfit {

/// An MPI library, or the one that a launcher belongs to.
struct MpiLibrary {
  enum class Vendor { unknown, open_mpi, mpich, intel, cray };
  /// Programs that were built for one library run with any other of its ABI. The standard one is MPI 5's.
  enum class Abi { unknown, open_mpi, mpich, standard };

  /// From MPI_Get_library_version, or from what a launcher prints for --version.
  static MpiLibrary from_version_text(std::string_view text);
  /// From the name under which a program links a library, and that of the file with all links followed.
  /// Nothing if it is not an MPI library's core.
  static std::optional<MpiLibrary> from_file_name(std::string_view linked_name, std::string_view real_name);

  /// Such as "Open MPI 4" or "MPICH or its kin".
  std::string abi_text() const;
  /// Whether it is new enough to come with a second library, for the standard ABI.
  bool may_offer_standard_abi() const;

  Vendor vendor = Vendor::unknown;
  Abi abi = Abi::unknown;
  std::uint32_t version = 0;  // the major one; 0 if it is not known
};

}  // namespace rankfit
