covey_library(cluster
  SOURCES fleet.cpp layout.cpp local_cluster.cpp partitions.cpp process.cpp
  USES covey_config covey_posix covey_system Threads::Threads)
