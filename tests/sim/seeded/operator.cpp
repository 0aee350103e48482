// What an operator does, besides changing the members.

#include "tests/sim/seeded/nemesis.hpp"
#include "tests/sim/world/offline.hpp"

namespace covey::sim {

void Nemesis::hand_over(ServerProcess& victim) {
  if (victim.running()) {
    count("handover asked for");
    ServerProcess& heir = random_.pick(world_->servers());
    victim.hand_over(heir);
    perhaps_strike(random_.one_in(2) ? heir : victim);
  }
}

void Nemesis::take_snapshot(ServerProcess& victim) {
  if (victim.running()) {
    count("snapshot asked for");
    victim.take_snapshot();
    perhaps_strike(victim);
  }
}

void Nemesis::perhaps_strike(ServerProcess& victim) {
  surge();
  if (random_.one_in(2)) {
    (this->*random_.pick(mix_))(victim);
  }
}

void Nemesis::destroy_majority() {
  count("majority wiped, and recovery forced");
  const std::vector<ServerProcess*> voters = shuffled_voters();
  for (ServerProcess& server : world_->servers()) {
    stop(server);
  }
  for (auto lost = random_.between((voters.size() / 2) + 1, voters.size() - 1); lost > 0; --lost) {
    voters[lost]->wipe();
  }
  recover_from(*world_, *voters.front());
}

}  // namespace covey::sim
