# Joins the HTML report's page, style and script with Chart.js, as a string in the driver.
find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED
          DOC "Chart.js 3, from the package libjs-chart.js")
find_file(CHART_JS_LICENCE NAMES copyright LICENSE.md PATHS /usr/share/doc/libjs-chart.js
          NO_DEFAULT_PATH DOC "The licence of Chart.js")

function(tenon_read variable file)
  file(READ ${file} text)
  set(${variable} "${text}" PARENT_SCOPE)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
endfunction()

function(tenon_embed_report_page target)
  set(folder ${PROJECT_SOURCE_DIR}/driver/lab/report)
  tenon_read(template ${folder}/page.html)
  tenon_read(PAGE_STYLE ${folder}/page.css)
  tenon_read(PAGE_SCRIPT ${folder}/page.js)
  tenon_read(CHART_SCRIPT ${CHART_JS})
  # Where a system leaves out documentation, the notice at the head of the script remains.
  if(CHART_JS_LICENCE)
    tenon_read(CHART_LICENCE ${CHART_JS_LICENCE})
    string(REPLACE "*/" "* /" CHART_LICENCE "${CHART_LICENCE}")
  endif()
  string(CONFIGURE "${template}" page @ONLY)
  file(CONFIGURE OUTPUT report_page.cpp @ONLY CONTENT
       "namespace tenon {\nextern const char kReportPage[] = R\"page(@page@)page\";\n}\n")
  target_sources(${target} PRIVATE ${PROJECT_BINARY_DIR}/report_page.cpp)
endfunction()
