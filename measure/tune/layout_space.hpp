#pragma once

#include <cstdint>
#include <vector>

namespace rankfit {

/// How a job uses its nodes.
struct RankLayout {
  bool operator==(const RankLayout&) const = default;
  std::uint32_t ranks() const { return nodes * ranks_per_node; }
  std::uint32_t threads_per_node() const { return ranks_per_node * threads; }

  std::uint32_t nodes = 1;
  std::uint32_t ranks_per_node = 1;
  std::uint32_t threads = 1;
  bool is_spread = false;  // the spare cores lie between the ranks, and not behind the last
};

/// The layouts that can make sense on some nodes, and which of them are a step apart.
struct LayoutSpace {
  /// Whether its threads need more than the first hardware thread of each core.
  bool uses_hardware_threads(const RankLayout& layout) const { return layout.threads_per_node() > cores; }
  bool has_spare_cores(const RankLayout& layout) const;

  /// What each rank is bound to: so many cores, or hardware threads if the layout uses those.
  std::uint32_t width(const RankLayout& layout) const;

  /// Where to begin, for a job that was typed with this layout.
  std::vector<RankLayout> first_layouts(const RankLayout& typed) const;

  /// With the next larger and smaller number of threads a rank, on as many cores.
  std::vector<RankLayout> thread_steps(const RankLayout& layout) const;

  /// With half or twice as many cores or hardware threads in use, and with the other binding.
  std::vector<RankLayout> variants(const RankLayout& layout) const;

  /// The same on half of the nodes, on a quarter, and so on.
  std::vector<RankLayout> on_fewer_nodes(const RankLayout& layout) const;

  std::uint32_t nodes = 1;
  std::uint32_t fewest_nodes = 1;
  std::uint32_t cores = 1;  // of a node
  std::uint32_t threads_per_core = 1;
  std::uint32_t memory_domains = 1;
  bool has_threads = true;  // the program, as far as is known
};

}  // namespace rankfit
