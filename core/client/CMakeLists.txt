covey_library(client
  SOURCES call_queue.cpp calls.cpp client.cpp connection.cpp decode.cpp dialer.cpp encode.cpp
          heartbeats.cpp options.cpp sasl.cpp status.cpp watches.cpp
  USES covey_wire)
