# Puts the text of Tiger's runtime in the front end, so that an installed Tenon needs no other file.
function(tenon_embed_tiger_runtime target)
  tenon_read(heap ${PROJECT_SOURCE_DIR}/frontends/tiger/heap.tn)
  tenon_read(library ${PROJECT_SOURCE_DIR}/frontends/tiger/library.tn)
  tenon_read(overflow ${PROJECT_SOURCE_DIR}/frontends/tiger/stack_overflow.tn)
  file(CONFIGURE OUTPUT tiger_runtime.cpp @ONLY CONTENT
       "namespace tenon {\nextern const char kTigerRuntime[] = R\"tn(@heap@@library@@overflow@)tn\";\n}\n")
  target_sources(${target} PRIVATE ${PROJECT_BINARY_DIR}/tiger_runtime.cpp)
endfunction()
