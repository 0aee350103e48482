covey_library(runtime_server
  SOURCES backup_schedule.cpp channels.cpp control_link.cpp disk_lanes.cpp embedded.cpp faults.cpp
          gauges.cpp handshakes.cpp http_server.cpp listener.cpp live_subject.cpp loop.cpp
          network.cpp operators.cpp peer_tls.cpp peers.cpp server.cpp shared_key.cpp
  USES covey_admin covey_orders covey_posix covey_resolver covey_server covey_system covey_tls
       Threads::Threads)
