covey_library(archive
  SOURCES backup.cpp backup_shelf.cpp restore.cpp
  USES covey_server)

covey_library(migration
  SOURCES export.cpp import.cpp inspect.cpp zookeeper/conversion.cpp zookeeper/database.cpp
          zookeeper/input.cpp zookeeper/log.cpp zookeeper/snapshot.cpp
  USES covey_server ${COVEY_ARCHIVE_z} ${COVEY_SNAPPY})
