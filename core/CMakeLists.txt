rankfit_library(core
  SOURCES digest.cpp environment.cpp error.cpp filter.cpp graph.cpp grid_traffic.cpp interrupt.cpp json_entry.cpp json_file.cpp line_reader.cpp
          output_file.cpp parallel.cpp student.cpp text.cpp traffic.cpp
          matrix/cells.cpp matrix/dense_matrix.cpp matrix/edge_list.cpp matrix/entries.cpp matrix/graph_files.cpp
          matrix/matrix_file.cpp matrix/matrix_market.cpp matrix/matrix_writers.cpp matrix/monitoring_files.cpp
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE Eigen3::Eigen OpenMP::OpenMP_CXX ZLIB::ZLIB)
