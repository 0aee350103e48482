# The language bindings link this static copy, so that each ships as one file.
covey_sources(capi_sources .)
add_library(covey_capi STATIC ${capi_sources})
target_include_directories(covey_capi PUBLIC include)
target_link_libraries(covey_capi PRIVATE covey_launcher)
set_source_files_properties(status.cpp PROPERTIES
  COMPILE_DEFINITIONS COVEY_VERSION="${PROJECT_VERSION}")

# covey_export_only(target script) hides all else, the libraries inside included. The target is
# never unloaded, because a name lookup may outlive its client.
function(covey_export_only target script)
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${script} LINKER:--gc-sections LINKER:-z,nodelete)
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${script})
endfunction()

add_library(covey SHARED $<TARGET_OBJECTS:covey_capi>)
add_library(Covey::covey ALIAS covey)
target_include_directories(covey PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(covey PRIVATE covey_launcher)
set_target_properties(covey PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION 0
  LINKER_LANGUAGE CXX
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
covey_export_only(covey ${CMAKE_CURRENT_SOURCE_DIR}/libcovey.map)
