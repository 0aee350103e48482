covey_library(zab
  SOURCES conflicts.cpp election.cpp feed.cpp following.cpp history.cpp leading.cpp member.cpp
          node.cpp transfers.cpp
  USES covey_storage)
