# cmake -DWEB=FOLDER -DD3=FILE,FILE -DOUTPUT=FILE -P embed.cmake
# Writes the source that defines what assets.hpp declares.

# A data: URL of the script, escaped only as far as a URL in a JSON string in a <script> element needs it.
# Base64 would be a third larger.
function(data_url result script)
  string(REPLACE "%" "%25" script "${script}")
  string(REPLACE "#" "%23" script "${script}")
  string(REPLACE "\t" "%09" script "${script}")
  string(REPLACE "\n" "%0A" script "${script}")
  string(REPLACE "<" "%3C" script "${script}")
  string(REPLACE "\\" "%5C" script "${script}")
  string(REPLACE "\"" "\\\"" script "${script}")
  set(${result} "data:text/javascript,${script}" PARENT_SCOPE)
endfunction()

# The source expression by which a content-security policy allows an element with exactly this text.
function(policy_hash result text)
  string(SHA256 hex "${text}")
  set(alphabet "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/")
  set(base64 "")
  # CMake has no Base64. The 256 bits and two zeros make 43 letters of six bits each.
  foreach(bit RANGE 0 252 6)
    math(EXPR first_digit "${bit} / 4")
    string(SUBSTRING "${hex}0" ${first_digit} 2 digits)
    math(EXPR value "(0x${digits} >> (2 - ${bit} % 4)) & 63")
    string(SUBSTRING "${alphabet}" ${value} 1 letter)
    string(APPEND base64 "${letter}")
  endforeach()
  set(${result} "'sha256-${base64}='" PARENT_SCOPE)
endfunction()

file(READ "${WEB}/page.html" html)
file(READ "${WEB}/page.css" style)

# A module at a data: URL has no folder to import from, so modules name each other as "rankfit/PATH".
set(entries "")
set(separator "")
file(GLOB_RECURSE modules RELATIVE "${WEB}" "${WEB}/*.js")
foreach(module IN LISTS modules)
  file(READ "${WEB}/${module}" text)
  # The comment gives the module its name in stack traces and in the debugger.
  data_url(url "${text}//# sourceURL=rankfit/${module}")
  string(APPEND entries "${separator}\n\"rankfit/${module}\": \"${url}\"")
  set(separator ",")
endforeach()
set(import_map "{\"imports\": {${entries}\n}}")

set(d3 "")
string(REPLACE "," ";" files "${D3}")
foreach(file IN LISTS files)
  file(READ "${file}" text)
  string(REGEX REPLACE "\n//# sourceMappingURL=[^\n]*" "" text "${text}")
  string(APPEND d3 "${text}\n")
endforeach()

policy_hash(style_hash "${style}")
policy_hash(import_map_hash "${import_map}")
policy_hash(d3_hash "${d3}")

set(source "#include \"report/html/assets.hpp\"\n\nnamespace rankfit::assets {\n")
foreach(name html style import_map d3 style_hash import_map_hash d3_hash)
  string(APPEND source "const std::string_view ${name} = R\"rankfit(${${name}})rankfit\";\n")
endforeach()
file(WRITE "${OUTPUT}" "${source}}\n")
