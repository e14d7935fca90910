cmake_minimum_required(VERSION 4.4)
project(tenon VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Retargetable compiler back end, and a laboratory for calling conventions")

# Debian's cross compilers are GCC 12, so the code keeps to the part of C++23 that they have too.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16
   AND NOT CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "Tenon needs GCC 16, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}")
endif()

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# There are no modules, and a file that is scanned for them cannot be united with others.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers
                    $<$<BOOL:${PROJECT_IS_TOP_LEVEL}>:-Werror>)
# Hot paths join conditions with & and | where a branch would be mispredicted, and libstdc++ 12's
# own std::stable_sort calls a deprecated function.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_compile_options(-Wno-bitwise-instead-of-logical -Wno-deprecated-declarations)
endif()

# The same objects go into the program and into libtenon.so, which exports only its C interface.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-fno-semantic-interposition)

find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)

# Sources include "tenon/ir/function.h", so each folder is linked under that prefix.
set(TENON_INCLUDE_DIR ${PROJECT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${TENON_INCLUDE_DIR}/tenon)
function(tenon_expose folder)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${TENON_INCLUDE_DIR}/tenon/${folder} SYMBOLIC)
endfunction()

# Compiles the files of each folder as one unit. That builds and lints several times as fast, and lets
# them inline each other. It also means that two files of one folder cannot share a private name.
# Outside the tests, files that include a large library stay apart, so that editing their neighbours
# stays quick.
function(tenon_unite target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    file(STRINGS ${source} large REGEX "^#include <(CLI|nlohmann|toml)")
    get_filename_component(folder ${source} DIRECTORY)
    get_filename_component(group ${folder} NAME)
    if(NOT large OR target MATCHES "_tests$")
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()

# One library for each top-level folder; the further arguments are the layers that it may use.
function(tenon_layer folder)
  tenon_expose(${folder})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.h)
  list(FILTER sources EXCLUDE REGEX "/driver/(c/.*|cli/(main|static_fmt)\\.cpp)$")
  add_library(tenon_${folder} STATIC ${sources})
  tenon_unite(tenon_${folder})
  target_include_directories(tenon_${folder} PUBLIC $<BUILD_INTERFACE:${TENON_INCLUDE_DIR}>)
  target_compile_features(tenon_${folder} PUBLIC cxx_std_23)
  target_link_libraries(tenon_${folder} PUBLIC ${ARGN})
endfunction()

tenon_layer(ir $<$<NOT:$<BOOL:$<TARGET_PROPERTY:TENON_HAS_OWN_FMT>>>:fmt::fmt>)
# Clang 18 and later mangle one of fmt 9's names differently from the g++ that built Debian's copy.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND fmt_VERSION_MAJOR EQUAL 9)
  target_sources(tenon_ir PRIVATE driver/cli/static_fmt.cpp)
endif()
tenon_layer(regalloc tenon_ir)
tenon_layer(frames tenon_ir)
tenon_layer(frontends tenon_ir)
# LLVM's parser calls its translator for every operand, so the two folders are one unit.
file(GLOB_RECURSE llvm_sources frontends/llvm/*.cpp)
set_source_files_properties(${llvm_sources} PROPERTIES UNITY_GROUP llvm)
tenon_layer(targets tenon_ir tenon_frames)
# Their units are so large that g++ would stop inlining before it reached the small, hot functions.
foreach(layer ir regalloc frames frontends targets)
  target_compile_options(tenon_${layer} PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=100>)
  # Their loops over operands, registers and ranges are short and hot, and gain by being unrolled.
  target_compile_options(tenon_${layer} PRIVATE $<$<CONFIG:Release>:-O3>)
endforeach()
tenon_layer(pipeline tenon_frontends tenon_regalloc tenon_targets Threads::Threads)
tenon_layer(toolchain tenon_pipeline)
tenon_layer(lab tenon_toolchain)
tenon_layer(driver tenon_lab $<BUILD_INTERFACE:CLI11::CLI11>)
foreach(layer lab driver)
  target_compile_definitions(tenon_${layer} PRIVATE TENON_VERSION="${PROJECT_VERSION}")
endforeach()
include(cmake/report_page.cmake)
tenon_embed_report_page(tenon_lab)
include(cmake/tiger_runtime.cmake)
tenon_embed_tiger_runtime(tenon_frontends)

add_executable(tenon driver/cli/main.cpp)
target_link_libraries(tenon PRIVATE tenon_driver)
# Without shared libraries the program starts in half the time.
if(CMAKE_BUILD_TYPE STREQUAL "Release" AND fmt_VERSION_MAJOR EQUAL 9)
  target_sources(tenon PRIVATE driver/cli/static_fmt.cpp)
  target_link_options(tenon PRIVATE -static)
  set_target_properties(tenon PROPERTIES TENON_HAS_OWN_FMT ON)
  # A libstdc++ that was built for glibc before 2.34 names these weakly, and would call address 0.
  foreach(name cond_broadcast cond_destroy cond_signal cond_wait create detach getspecific join
               key_create key_delete mutex_lock mutex_unlock once setspecific)
    target_link_options(tenon PRIVATE LINKER:--undefined=pthread_${name})
  endforeach()
endif()

# What other projects link to, and include as <tenon/tenon.h>.
add_library(tenon_library INTERFACE)
add_library(tenon::tenon ALIAS tenon_library)
add_executable(tenon::program ALIAS tenon)
target_link_libraries(tenon_library INTERFACE tenon_driver)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/driver/library/tenon.h ${TENON_INCLUDE_DIR}/tenon/tenon.h
     SYMBOLIC)

# The C interface, included as <tenon/c.h>.
file(GLOB c_sources CONFIGURE_DEPENDS driver/c/*.cpp driver/c/*.h)
add_library(tenon_c SHARED ${c_sources})
add_library(tenon::c ALIAS tenon_c)
tenon_unite(tenon_c)
set_target_properties(tenon_c PROPERTIES OUTPUT_NAME tenon VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_include_directories(tenon_c INTERFACE $<BUILD_INTERFACE:${TENON_INCLUDE_DIR}>)
target_link_libraries(tenon_c PRIVATE tenon_driver)
# It is never unloaded, as a thread that has used loaded code calls it when it ends.
target_link_options(tenon_c PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/driver/c/exports.map
                    LINKER:-z,nodelete)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/driver/c/c.h ${TENON_INCLUDE_DIR}/tenon/c.h SYMBOLIC)

# A project that fetches Tenon gets the targets above, and nothing else.
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/install.cmake)
  include(cmake/package.cmake)
  option(BUILD_TESTING "Build the tests and the benchmark" ON)
  if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
    add_subdirectory(bench)
  endif()
endif()
