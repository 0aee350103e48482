covey_library(server
  SOURCES audit.cpp budget.cpp clients.cpp credentials.cpp disk_reserve.cpp file_maintenance.cpp
          history_check.cpp journal.cpp leadership.cpp listings.cpp lobby.cpp membership.cpp
          offline.cpp own_address.cpp parts.cpp peer_addresses.cpp peer_links.cpp peer_protocol.cpp
          pipeline.cpp pipeline_admission.cpp reads.cpp recovery.cpp replica.cpp scrubber.cpp
          snapshotter.cpp sockets.cpp state_replay.cpp uplink.cpp watches.cpp watermark_keeper.cpp
  USES covey_tree covey_zab)
