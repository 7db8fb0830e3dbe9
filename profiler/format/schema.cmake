# Exposes schema.hpp alone, since the runtime must not include or link the rest of this folder.
add_library(rankfit_schema INTERFACE)
set(schema_view "${PROJECT_BINARY_DIR}/include/profiler_schema")
file(MAKE_DIRECTORY "${schema_view}/profiler/format")
file(CREATE_LINK "${CMAKE_CURRENT_LIST_DIR}/schema.hpp" "${schema_view}/profiler/format/schema.hpp" SYMBOLIC)
target_include_directories(rankfit_schema INTERFACE "${schema_view}")
