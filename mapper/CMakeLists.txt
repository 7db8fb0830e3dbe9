rankfit_library(mapper SOURCES evaluation.cpp mapper.cpp verdict.cpp USES core topology heuristics)
