rankfit_library(mapper SOURCES evaluation.cpp mapper.cpp recorded_placement.cpp verdict.cpp
  USES core topology heuristics)
