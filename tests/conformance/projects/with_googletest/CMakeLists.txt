# Tests from the source tree in GOOGLETEST, each of which CTest finds and runs by itself.
cmake_minimum_required(VERSION 4.4)
project(with_googletest C CXX)
enable_testing()
include(GoogleTest)

set(BUILD_GMOCK OFF CACHE BOOL "")
add_subdirectory(${GOOGLETEST} googletest)

set(folder ${GOOGLETEST}/googletest)
add_executable(samples
  ${folder}/samples/sample1.cc ${folder}/samples/sample2.cc ${folder}/samples/sample2_unittest.cc
  ${folder}/samples/sample5_unittest.cc ${folder}/samples/sample6_unittest.cc
  ${folder}/test/googletest-death-test_ex_test.cc)
target_compile_definitions(samples PRIVATE GTEST_ENABLE_CATCH_EXCEPTIONS_=1)
target_link_libraries(samples GTest::gtest)
gtest_discover_tests(samples DISCOVERY_TIMEOUT 60)
