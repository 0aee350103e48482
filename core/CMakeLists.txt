# A folder uses only folders above it in this list.
add_subdirectory(base)
add_subdirectory(wire)
add_subdirectory(client)
add_subdirectory(recipes)
add_subdirectory(runtime)
add_subdirectory(cli)
