cmake_minimum_required(VERSION 4.4)
project(calculator LANGUAGES CXX)

find_package(tenon REQUIRED)
add_executable(calculator calculator.cpp)
target_link_libraries(calculator PRIVATE tenon::tenon)
