rankfit_library(mapper
  SOURCES best_swap.cpp cut_bound.cpp evaluation.cpp lower_bound.cpp mapper.cpp portfolio.cpp recorded_placement.cpp
          suite.cpp verdict.cpp
  USES core topology heuristics)
