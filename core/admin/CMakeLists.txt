# The status page's files become string literals.
set(page_entries "")
foreach(name chart.js dom.js format.js icon.svg index.html main.js page.css status.js survey.js tree.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${name})
  file(READ page/${name} content)
  string(APPEND page_entries "{\"/${name}\", R\"page(${content})page\"},\n")
endforeach()
configure_file(page_files.cpp.in page_files.cpp @ONLY)

covey_library(admin
  SOURCES browser.cpp commands.cpp facts.cpp history.cpp http.cpp json.cpp listings.cpp locks.cpp
          metrics.cpp outliers.cpp overview.cpp services.cpp sight.cpp site.cpp survey.cpp
          version.cpp words.cpp ${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp
  USES covey_config covey_recipes covey_server)

covey_library(orders
  SOURCES membership.cpp order_desk.cpp replica_calls.cpp status.cpp
  USES covey_admin covey_archive)

string(TIMESTAMP build_day "%Y-%m-%d" UTC)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS
  "COVEY_VERSION=\"${PROJECT_VERSION}\";COVEY_BUILD_DAY=\"${build_day}\"")
