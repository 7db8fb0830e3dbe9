rankfit_library(heuristics
  SOURCES catalog.cpp problem.cpp
          construct/block.cpp construct/cyclic.cpp construct/external.cpp construct/greedy.cpp construct/metis.cpp
          construct/multilevel.cpp construct/multisection.cpp construct/random.cpp construct/scotch.cpp
          construct/spectral.cpp
          construct/grid/box_plan.cpp construct/grid/grid.cpp construct/grid/stencil.cpp
          exact/exact_tree.cpp
          qap/assignment.cpp qap/branch_and_bound.cpp qap/folding.cpp qap/lattice.cpp qap/slot_tree.cpp
          qap/sparse_search.cpp
          refine/anneal.cpp refine/dense_search.cpp refine/partition.cpp refine/population.cpp refine/region.cpp
          refine/regroup.cpp refine/swap.cpp
          refine/time/flow_graph.cpp refine/time/time_search.cpp refine/time/time_state.cpp
          support/background.cpp support/bisection.cpp support/dense_state.cpp support/gain_table.cpp
          support/thresholds.cpp
  USES core model topology
  PRIVATE Eigen3::Eigen imported::metis imported::scotch)
set_target_properties(rankfit_heuristics PROPERTIES UNITY_BUILD_BATCH_SIZE 16)
# Fused multiply-adds round differently, so a seed would mean another placement on another processor.
target_compile_options(rankfit_heuristics PRIVATE -ffp-contract=off -fopenmp-simd)
