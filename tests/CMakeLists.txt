add_subdirectory(capi)
add_subdirectory(core)
add_subdirectory(sim)
add_subdirectory(fuzz)
