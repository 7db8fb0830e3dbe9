#include "emitters/job.hpp"

#include <array>
#include <filesystem>

#include "core/ids.hpp"
#include "core/text.hpp"

namespace rankfit {

Vendor::Vendor(const std::string& version_text) {
  // Libraries that derive from MPICH mention it, so it comes last.
  constexpr std::array<std::pair<std::string_view, Name>, 8> marks{{{"Open MPI", open_mpi},
                                                                    {"OpenRTE", open_mpi},
                                                                    {"Intel(R) MPI", intel},
                                                                    {"CRAY MPICH", cray},
                                                                    {"mpiexec version", cray},
                                                                    {"HYDRA", mpich},
                                                                    {"MVAPICH", mpich},
                                                                    {"MPICH", mpich}}};
  for (const auto& [mark, vendor] : marks) {
    const std::size_t at = version_text.find(mark);
    if (at == std::string::npos) continue;
    name = vendor;
    const auto fields = words(std::string_view(version_text).substr(at + mark.size()), " \t\n:)v.,");
    for (std::size_t i = 0; i < fields.size() && version == 0; ++i)
      version = static_cast<std::uint32_t>(parse_digits(fields[i]).value_or(0));
    return;
  }
}

void LaunchOptions::note_conflict(const Option& option) { note_conflict(shell_line(option.words)); }

void LaunchOptions::note_conflict(const std::string& choice) {
  if (conflict.empty()) conflict = choice;
}

void LaunchOptions::note_obstacle(const std::string& reason) {
  if (obstacle.empty()) obstacle = reason;
}

void LaunchOptions::note_mapping(const Option& option) {
  mapping_options.insert(mapping_options.end(), option.words.begin(), option.words.end());
}

bool LaunchOptions::can_read_host_file() {
  std::error_code ignored;
  if (host_file.empty() || std::filesystem::is_regular_file(host_file, ignored)) return !host_file.empty();
  note_obstacle("the host file " + quote(host_file) + " is not a plain file");
  return false;
}

std::optional<std::uint32_t> LaunchOptions::count_in(std::string_view text) {
  const std::optional<std::uint64_t> count = parse_digits(text);
  if (count > 0U && count <= max_ranks) return static_cast<std::uint32_t>(*count);
  note_obstacle("the launch line has " + quote(text) + " where a count is expected");
  return std::nullopt;
}

void LaunchOptions::count_ranks(const LaunchLine& line, std::string_view names) {
  for (const Section& section : line.sections) {
    std::optional<std::uint32_t> count;
    for (const Option& option : section.options) {
      if (is_among(option.name, names)) count = count_in(option.value());
    }
    if (count) ranks = std::min(max_ranks, ranks.value_or(0) + *count);
    if (!count && line.sections.size() > 1) note_obstacle("one of the programs has no number of ranks");
  }
}

}  // namespace rankfit
