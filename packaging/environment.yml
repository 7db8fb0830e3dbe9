# All that it takes to build and test rankfit without root; see docs/installing.md.
# To use a site's own MPI, take out openmpi: the job's MPI library and rankfit's must be of one family.
name: rankfit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc_linux-64
  - gxx_linux-64
  - cmake
  - make
  - openmpi
  - libhwloc
  - libscotch
  - metis
  - eigen
  - cli11
  - fmt
  - nlohmann_json
  - pugixml
  - simdjson
  - yaml-cpp
  - zlib
  - libunwind
  - elfutils
  - llvm-openmp
  - d3
  - gtest
