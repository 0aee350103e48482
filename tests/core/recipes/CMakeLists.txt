covey_test(recipes
  SOURCES barrier_test.cpp chaos_test.cpp hold_test.cpp read_only_test.cpp stage.cpp view_test.cpp
  USES covey_recipes covey_world)
