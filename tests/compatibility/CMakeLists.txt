foreach(source examples/calculator/calculator examples/allocator/priority
               examples/save_policy/policies manual/square manual/busiest manual/fragments)
  get_filename_component(name ${source} NAME)
  tenon_example(released_${name} ${CMAKE_CURRENT_SOURCE_DIR}/${source}.cpp)
  set_target_properties(released_${name} PROPERTIES OUTPUT_NAME ${name})
endforeach()

foreach(group Examples StoredFiles)
  add_test(NAME LastRelease.${group}
           COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/compatibility_test.py $<TARGET_FILE:tenon>
                   ${CMAKE_CURRENT_BINARY_DIR} ${group})
endforeach()
