# The Debian package that `cpack --preset release` makes.

# It depends on the tools that `tenon` runs, and on what a program needs to link to the library.
set(package_list ${PROJECT_SOURCE_DIR}/scripts/packages.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${package_list})
file(STRINGS ${package_list} tools REGEX "^run ")
list(TRANSFORM tools REPLACE "^run +" "")
string(REGEX REPLACE "[ ;]+" ", " tools "${tools}")
set(CPACK_DEBIAN_PACKAGE_DEPENDS "${tools}, libfmt-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, gdb-multiarch, pkg-config, python3")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)

set(CPACK_GENERATOR DEB)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The Tenon project")
set(CPACK_PACKAGE_DESCRIPTION
    "Tenon compiles C, C++, LLVM IR, Tiger and its own IR to ELF objects, and runs\n"
    "the result natively or under QEMU. The package holds the program, the C++\n"
    "library with its CMake package, the C interface, the manual and the examples.")
string(JOIN "" CPACK_PACKAGE_DESCRIPTION ${CPACK_PACKAGE_DESCRIPTION})
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
