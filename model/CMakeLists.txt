rankfit_library(model
  SOURCES evaluation.cpp forecast.cpp link_map.cpp time_model.cpp timing.cpp
  USES core topology)
