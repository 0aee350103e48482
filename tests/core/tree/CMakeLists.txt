covey_test(tree SOURCES image_test.cpp node_test.cpp rules_test.cpp USES covey_tree)
