cmake_minimum_required(VERSION 4.4)
project(save_policy LANGUAGES CXX)

find_package(tenon REQUIRED)
add_executable(tenon-policies policies.cpp)
target_link_libraries(tenon-policies PRIVATE tenon::tenon)
