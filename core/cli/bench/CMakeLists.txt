covey_library(bench
  SOURCES dataset.cpp link.cpp load.cpp run.cpp
  USES covey_runtime_client)
