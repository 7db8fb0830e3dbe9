#pragma once

#include <vector>

#include "model/replay/sample_replay.hpp"

namespace rankfit {

/// Speeds that account for the recorded waits.
struct Explanation {
  Slowness slowness;
  double time = 1;    // of the replay at these speeds, as a share of the recorded time
  double weight = 1;  // by how well they do; the weights add up to 1
};

/// Whether the recorded ranks could run whenever they were ready to.
enum class CpuSupply { enough, scarce };

/// Those that the evidence does not rule out, the best first. Speeds that the machine gives stay as they are.
/// Some stretch must have steps that count.
std::vector<Explanation> fit_speeds(std::span<const Stretch> sample, Placed recorded, CpuSupply cpus);

}  // namespace rankfit
