rankfit_library(mapper
  SOURCES best_swap.cpp cut_bound.cpp host_arrangement.cpp lower_bound.cpp mapper.cpp memory_budget.cpp pins.cpp
          portfolio.cpp recorded_placement.cpp suite.cpp time_portfolio.cpp verdict.cpp
  USES core heuristics model topology)
