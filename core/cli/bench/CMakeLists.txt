covey_library(bench SOURCES dataset.cpp load.cpp run.cpp USES covey_client covey_system covey_wire Threads::Threads)
