#pragma once

#include <list>
#include <map>
#include <set>
#include <string>

#include "core/recipes/task.hpp"

namespace covey::recipes {

class Job;

// Bounds how many of one client's contenders stand in a path's queue on the servers. Each of those
// lists the whole queue, so a crowd there costs the square of its size. The rest wait here.
class LocalQueues {
 public:
  // Returns when the job may join the queue, or has stopped. Call leave() in both cases.
  Task<> enter(Job& job);
  // The job no longer waits: it holds, or has stopped.
  void leave(Job& job);

 private:
  struct Queue {
    std::set<Job*> admitted;
    std::list<Job*> waiting;
  };

  std::map<std::string, Queue> queues_;
};

}  // namespace covey::recipes
