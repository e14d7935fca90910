# The library and the tests of loaded code, for the machine that CMAKE_CXX_COMPILER compiles for.
cmake_minimum_required(VERSION 4.4)
project(loaded_code LANGUAGES C CXX)
get_filename_component(checkout ../../.. ABSOLUTE)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wno-psabi)

# Only the host's builds of these are installed. Their headers serve any machine.
add_library(fmt STATIC ${checkout}/driver/cli/static_fmt.cpp)
add_library(fmt::fmt ALIAS fmt)
add_library(CLI11::CLI11 INTERFACE IMPORTED)
foreach(package fmt cli11)
  file(TOUCH ${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/${package}-config.cmake)
endforeach()
add_subdirectory(/usr/src/googletest googletest EXCLUDE_FROM_ALL)

add_compile_options(-Werror)
add_subdirectory(${checkout} tenon EXCLUDE_FROM_ALL)

set(tests ${checkout}/tests)
file(CREATE_LINK ${tests} ${PROJECT_BINARY_DIR}/tenon/include/tenon/tests SYMBOLIC)
file(GLOB sources ${tests}/driver/library/library_test.cpp ${tests}/driver/library/loader/*.cpp
     ${tests}/driver/c/*.cpp ${tests}/support/program_*.cpp ${tests}/support/random_program.cpp
     ${tests}/support/snippet.cpp)
add_executable(loaded_code_tests ${sources})
tenon_unite(loaded_code_tests)
target_link_libraries(loaded_code_tests PRIVATE tenon::tenon tenon::c GTest::gmock_main)
include(hosts.cmake)
tenon_add_hosts(loaded_code_tests)
