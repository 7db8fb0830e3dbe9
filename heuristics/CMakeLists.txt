rankfit_library(heuristics
  SOURCES anneal.cpp assignment.cpp background.cpp bisection.cpp block.cpp box_plan.cpp catalog.cpp cyclic.cpp
          dense_search.cpp dense_state.cpp exact.cpp exact_table.cpp exact_tree.cpp external.cpp flow_graph.cpp
          folding.cpp gain_table.cpp greedy.cpp grid.cpp lattice.cpp metis.cpp multilevel.cpp multisection.cpp
          partition.cpp population.cpp problem.cpp random.cpp region.cpp regroup.cpp scotch.cpp slot_tree.cpp
          spectral.cpp stencil.cpp swap.cpp table_search.cpp thresholds.cpp time_search.cpp time_state.cpp
  USES core model topology
  PRIVATE Eigen3::Eigen imported::metis imported::scotch)
# Fused multiply-adds round differently, so a seed would mean another placement on another processor.
target_compile_options(rankfit_heuristics PRIVATE -ffp-contract=off -fopenmp-simd)
