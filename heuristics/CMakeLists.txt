rankfit_library(heuristics
  SOURCES anneal.cpp bisection.cpp block.cpp catalog.cpp cyclic.cpp gain_table.cpp greedy.cpp metis.cpp
          multisection.cpp problem.cpp random.cpp scotch.cpp spectral.cpp swap.cpp
  USES core topology
  PRIVATE Eigen3::Eigen imported::metis imported::scotch)
