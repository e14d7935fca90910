# Builds host.cpp with the static library and with libtenon.so, for the test program `tests`.
function(tenon_add_hosts tests)
  set(source ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/host.cpp)
  add_executable(host_static ${source} $<TARGET_OBJECTS:tenon_c>)
  target_link_libraries(host_static PRIVATE tenon::tenon)
  add_executable(host_shared ${source})
  target_link_libraries(host_shared PRIVATE tenon::c)
  add_executable(host_shared_beside_jit ${source})
  target_link_libraries(host_shared_beside_jit PRIVATE tenon::c)
  foreach(host host_static host_shared_beside_jit)
    target_compile_definitions(${host} PRIVATE HAS_OWN_JIT)
  endforeach()
  add_dependencies(${tests} host_static host_shared host_shared_beside_jit)
  # The tests declare one of their own thread-local variables in loaded code.
  target_link_options(${tests} PRIVATE LINKER:--export-dynamic-symbol=hostsOwn*)
  target_compile_definitions(${tests} PRIVATE TENON_HOSTS="${CMAKE_CURRENT_BINARY_DIR}"
                             TENON_LIBRARY_FOLDER="$<TARGET_FILE_DIR:tenon_c>"
                             TENON_EMULATOR="${TENON_EMULATOR}")
endfunction()
