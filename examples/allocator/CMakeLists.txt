cmake_minimum_required(VERSION 4.4)
project(allocator LANGUAGES CXX)

find_package(tenon REQUIRED)
add_executable(tenon-priority priority.cpp)
target_link_libraries(tenon-priority PRIVATE tenon::tenon)
