covey_library(tree
  SOURCES acl.cpp acl_table.cpp cluster_facts.cpp image.cpp node.cpp operation.cpp overlay.cpp
          quota.cpp reconfig.cpp rules.cpp sequencer.cpp session.cpp state.cpp tree.cpp
  USES covey_wire)
