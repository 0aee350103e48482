covey_library(zab
  SOURCES election.cpp feed.cpp following.cpp history.cpp leading.cpp member.cpp node.cpp
  USES covey_storage)
