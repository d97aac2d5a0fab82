# `cpack` in the build tree makes a Debian package.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME weft)
set(CPACK_PACKAGE_CONTACT "The Weft project" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION
    "A C++20 communication library, which also runs unmodified MPI programs.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# These are loaded by the jobs that need them, so no tool finds them.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libcereal-dev, libdw1, libfabric1, libpmix2")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gfortran, mpich")

include(CPack)
