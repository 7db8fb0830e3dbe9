#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace rankfit::renumber {

using Seconds = std::chrono::duration<double>;

/// One process of a world that may be renumbered.
struct Member {
  std::string folder;
  std::string world;  // tells this launch from others that use the folder
  std::uint32_t rank;
  std::uint32_t ranks;
  std::uint64_t group;  // those of a node that have the same one let one of them speak for all
};

struct Agreement {
  bool is_unanimous = false;
  bool has_led = false;  // this process has spoken for its group
};

/// Finds out, without MPI, whether every rank has come here: one that lacks the library would never join a
/// collective call. All who ask get the same answer, since the decision is the one renaming of a file.
Agreement agree(const Member& member);

/// How long to sleep between looks at something, after waiting this long. Short waits end promptly, and long
/// ones cost little.
Seconds pause_after(Seconds waited, Seconds longest);

}  // namespace rankfit::renumber
