# cmake -DWEB=FOLDER -DSCRIPTS=a,b -DD3=FILE,FILE -DOUTPUT=FILE -P embed.cmake
# Writes the source that defines what assets.hpp declares.

file(READ "${WEB}/page.html" html)
file(READ "${WEB}/page.css" style)

# The modules become one, so their top-level names must differ.
set(script "")
string(REPLACE "," ";" modules "${SCRIPTS}")
foreach(module IN LISTS modules)
  file(READ "${WEB}/${module}.js" text)
  string(REGEX REPLACE "\nimport [^;]*;" "" text "\n${text}")
  string(REPLACE "\nexport " "\n" text "${text}")
  string(APPEND script "${text}")
endforeach()

set(d3 "")
string(REPLACE "," ";" files "${D3}")
foreach(file IN LISTS files)
  file(READ "${file}" text)
  string(REGEX REPLACE "\n//# sourceMappingURL=[^\n]*" "" text "${text}")
  string(APPEND d3 "${text}\n")
endforeach()

set(source "#include \"report/html/assets.hpp\"\n\nnamespace rankfit::assets {\n")
foreach(name html style script d3)
  string(APPEND source "const std::string_view ${name} = R\"rankfit(${${name}})rankfit\";\n")
endforeach()
file(WRITE "${OUTPUT}" "${source}}\n")
