#pragma once

// Which members a server goes by: those of its zoo.cfg, or those that its state holds.

#include "core/server/options.hpp"
#include "core/tree/state.hpp"
#include "core/zab/history.hpp"

namespace covey::server {

protocol::Ensemble members_in_force(const tree::State& state, const Options& options);

// The voters that a state holds; before it holds any, those of the configuration.
zab::VoterConfig voter_config_of(const tree::State& state, const Options& options);
// An empty log that follows this state.
zab::History history_of(const tree::State& state, const Options& options);

}  // namespace covey::server
