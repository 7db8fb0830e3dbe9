#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "core/graph.hpp"
#include "core/process/interrupt.hpp"
#include "core/statistics/random.hpp"
#include "topology/machine.hpp"

namespace rankfit {

/// What a heuristic places, and where. There are at least as many slots as ranks.
struct Problem {
  const Traffic& traffic;
  const Graph& graph;  // the traffic as most heuristics see it

  const Machine& machine;

  std::uint32_t ranks() const { return graph.size(); }

  /// J in the graph's weights.
  Weight cost(const Placement& placement) const;

  /// By how much of their edge's weight `a` sends more to `b` than `b` to `a`.
  double skew(Vertex a, Vertex b) const;
};

/// The traffic as a graph on which no cost or gain on this machine overflows a `Weight`.
Graph graph_for(const Traffic& traffic, const Machine& machine);

enum class Effort { fast, standard, strong };

/// How to search. Until the deadline passes, the result depends on the seed and the effort alone.
struct Search {
  std::uint64_t seed = 1;
  Effort effort = Effort::standard;
  std::optional<std::chrono::steady_clock::time_point> deadline;

  double share = 1;  // of the work that the effort allows

  /// One part of this search, with random numbers of its own.
  Search piece(std::uint64_t number, double part = 1) const {
    return {Random::derive(seed, number), effort, deadline, share * part};
  }

  /// How many steps may be taken. A step is about as much as one rank's turn in annealing; counting them
  /// in place of seconds keeps a search repeatable.
  double work(const Problem& problem) const;

  bool expired() const {
    return interrupt_signal() != 0 || (deadline && std::chrono::steady_clock::now() >= *deadline);
  }

  template <class T>
  T by_effort(T fast, T standard, T strong) const {
    return effort == Effort::fast ? fast : effort == Effort::standard ? standard : strong;
  }
};

/// Gives every rank a slot of its own.
using Constructor = Placement(const Problem& problem, const Search& search);

/// Changes a valid placement into one that costs no more.
using Refiner = void(const Problem& problem, const Search& search, Placement& placement);

}  // namespace rankfit
