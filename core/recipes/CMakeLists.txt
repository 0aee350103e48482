covey_library(recipes
  SOURCES barrier.cpp boost_json.cpp claim.cpp hold.cpp job.cpp json.cpp local_queues.cpp
          names.cpp publishers.cpp recipes.cpp viewer.cpp viewers.cpp
  USES covey_client)
