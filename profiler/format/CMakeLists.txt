rankfit_library(format
  SOURCES algorithm_choice.cpp algorithms.cpp collectives.cpp merge.cpp mpich_choice.cpp
          open_mpi_choice.cpp profile.cpp record.cpp
  USES core parts)
