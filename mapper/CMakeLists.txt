rankfit_library(mapper
  SOURCES best_swap.cpp finalists.cpp gpu_arrangement.cpp heavy_pairs.cpp host_arrangement.cpp large_arrangement.cpp mapper.cpp
          methods.cpp portfolio.cpp search_traffic.cpp time_portfolio.cpp verdict.cpp
          bounds/cut_bound.cpp bounds/grid_bound.cpp bounds/lower_bound.cpp
          constraints/constraints.cpp constraints/memory_budget.cpp constraints/pins.cpp constraints/rank_classes.cpp
          constraints/whole_hosts.cpp
  USES core heuristics model topology)
