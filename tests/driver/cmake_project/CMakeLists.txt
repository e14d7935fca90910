# A user's project, which cc_test.cpp builds with the file that `tenon toolchain` writes.
cmake_minimum_required(VERSION 4.4)
project(sums C CXX)
# From C++20 on, CMake scans sources for modules unless it is told not to.
set(CMAKE_CXX_STANDARD 23)

try_run(word_bytes probe_compiles ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/probe.c)
find_library(MATH_LIBRARY m REQUIRED)
message(STATUS
        "CMake sees ${CMAKE_SIZEOF_VOID_P}, try_run sees ${word_bytes}, libm is ${MATH_LIBRARY}")

add_library(square STATIC square.cpp)
add_library(total SHARED total.c)
add_executable(check_sum check_sum.c)
target_link_libraries(check_sum PRIVATE square total ${MATH_LIBRARY})

enable_testing()
add_test(NAME right_sum COMMAND check_sum 25)
add_test(NAME wrong_sum COMMAND check_sum 26)
