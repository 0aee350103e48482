covey_library(system SOURCES system.cpp USES covey_base)
covey_library(posix SOURCES posix.cpp posix_disk.cpp USES covey_base Threads::Threads)
add_subdirectory(server)
add_subdirectory(client)
