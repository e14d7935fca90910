# Installs the program, the libraries, their headers and a CMake package.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# What other projects link to: every layer.
add_library(tenon_library INTERFACE)
add_library(tenon::tenon ALIAS tenon_library)
set_target_properties(tenon_library PROPERTIES EXPORT_NAME tenon)
target_link_libraries(tenon_library INTERFACE tenon_driver)

install(TARGETS tenon)
install(TARGETS tenon_library EXPORT tenon-targets)
foreach(layer ir regalloc frames frontends targets driver)
  set_target_properties(tenon_${layer} PROPERTIES EXPORT_NAME ${layer})
  install(TARGETS tenon_${layer} EXPORT tenon-targets
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(DIRECTORY ${layer} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/tenon
          FILES_MATCHING PATTERN "*.h")
endforeach()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tenon)
write_basic_package_version_file(tenon-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT tenon-targets NAMESPACE tenon:: DESTINATION ${package_folder})
install(FILES cmake/tenon-config.cmake ${PROJECT_BINARY_DIR}/tenon-config-version.cmake
        DESTINATION ${package_folder})
