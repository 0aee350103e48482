#pragma once

#include <list>
#include <map>
#include <set>
#include <string>

#include "core/recipes/task.hpp"

namespace covey::recipes {

class Job;

// Limits how many of one client's contenders are in a path's queue on the servers. Each contender
// there lists the whole queue, so the cost grows with the square of their number. The others wait
// here, inside the client.
class LocalQueues {
 public:
  // Returns when the job may join the queue, or has stopped. Call leave() in both cases.
  Task<> enter(Job& job);
  // Call this when the job stops waiting, because it has acquired the hold or has stopped.
  void leave(Job& job);

 private:
  struct Queue {
    std::set<Job*> admitted;
    std::list<Job*> waiting;
  };

  std::map<std::string, Queue> queues_;
};

}  // namespace covey::recipes
