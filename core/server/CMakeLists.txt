covey_library(server
  SOURCES clients.cpp credentials.cpp journal.cpp leadership.cpp lobby.cpp peer_links.cpp pipeline.cpp
          reads.cpp recovery.cpp replica.cpp snapshotter.cpp sockets.cpp uplink.cpp watches.cpp
  USES covey_tree covey_zab)
