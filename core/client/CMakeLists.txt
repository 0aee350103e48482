covey_library(client
  SOURCES branch_removal.cpp call_queue.cpp calls.cpp client.cpp connection.cpp decode.cpp
          dialer.cpp encode.cpp heartbeats.cpp options.cpp read_only.cpp sasl.cpp scout.cpp
          status.cpp watches.cpp
  USES covey_wire)
