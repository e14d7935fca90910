# Read by find_package(tenon). Link to tenon::tenon.
include(CMakeFindDependencyMacro)
find_dependency(fmt)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/tenon-targets.cmake)
