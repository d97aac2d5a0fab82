# Writes the names of one ABI's MPI functions, which the core library defines behind a prefix.
# Run as: cmake -DNM=nm -DCORE=library -DPREFIX=weft_mpich_ -DOUTPUT=header -P ListFunctions.cmake
cmake_minimum_required(VERSION 3.25)

execute_process(COMMAND ${NM} -D --defined-only ${CORE} OUTPUT_VARIABLE symbols
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " ${PREFIX}MPI[A-Za-z0-9_]+" names "${symbols}")
if(NOT names)
  message(FATAL_ERROR "${NM} lists no function ${PREFIX}MPI* in ${CORE}")
endif()
list(TRANSFORM names REPLACE "^ ${PREFIX}" "")
list(JOIN names "," names)
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT "#define WEFT_FUNCTION_NAMES \"${names}\"\n")
