rankfit_library(format
  SOURCES algorithm_choice.cpp algorithms.cpp collectives.cpp profile.cpp record.cpp
  USES core parts)
