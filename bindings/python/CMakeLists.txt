find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 2.12 CONFIG REQUIRED)

# Link-time optimisation would gain nothing in so thin a layer.
pybind11_add_module(covey_python NO_EXTRAS
  client.cpp gil.c module.cpp recipes.cpp request.cpp servers.cpp values.cpp)
target_link_libraries(covey_python PRIVATE covey_capi)
set_target_properties(covey_python PROPERTIES OUTPUT_NAME _native)
if(SKBUILD_SOABI)  # pybind11 would ask this machine's Python, even for another architecture.
  set_target_properties(covey_python PROPERTIES SUFFIX .${SKBUILD_SOABI}.so)
endif()
covey_export_only(covey_python ${CMAKE_CURRENT_SOURCE_DIR}/module.map)

install(TARGETS covey_python LIBRARY DESTINATION covey)
install(TARGETS covey_cli RUNTIME DESTINATION covey/bin)
