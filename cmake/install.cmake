# Installs the program, the libraries, their headers, a CMake package and the manual.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set_target_properties(tenon PROPERTIES EXPORT_NAME program)
set_target_properties(tenon_library PROPERTIES EXPORT_NAME tenon)
install(TARGETS tenon tenon_library EXPORT tenon-targets)
set_target_properties(tenon_c PROPERTIES EXPORT_NAME c)
install(TARGETS tenon_c EXPORT tenon-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES driver/library/tenon.h driver/c/c.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/tenon)
foreach(layer ir regalloc frames frontends targets pipeline toolchain lab driver)
  set_target_properties(tenon_${layer} PROPERTIES EXPORT_NAME ${layer})
  install(TARGETS tenon_${layer} EXPORT tenon-targets
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(DIRECTORY ${layer} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/tenon
          FILES_MATCHING PATTERN "*.h" REGEX "/driver/c$" EXCLUDE)
endforeach()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tenon)
write_basic_package_version_file(tenon-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT tenon-targets NAMESPACE tenon:: DESTINATION ${package_folder})
install(FILES cmake/tenon-config.cmake ${PROJECT_BINARY_DIR}/tenon-config-version.cmake
        DESTINATION ${package_folder})

# It finds the rest from its own place, so an installation may be moved.
file(RELATIVE_PATH tenon_prefix_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
configure_file(cmake/tenon.pc.in tenon.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tenon.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)
