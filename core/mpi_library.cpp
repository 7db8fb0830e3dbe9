#include "core/mpi_library.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"

namespace rankfit {

MpiLibrary MpiLibrary::from_version_text(std::string_view text) {
  struct Mark {
    std::string_view words;
    Vendor vendor;
    Abi abi;
  };
  // Libraries that derive from MPICH mention it, so it comes last. Cray's launcher starts any library.
  constexpr std::array marks{
      Mark{"Open MPI", Vendor::open_mpi, Abi::open_mpi},   Mark{"OpenRTE", Vendor::open_mpi, Abi::open_mpi},
      Mark{"Intel(R) MPI", Vendor::intel, Abi::mpich},     Mark{"CRAY MPICH", Vendor::cray, Abi::mpich},
      Mark{"mpiexec version", Vendor::cray, Abi::unknown}, Mark{"HYDRA", Vendor::mpich, Abi::mpich},
      Mark{"MVAPICH", Vendor::mpich, Abi::mpich},          Mark{"MPICH", Vendor::mpich, Abi::mpich}};
  for (const Mark& mark : marks) {
    const std::size_t at = text.find(mark.words);
    if (at == std::string_view::npos) continue;
    MpiLibrary library{mark.vendor, mark.abi};
    const auto fields = words(text.substr(at + mark.words.size()), " \t\n:)v.,");
    for (std::size_t i = 0; i < fields.size() && library.version == 0; ++i)
      library.version = static_cast<std::uint32_t>(parse_digits(fields[i]).value_or(0));
    return library;
  }
  return {};
}

std::optional<MpiLibrary> MpiLibrary::from_file_name(std::string_view linked_name,
                                                     std::string_view real_name) {
  const std::size_t suffix = linked_name.find(".so");
  const std::vector<std::string_view> stem = split(linked_name.substr(0, suffix), '_');
  if (suffix == std::string_view::npos || (stem[0] != "libmpi" && stem[0] != "libmpich")) return std::nullopt;
  const auto is_built_as = [&](std::string_view variants) {
    return stem.size() > 1 && std::ranges::any_of(words(variants), [&](std::string_view variant) {
             return stem[1].starts_with(variant);
           });
  };
  // Cray builds its library once for each compiler.
  const bool is_cray = is_built_as("cray gnu intel nvidia aocc amd");
  if (stem.size() > 1 && !is_cray && !is_built_as("abi ibm")) return std::nullopt;

  if (linked_name == "libmpi_abi.so.1") return MpiLibrary{Vendor::unknown, Abi::standard};
  const bool has_mpich_abi = linked_name.ends_with(".so.12");
  if (is_cray) return MpiLibrary{Vendor::cray, has_mpich_abi ? Abi::mpich : Abi::unknown};
  if (has_mpich_abi) return MpiLibrary{Vendor::mpich, Abi::mpich};
  constexpr std::string_view open_mpi_file = "libmpi.so.40.";
  constexpr std::uint64_t first_minor_of_version_5 = 40;
  if (real_name.starts_with(open_mpi_file)) {
    const auto minor = parse_digits(split(real_name.substr(open_mpi_file.size()), '.').front());
    return MpiLibrary{Vendor::open_mpi, Abi::open_mpi, minor >= first_minor_of_version_5 ? 5U : 4U};
  }
  if (linked_name == "libmpi.so.40" || is_built_as("ibm")) return MpiLibrary{Vendor::open_mpi, Abi::open_mpi};
  return MpiLibrary{};
}

std::string MpiLibrary::abi_text() const {
  if (abi == Abi::standard) return "the MPI 5 standard ABI";
  return abi != Abi::open_mpi ? "MPICH or its kin"
         : version > 0        ? fmt::format("Open MPI {}", version)
                              : "Open MPI";
}

bool MpiLibrary::may_offer_standard_abi() const {
  return (abi == Abi::mpich && version >= 5) || (abi == Abi::open_mpi && version >= 6);
}

}  // namespace rankfit
