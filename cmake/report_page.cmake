# Joins each HTML page with its style and its script, as a string in the laboratory.
function(tenon_read variable file)
  file(READ ${file} text)
  set(${variable} "${text}" PARENT_SCOPE)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
endfunction()

function(tenon_embed_page target folder constant)
  tenon_read(template ${PROJECT_SOURCE_DIR}/${folder}/page.html)
  tenon_read(PAGE_STYLE ${PROJECT_SOURCE_DIR}/${folder}/page.css)
  tenon_read(PAGE_SCRIPT ${PROJECT_SOURCE_DIR}/${folder}/page.js)
  string(CONFIGURE "${template}" page @ONLY)
  get_filename_component(name ${folder} NAME)
  file(CONFIGURE OUTPUT ${name}_page.cpp @ONLY CONTENT
       "namespace tenon {\nextern const char @constant@[] = R\"page(@page@)page\";\n}\n")
  target_sources(${target} PRIVATE ${PROJECT_BINARY_DIR}/${name}_page.cpp)
endfunction()

function(tenon_embed_report_page target)
  tenon_embed_page(${target} lab/report kReportPage)
  tenon_embed_page(${target} lab/explain kExplainPage)
endfunction()
