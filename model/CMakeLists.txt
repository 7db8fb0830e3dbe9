rankfit_library(model
  SOURCES evaluation.cpp link_map.cpp predicted_time.cpp prediction.cpp time_model.cpp
  USES core topology)
