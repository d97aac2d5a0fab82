# Fails if a folder of src/ includes one that comes after it in src/CMakeLists.txt, or a public
# header includes a private one. Run as: cmake -DROOT=checkout -P layering.cmake
cmake_minimum_required(VERSION 3.25)

file(STRINGS ${ROOT}/src/CMakeLists.txt layers REGEX "^add_subdirectory")
list(TRANSFORM layers REPLACE "^add_subdirectory\\(([a-z0-9_]+)\\).*" "\\1")

# Reports each file under the folder that includes one of the layers named after it.
function(forbid folder)
  file(GLOB_RECURSE files ${ROOT}/${folder}/*.h ${ROOT}/${folder}/*.[ch]pp ${ROOT}/${folder}/*.inc)
  string(JOIN "|" forbidden "\\.\\." ${ARGN})
  foreach(file IN LISTS files)
    file(STRINGS ${file} lines REGEX "^ *# *(include|define [A-Z_]+) *[\"<](${forbidden})/")
    foreach(line IN LISTS lines)
      message(SEND_ERROR "${file} breaks the layering: ${line}")
    endforeach()
  endforeach()
endfunction()

forbid(include ${layers})

file(GLOB entries RELATIVE ${ROOT}/src ${ROOT}/src/*)
foreach(entry IN LISTS entries)
  if(IS_DIRECTORY ${ROOT}/src/${entry} AND NOT entry IN_LIST layers)
    message(SEND_ERROR "src/${entry} has no place in src/CMakeLists.txt")
  endif()
endforeach()

while(layers)
  list(POP_FRONT layers layer)
  forbid(src/${layer} ${layers})
endwhile()
