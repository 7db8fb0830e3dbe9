include(../format/schema.cmake)

# Shared by the runtime and the program, so it uses only the schema of ours and is never sanitized.
add_library(rankfit_parts STATIC node_kind.cpp output_name.cpp parts.cpp variable_values.cpp)
set_target_properties(rankfit_parts PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(rankfit_parts PUBLIC rankfit_schema PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(rankfit_parts PRIVATE RANKFIT_VERSION="${PROJECT_VERSION}")
target_compile_options(rankfit_parts PRIVATE -ffunction-sections)
rankfit_expose_headers(rankfit_parts)
rankfit_warnings(rankfit_parts)
