# Builds the other examples with a Tenon that is not installed:
#   cmake -S . -B build -DCMAKE_BUILD_TYPE=Release -DTENON_REPOSITORY=URL
cmake_minimum_required(VERSION 4.4)
project(fetch LANGUAGES CXX)

include(FetchContent)
FetchContent_Declare(tenon GIT_REPOSITORY ${TENON_REPOSITORY} GIT_TAG origin/HEAD
                     OVERRIDE_FIND_PACKAGE)
FetchContent_MakeAvailable(tenon)

add_subdirectory(../allocator allocator)
add_subdirectory(../calculator calculator)
add_subdirectory(../save_policy save_policy)
