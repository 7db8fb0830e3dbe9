rankfit_library(core
  SOURCES digest.cpp error.cpp gpu_traffic.cpp graph.cpp grid_traffic.cpp mpi_library.cpp parallel.cpp rank_load.cpp text.cpp
          traffic.cpp
          io/json_entry.cpp io/json_file.cpp io/line_reader.cpp io/output_file.cpp io/quantities.cpp
          matrix/cells.cpp matrix/dense_matrix.cpp matrix/edge_list.cpp matrix/entries.cpp matrix/graph_files.cpp
          matrix/matrix_file.cpp matrix/matrix_market.cpp matrix/matrix_writers.cpp matrix/monitoring_files.cpp matrix/table_kind.cpp
          process/capture.cpp process/environment.cpp process/interrupt.cpp process/linked_libraries.cpp
          process/process_table.cpp process/subprocess.cpp
          statistics/student.cpp
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE Eigen3::Eigen OpenMP::OpenMP_CXX ZLIB::ZLIB)
