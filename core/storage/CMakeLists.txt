covey_library(storage
  SOURCES block.cpp entry.cpp epochs.cpp log_reader.cpp log_writer.cpp purge.cpp recovery.cpp
          segment.cpp snapshot.cpp
  USES covey_wire)
