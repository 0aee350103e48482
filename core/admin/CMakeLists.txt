covey_library(admin SOURCES listings.cpp version.cpp words.cpp USES covey_config)

string(TIMESTAMP build_day "%Y-%m-%d" UTC)
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS
  "COVEY_VERSION=\"${PROJECT_VERSION}\";COVEY_BUILD_DAY=\"${build_day}\"")
