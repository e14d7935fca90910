find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# Tests spend their time in the libraries and in child processes, so they are built for build speed.
add_compile_options(-O0)
# Else libraries and programs would differ in a flag, and could not share a precompiled header.
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)
tenon_expose(tests)

# One test program for each folder; the further arguments are the layers that it tests.
function(tenon_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/cmake_project/")
  add_executable(${folder}_tests ${sources})
  tenon_unite(${folder}_tests)
  target_precompile_headers(${folder}_tests REUSE_FROM test_support)
  target_link_libraries(${folder}_tests PRIVATE test_support ${ARGN} GTest::gtest_main)
  gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
endfunction()

file(GLOB_RECURSE support_sources CONFIGURE_DEPENDS support/*.cpp support/*.h)
add_library(test_support STATIC ${support_sources})
tenon_unite(test_support)
target_link_libraries(test_support PUBLIC tenon_ir rapidcheck GTest::gmock)
target_precompile_headers(test_support PRIVATE <fmt/core.h> <gmock/gmock.h> <filesystem> <random>
                          <tenon/ir/module.h> <tenon/ir/builder.h>)
target_compile_definitions(test_support PUBLIC TENON_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

tenon_tests(ir tenon_ir tenon_targets)
tenon_tests(regalloc tenon_regalloc tenon_targets)
tenon_tests(frames tenon_frames tenon_targets)
tenon_tests(frontends tenon_frontends tenon_targets)
tenon_tests(targets tenon_driver)
# These also run the program, as a user would.
foreach(folder pipeline toolchain lab driver)
  tenon_tests(${folder} tenon_driver)
  add_dependencies(${folder}_tests tenon)
  target_compile_definitions(${folder}_tests PRIVATE TENON_PROGRAM="$<TARGET_FILE:tenon>")
endforeach()

# Each file in a folder named `code` holds an input and the code expected of it, and is one test.
file(GLOB_RECURSE code_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.tn *.ll)
list(FILTER code_tests INCLUDE REGEX "(^|/)code/")
foreach(path IN LISTS code_tests)
  add_test(NAME ${path}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_code.sh $<TARGET_FILE:tenon> ${path}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endforeach()

# What scripts/fuzz runs. Other presets compile it, so that it is kept right, but do not link it.
file(GLOB fuzzer_sources CONFIGURE_DEPENDS fuzz/*.cpp fuzz/*.h)
if(TENON_LIBFUZZER)
  add_executable(fuzzer ${fuzzer_sources})
  target_compile_options(fuzzer PRIVATE -O1 -fno-sanitize=fuzzer-no-link)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
else()
  add_library(fuzzer OBJECT ${fuzzer_sources})
endif()
tenon_unite(fuzzer)
target_link_libraries(fuzzer PRIVATE tenon_driver)

# Writes the programs of the `stress` suite of scripts/conformance.
add_executable(random_programs stress/random_programs.cpp)
target_link_libraries(random_programs PRIVATE test_support)

# A program of one file that uses the library. Files with the same text are compiled once.
function(tenon_example target source)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(MD5 ${source} digest)
  if(NOT TARGET text_${digest})
    add_library(text_${digest} OBJECT ${source})
    target_link_libraries(text_${digest} PUBLIC tenon::tenon)
  endif()
  add_executable(${target})
  target_link_libraries(${target} PRIVATE text_${digest})
endfunction()

# The examples, built in the tree. scripts/conformance builds them outside it.
foreach(source calculator/calculator allocator/priority save_policy/policies)
  get_filename_component(name ${source} NAME)
  tenon_example(example_${name} ${PROJECT_SOURCE_DIR}/examples/${source}.cpp)
  add_dependencies(driver_tests example_${name})
endforeach()
target_compile_definitions(driver_tests PRIVATE TENON_EXAMPLES="${CMAKE_CURRENT_BINARY_DIR}")

# Each whole program in the library's manual exits with 0 only if its result is right.
tenon_read(manual ${PROJECT_SOURCE_DIR}/docs/library.md)
set(number 0)
while(manual MATCHES "```cpp\n(#include <tenon/tenon.h>[^`]*)```(.*)")
  set(program "${CMAKE_MATCH_1}")
  set(manual "${CMAKE_MATCH_2}")
  math(EXPR number "${number} + 1")
  file(CONFIGURE OUTPUT manual_${number}.cpp CONTENT "@program@" @ONLY)
  tenon_example(manual_${number} ${CMAKE_CURRENT_BINARY_DIR}/manual_${number}.cpp)
  add_test(NAME Examples.LibraryManual/${number} COMMAND manual_${number})
endwhile()
if(number EQUAL 0)
  message(FATAL_ERROR "docs/library.md shows no program")
endif()

add_subdirectory(compatibility)

target_link_libraries(driver_tests PRIVATE tenon::c)
include(conformance/loaded_code/hosts.cmake)
tenon_add_hosts(driver_tests)
# A sanitizer's runtime must be in the program that loads the library.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  add_test(NAME Examples.EmbedFromC COMMAND tenon run ${PROJECT_SOURCE_DIR}/examples/embed/jit.c
           -I ${TENON_INCLUDE_DIR} -L ${PROJECT_BINARY_DIR} -l tenon)
  add_test(NAME Examples.EmbedFromPython COMMAND python3 ${PROJECT_SOURCE_DIR}/examples/embed/jit.py)
  set_tests_properties(Examples.EmbedFromC Examples.EmbedFromPython
                       PROPERTIES ENVIRONMENT LD_LIBRARY_PATH=${PROJECT_BINARY_DIR})
endif()

add_test(NAME Scripts.HarnessCatchesFaultsAndCountsExactly
         COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/scripts/harness_test.py)
add_test(NAME Scripts.OptionsSuiteCatchesADroppedOption
         COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/scripts/options_test.py $<TARGET_FILE:tenon>)
add_test(NAME Scripts.CollectorFindsEveryRootUnderRandomOptions
         COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/scripts/collector_test.py $<TARGET_FILE:tenon>)
add_test(NAME Scripts.NoTwoTypesShareAName
         COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/scripts/type_names_test.py)
