file(GLOB_RECURSE modules CONFIGURE_DEPENDS web/*.js)
list(JOIN RANKFIT_D3_FILES "," d3)
add_custom_command(OUTPUT assets.cpp VERBATIM
  COMMAND "${CMAKE_COMMAND}" "-DWEB=${CMAKE_CURRENT_SOURCE_DIR}/web" "-DD3=${d3}" -DOUTPUT=assets.cpp
          -P "${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake"
  DEPENDS embed.cmake web/page.html web/page.css ${modules} ${RANKFIT_D3_FILES})
set_source_files_properties(assets.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

rankfit_library(page
  SOURCES assets.cpp code_details.cpp gpu_details.cpp layout_details.cpp matrix_details.cpp page.cpp rank_details.cpp
          report_page.cpp result_pages.cpp
  USES analysis report
  PRIVATE imported::yaml-cpp ZLIB::ZLIB)
rankfit_compile_quickly(rankfit_page)
