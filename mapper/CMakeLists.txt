rankfit_library(mapper
  SOURCES best_swap.cpp finalists.cpp host_arrangement.cpp mapper.cpp methods.cpp portfolio.cpp time_portfolio.cpp verdict.cpp
          bounds/cut_bound.cpp bounds/lower_bound.cpp
          constraints/constraints.cpp constraints/memory_budget.cpp constraints/pins.cpp constraints/rank_classes.cpp
  USES core heuristics model topology)
