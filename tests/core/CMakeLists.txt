add_subdirectory(wire)
add_subdirectory(tree)
add_subdirectory(storage)
add_subdirectory(zab)
