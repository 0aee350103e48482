covey_library(storage
  SOURCES block.cpp entry.cpp epochs.cpp identity.cpp log_reader.cpp log_writer.cpp purge.cpp
          recovery.cpp reserve.cpp scrub.cpp segment.cpp set_aside.cpp snapshot.cpp watermarks.cpp
  USES covey_wire)
