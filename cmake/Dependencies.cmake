# Third-party libraries. Point CMAKE_PREFIX_PATH at any that are not installed system-wide.

# A conda compiler has a C library of its own, with which the system's headers and libraries do not mix.
if(DEFINED ENV{CONDA_PREFIX} AND CMAKE_CXX_COMPILER MATCHES "-conda-")
  list(APPEND CMAKE_IGNORE_PREFIX_PATH / /usr /usr/local)
endif()

find_package(CLI11 2.1 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt 9 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(pugixml REQUIRED)
find_package(simdjson REQUIRED)
find_package(ZLIB REQUIRED)

# For the libraries that ship no CMake package, or one whose target has had several names.
function(rankfit_import name header)
  find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES ${name} REQUIRED)
  add_library(imported::${name} INTERFACE IMPORTED)
  target_include_directories(imported::${name} INTERFACE "${${name}_INCLUDE_DIR}")
  foreach(library IN LISTS ARGN)
    find_library(${library}_LIBRARY ${library} REQUIRED)
    target_link_libraries(imported::${name} INTERFACE "${${library}_LIBRARY}")
  endforeach()
  set(RANKFIT_FOUND ${RANKFIT_FOUND} ${name} PARENT_SCOPE)
endfunction()

rankfit_import(hwloc hwloc.h hwloc)
rankfit_import(yaml-cpp yaml-cpp/yaml.h yaml-cpp)
# Scotch installs a metis.h of its own, so the one beside the library comes first.
find_library(metis_LIBRARY metis REQUIRED)
cmake_path(GET metis_LIBRARY PARENT_PATH metis_folder)
find_path(metis_INCLUDE_DIR metis.h PATHS "${metis_folder}/../include" NO_DEFAULT_PATH)
rankfit_import(metis metis.h metis)
# METIS 5.2 leaves this to its users.
find_library(GKlib_LIBRARY GKlib HINTS "${metis_folder}")
if(GKlib_LIBRARY)
  target_link_libraries(imported::metis INTERFACE "${GKlib_LIBRARY}")
endif()
rankfit_import(scotch scotch.h scotch scotcherr)

find_path(papi_INCLUDE_DIR papi.h)
find_path(pfm_INCLUDE_DIR perfmon/pfmlib_perf_event.h)
if(papi_INCLUDE_DIR AND pfm_INCLUDE_DIR AND NOT papi IN_LIST RANKFIT_WITHOUT)
  rankfit_import(papi papi.h papi pfm)
  target_include_directories(imported::papi INTERFACE "${pfm_INCLUDE_DIR}")
else()
  message(STATUS "PAPI or libpfm was not found: profiles will report hardware counters as unavailable")
endif()

find_path(elfutils_INCLUDE_DIR elfutils/libdwfl.h)
if(elfutils_INCLUDE_DIR AND NOT libdw IN_LIST RANKFIT_WITHOUT)
  rankfit_import(elfutils elfutils/libdwfl.h dw elf)
else()
  message(STATUS "libdw was not found: call paths will have offsets in place of names")
endif()

find_path(otf2_INCLUDE_DIR otf2/OTF2_GeneralDefinitions.h)
if(otf2_INCLUDE_DIR)
  file(STRINGS "${otf2_INCLUDE_DIR}/otf2/OTF2_GeneralDefinitions.h" otf2_is_recent REGEX "define OTF2_VERSION_MAJOR +[3-9]")
endif()
if(otf2_is_recent AND NOT otf2 IN_LIST RANKFIT_WITHOUT)
  rankfit_import(otf2 otf2/otf2.h otf2)
else()
  message(STATUS "OTF2 3 was not found: such traces can be neither read nor written")
endif()

# Where Debian's node-d3 and npm put it.
find_file(RANKFIT_D3 d3.min.js PATHS ${CMAKE_PREFIX_PATH} ${CMAKE_SYSTEM_PREFIX_PATH} ENV CMAKE_PREFIX_PATH ENV CONDA_PREFIX
          PATH_SUFFIXES share/nodejs/d3/dist lib/node_modules/d3/dist NO_DEFAULT_PATH DOC "d3.min.js, of version 5 to 7")
set(RANKFIT_D3_FILES "")
if(RANKFIT_D3)
  set(RANKFIT_D3_FILES "${RANKFIT_D3}")
else()
  # The conda package has only d3's modules. Each of these comes after those that it uses.
  find_path(d3_MODULES d3-zoom/dist/d3-zoom.min.js PATHS ${CMAKE_PREFIX_PATH} ENV CMAKE_PREFIX_PATH ENV CONDA_PREFIX
            PATH_SUFFIXES lib/node_modules/d3/node_modules NO_DEFAULT_PATH)
  if(d3_MODULES)
    set(RANKFIT_D3_FILES array axis collection color dispatch ease format interpolate path selection shape time time-format timer
                         transition drag scale scale-chromatic zoom)
    list(TRANSFORM RANKFIT_D3_FILES REPLACE ".+" "${d3_MODULES}/d3-\\0/dist/d3-\\0.min.js")
  endif()
endif()
if(RANKFIT_D3_FILES AND NOT d3 IN_LIST RANKFIT_WITHOUT)
  list(APPEND RANKFIT_FOUND d3)
else()
  set(RANKFIT_D3_FILES "")
  message(STATUS "d3 was not found: reports will be text and JSON only")
endif()
