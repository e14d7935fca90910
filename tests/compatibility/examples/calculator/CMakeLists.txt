cmake_minimum_required(VERSION 3.25)
project(calculator LANGUAGES CXX)

find_package(tenon REQUIRED)
add_executable(calculator calculator.cpp)
target_link_libraries(calculator PRIVATE tenon::tenon)
