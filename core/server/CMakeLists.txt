covey_library(server
  SOURCES audit.cpp budget.cpp clients.cpp credentials.cpp journal.cpp leadership.cpp listings.cpp
          lobby.cpp offline.cpp parts.cpp peer_links.cpp pipeline.cpp pipeline_admission.cpp
          reads.cpp recovery.cpp replica.cpp snapshotter.cpp sockets.cpp uplink.cpp watches.cpp
  USES covey_tree covey_zab)
