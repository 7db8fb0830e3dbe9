#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// While a job runs, each rank keeps its records in a file of its own, a part. The parts become one profile.
namespace rankfit::parts {

inline constexpr const char* output_variable = "RANKFIT_OUTPUT";
/// Set by a caller that joins the parts itself: their folder.
inline constexpr const char* folder_variable = "RANKFIT_PARTS";

inline constexpr const char* skip_variable = "RANKFIT_SKIP";
inline constexpr const char* interval_variable = "RANKFIT_SNAPSHOT_INTERVAL";
inline constexpr const char* counters_variable = "RANKFIT_COUNTERS";
inline constexpr const char* pcontrol_variable = "RANKFIT_PCONTROL_NAMES";

inline constexpr std::string_view folder_suffix = ".parts";
inline constexpr std::string_view rank_suffix = "part";
inline constexpr std::string_view node_suffix = "node";

inline constexpr std::string_view main_phase = "main";
inline constexpr std::string_view startup_phase = "startup";  // before the time to skip has passed
inline constexpr std::string_view off_phase = "off";          // after MPI_Pcontrol(0)

inline constexpr std::string_view profile_format = "rankfit-profile";
inline constexpr std::uint32_t profile_version = 1;

/// The parts of one MPI_COMM_WORLD.
struct World {
  bool is_complete() const { return ranks > 0 && finished == ranks; }

  std::string name;
  std::uint32_t ranks = 0;
  std::map<std::uint32_t, std::string> paths;  // by rank
  std::vector<std::string> node_paths;
  std::uint32_t finished = 0;  // ranks that reached MPI_Finalize
  std::uint32_t killed = 0;    // ranks whose last record is a snapshot
  double rank_seconds = 0;
};

/// `world` has only letters, digits and hyphens. `number` is that of a rank, or of a kind of node.
std::string file_name(std::string_view world, std::uint32_t ranks, std::uint32_t number,
                      std::string_view suffix);

/// The one that used the most time comes first.
std::vector<World> find_worlds(const std::string& folder);

/// What the joiner knows and the ranks do not.
struct Context {
  std::vector<std::string> launch;
  std::vector<std::string> unrecorded;
};

void write_profile(const World& world, const Context& context,
                   const std::function<void(std::string_view)>& write);

/// The output itself, unless a partial profile would replace an earlier one there.
std::string destination(const std::string& output, const World& world);

/// Removes the parts of a world, or of all if its name is empty, and then the folder if that empties it.
void remove_parts(const std::string& folder, std::string_view world = {});

/// A time from 0 up to some months, written as a decimal number.
std::optional<double> parse_seconds(std::string_view text);

/// The text as a JSON string. Bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view text);

}  // namespace rankfit::parts
