rankfit_library(launch SOURCES child.cpp parts_folder.cpp preload.cpp profiling.cpp runtimes.cpp
  USES core format emitters)
target_compile_definitions(rankfit_launch PRIVATE RANKFIT_RUNTIME_DIR="${RANKFIT_RUNTIME_DIR}")
