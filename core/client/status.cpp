#include "core/client/status.hpp"

namespace covey::client {
namespace {

struct Words {
  std::string_view name;
  std::string_view meaning;
};

Words words_for(Status status) {
  switch (status) {
    case Status::ok: return {"ok", "success"};
    case Status::no_node: return {"no_node", "no such node"};
    case Status::node_exists: return {"node_exists", "the node already exists"};
    case Status::bad_version: return {"bad_version", "the node has another version"};
    case Status::not_empty: return {"not_empty", "the node has children"};
    case Status::no_children_for_ephemerals:
      return {"no_children_for_ephemerals", "an ephemeral node cannot have children"};
    case Status::no_auth: return {"no_auth", "the ACL does not allow it"};
    case Status::invalid_acl: return {"invalid_acl", "the ACL is not valid"};
    case Status::auth_failed: return {"auth_failed", "authentication failed"};
    case Status::quota_exceeded: return {"quota_exceeded", "it would exceed a quota"};
    case Status::unimplemented:
      return {"unimplemented", "the server does not offer it, or has it turned off"};
    case Status::rolled_back: return {"rolled_back", "another operation of the multi failed"};
    case Status::server_error: return {"server_error", "the server refused it"};
    case Status::history_trimmed: return {"history_trimmed", "the history does not have that zxid"};
    case Status::bad_arguments: return {"bad_arguments", "the arguments are not valid"};
    case Status::too_large: return {"too_large", "it is too large"};
    case Status::invalid_json: return {"invalid_json", "the value is not valid JSON"};
    case Status::timeout: return {"timeout", "the timeout passed"};
    case Status::unavailable: return {"unavailable", "no server is available"};
    case Status::session_expired: return {"session_expired", "the session has ended"};
    case Status::lock_lost: return {"lock_lost", "the hold was lost"};
    case Status::cancelled: return {"cancelled", "it was cancelled"};
    case Status::closed: return {"closed", "the client is closed"};
    case Status::history_lost: return {"history_lost", "the cluster's history has gone backwards"};
    case Status::queue_full: return {"queue_full", "too many calls are unanswered"};
    case Status::internal_error: return {"internal_error", "a fault in Covey"};
    case Status::read_only: return {"read_only", "the server has no quorum, and serves only reads"};
    case Status::outcome_unknown: return {"outcome_unknown", "it may or may not have been applied"};
  }
  return {"unknown", "an unknown status"};
}

}  // namespace

std::string_view name_of(Status status) {
  return words_for(status).name;
}

std::string_view meaning_of(Status status) {
  return words_for(status).meaning;
}

Status status_of(protocol::Error error) {
  using protocol::Error;
  switch (error) {
    case Error::ok: return Status::ok;
    case Error::no_node: return Status::no_node;
    case Error::node_exists: return Status::node_exists;
    case Error::bad_version: return Status::bad_version;
    case Error::not_empty: return Status::not_empty;
    case Error::no_children_for_ephemerals: return Status::no_children_for_ephemerals;
    case Error::no_auth: return Status::no_auth;
    case Error::invalid_acl: return Status::invalid_acl;
    case Error::auth_failed:
    case Error::session_closed_require_auth: return Status::auth_failed;
    case Error::quota_exceeded: return Status::quota_exceeded;
    case Error::reconfig_disabled:
    case Error::unimplemented: return Status::unimplemented;
    case Error::runtime_inconsistency: return Status::rolled_back;
    case Error::bad_arguments:
    case Error::marshalling_error: return Status::bad_arguments;
    case Error::session_expired:
    case Error::session_moved:
    case Error::unknown_session: return Status::session_expired;
    case Error::not_read_only: return Status::read_only;
    case Error::data_inconsistency: return Status::outcome_unknown;  // See wire/README.md.
    default: return Status::server_error;
  }
}

}  // namespace covey::client
