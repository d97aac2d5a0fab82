# Everything is looked for in CMAKE_PREFIX_PATH first.

find_package(Threads REQUIRED)
find_package(Boost REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.1)
pkg_check_modules(libdw REQUIRED libdw)
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

# weft_optional(OPTION PACKAGE PURPOSE). Only the headers are used: a job that needs the library
# loads it, from the folder found here unless the loader knows of another.
macro(weft_optional option package purpose)
  pkg_check_modules(${package} QUIET ${package})
  option(${option} "Support ${package}, for ${purpose}" ${${package}_FOUND})
  if(${option})
    pkg_check_modules(${package} REQUIRED ${package})
  else()
    message(NOTICE "Weft is built without ${package}, which is needed for ${purpose}")
  endif()
endmacro()

weft_optional(WEFT_WITH_LIBFABRIC libfabric "RDMA cards")
weft_optional(WEFT_WITH_PMIX pmix "prterun and srun --mpi=pmix")
