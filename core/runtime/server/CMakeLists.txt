covey_library(runtime_server
  SOURCES channels.cpp control_link.cpp disk_lanes.cpp embedded.cpp faults.cpp listener.cpp
          live_subject.cpp loop.cpp network.cpp peers.cpp server.cpp shared_key.cpp tls.cpp
  USES covey_admin covey_posix covey_server covey_system OpenSSL::SSL Threads::Threads)
