# The entries that Fortran calls are C++, and mpif.h is text. Only the modules need a compiler. The
# language is not enabled, so that a project which builds Weft as part of itself need not have it.
if(NOT CMAKE_CROSSCOMPILING)
  # By its own name, not as f95, so that the wrapper knows its flags.
  if(NOT DEFINED ENV{FC})
    find_program(CMAKE_Fortran_COMPILER gfortran)
  endif()
  include(CheckLanguage)
  check_language(Fortran)
endif()
if(CMAKE_Fortran_COMPILER)
  execute_process(COMMAND ${CMAKE_Fortran_COMPILER} -print-file-name=include ERROR_QUIET
                  OUTPUT_VARIABLE own_headers OUTPUT_STRIP_TRAILING_WHITESPACE)
  get_filename_component(home ${CMAKE_Fortran_COMPILER}/../.. ABSOLUTE)
  find_file(WEFT_FORTRAN_DESCRIPTORS ISO_Fortran_binding.h NO_DEFAULT_PATH
            HINTS ${own_headers} ${home}/include/flang ${home}/opt/compiler/include ${home}/include
            DOC "The Fortran compiler's header for its array descriptors")
endif()
if(NOT WEFT_FORTRAN_DESCRIPTORS)
  message(NOTICE "Weft is built without the modules mpi and mpi_f08, which need a compiler of Fortran 2018")
endif()

set(headers ${PROJECT_SOURCE_DIR}/include/weft/mpi)
file(GLOB inputs CONFIGURE_DEPENDS generator/*.py by_hand.hpp by_hand.f90 ${headers}/*.h)

add_custom_target(weft_fortran_sources)

# weft_fortran_library(NAME ABI C_LIBRARY FOLDER)
function(weft_fortran_library name abi c_library folder)
  set(private ${CMAKE_CURRENT_BINARY_DIR}/${abi})
  set(public ${PROJECT_BINARY_DIR}/${WEFT_MPI_HOME}/fortran/${abi})
  file(MAKE_DIRECTORY ${public})
  set(generated ${private}/entries.cpp ${private}/common_blocks.hpp)
  add_custom_command(OUTPUT ${generated} ${public}/mpif.h ${public}/mpi.f90 DEPENDS ${inputs} VERBATIM
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/generator/main.py ${abi} ${headers}
            ${private} ${public})
  add_custom_target(weft_fortran_${abi}_sources DEPENDS ${generated})
  add_dependencies(weft_fortran_sources weft_fortran_${abi}_sources)
  add_library(${name} SHARED arguments.cpp attributes.cpp by_hand.cpp callbacks.cpp sentinels.cpp
              ${generated})
  add_dependencies(${name} weft_fortran_${abi}_sources)
  set_source_files_properties(${private}/entries.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_compile_definitions(${name} PRIVATE mpi=${abi}_bindings)
  target_compile_options(${name} PRIVATE -fno-plt)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src ../abi/${abi} ${private})
  target_link_libraries(${name} PUBLIC ${c_library} PRIVATE weft_core Boost::boost)
  target_link_options(${name} PRIVATE LINKER:--as-needed)
  weft_library_in(${name} ${folder})
  install(DIRECTORY ${public} DESTINATION ${WEFT_MPI_HOME}/fortran)
  if(WEFT_FORTRAN_DESCRIPTORS)
    add_custom_command(OUTPUT ${private}/modules.o DEPENDS ${public}/mpi.f90 VERBATIM
      WORKING_DIRECTORY ${public}  # every compiler leaves its modules there
      COMMAND ${CMAKE_Fortran_COMPILER} -O2 -fPIC -w -c mpi.f90 -o ${private}/modules.o)
    target_sources(${name} PRIVATE sections.cpp ${private}/modules.o)
    target_compile_definitions(${name} PRIVATE WEFT_FORTRAN_DESCRIPTORS="${WEFT_FORTRAN_DESCRIPTORS}")
  endif()
endfunction()

weft_fortran_library(weft_fortran mpich weft lib)
weft_fortran_library(weft_fortran_abi standard weft_mpi_abi ${WEFT_MPI_HOME}/lib)
set_target_properties(weft_fortran weft_fortran_abi PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR})
weft_fortran_library(weft_fortran_open_mpi open_mpi weft_open_mpi ${WEFT_MPI_HOME}/open_mpi)
set_target_properties(weft_fortran_open_mpi PROPERTIES OUTPUT_NAME mpi_mpifh SOVERSION 40)

# The modules suit no other compiler.
set(compiler gfortran)
if(CMAKE_Fortran_COMPILER)
  set(compiler ${CMAKE_Fortran_COMPILER})
endif()
target_compile_definitions(weftfort PRIVATE WEFT_FORTRAN_COMPILER="${compiler}")
