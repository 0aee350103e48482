covey_library(archive
  SOURCES backup.cpp backup_shelf.cpp sessions.cpp
  USES covey_storage covey_tree)
