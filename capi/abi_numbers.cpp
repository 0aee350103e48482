// The C ABI converts these numbers to and from the core's with a cast, so the two must be equal.

#include <covey.h>

#include "core/base/ids.hpp"
#include "core/base/logger.hpp"
#include "core/client/events.hpp"
#include "core/client/status.hpp"
#include "core/protocol/history.hpp"
#include "core/protocol/records.hpp"
#include "core/recipes/picker.hpp"

namespace covey::client {

static_assert(COVEY_PICK_IN_TURN == raw(recipes::Strategy::in_turn));
static_assert(COVEY_PICK_RANDOM == raw(recipes::Strategy::random));
static_assert(COVEY_PICK_WEIGHTED == raw(recipes::Strategy::weighted));
static_assert(COVEY_PICK_BY_KEY == raw(recipes::Strategy::by_key));

static_assert(COVEY_OK == raw(Status::ok));
static_assert(COVEY_NO_NODE == raw(Status::no_node));
static_assert(COVEY_NODE_EXISTS == raw(Status::node_exists));
static_assert(COVEY_BAD_VERSION == raw(Status::bad_version));
static_assert(COVEY_NOT_EMPTY == raw(Status::not_empty));
static_assert(COVEY_NO_CHILDREN_FOR_EPHEMERALS == raw(Status::no_children_for_ephemerals));
static_assert(COVEY_NO_AUTH == raw(Status::no_auth));
static_assert(COVEY_INVALID_ACL == raw(Status::invalid_acl));
static_assert(COVEY_AUTH_FAILED == raw(Status::auth_failed));
static_assert(COVEY_QUOTA_EXCEEDED == raw(Status::quota_exceeded));
static_assert(COVEY_UNIMPLEMENTED == raw(Status::unimplemented));
static_assert(COVEY_ROLLED_BACK == raw(Status::rolled_back));
static_assert(COVEY_SERVER_ERROR == raw(Status::server_error));
static_assert(COVEY_HISTORY_TRIMMED == raw(Status::history_trimmed));
static_assert(COVEY_BAD_ARGUMENTS == raw(Status::bad_arguments));
static_assert(COVEY_TOO_LARGE == raw(Status::too_large));
static_assert(COVEY_INVALID_JSON == raw(Status::invalid_json));
static_assert(COVEY_TIMEOUT == raw(Status::timeout));
static_assert(COVEY_UNAVAILABLE == raw(Status::unavailable));
static_assert(COVEY_SESSION_EXPIRED == raw(Status::session_expired));
static_assert(COVEY_LOCK_LOST == raw(Status::lock_lost));
static_assert(COVEY_CANCELLED == raw(Status::cancelled));
static_assert(COVEY_CLOSED == raw(Status::closed));
static_assert(COVEY_HISTORY_LOST == raw(Status::history_lost));
static_assert(COVEY_QUEUE_FULL == raw(Status::queue_full));
static_assert(COVEY_INTERNAL_ERROR == raw(Status::internal_error));
static_assert(COVEY_READ_ONLY == raw(Status::read_only));
static_assert(COVEY_OUTCOME_UNKNOWN == raw(Status::outcome_unknown));

static_assert(COVEY_WATCH_CREATED == raw(EventType::created));
static_assert(COVEY_WATCH_DELETED == raw(EventType::deleted));
static_assert(COVEY_WATCH_DATA_CHANGED == raw(EventType::data_changed));
static_assert(COVEY_WATCH_CHILDREN_CHANGED == raw(EventType::children_changed));
static_assert(COVEY_WATCH_READ_AGAIN == raw(EventType::read_again));

static_assert(COVEY_CHANGE_CREATED == raw(protocol::ChangeType::created));
static_assert(COVEY_CHANGE_DELETED == raw(protocol::ChangeType::deleted));
static_assert(COVEY_CHANGE_DATA_CHANGED == raw(protocol::ChangeType::data_changed));
static_assert(COVEY_CHANGE_ACL_CHANGED == raw(protocol::ChangeType::acl_changed));

static_assert(COVEY_STATE_CONNECTING == raw(State::connecting));
static_assert(COVEY_STATE_CONNECTED == raw(State::connected));
static_assert(COVEY_STATE_SUSPENDED == raw(State::suspended));
static_assert(COVEY_STATE_LOST == raw(State::lost));
static_assert(COVEY_STATE_EXPIRED == raw(State::expired));
static_assert(COVEY_STATE_HISTORY_LOST == raw(State::history_lost));
static_assert(COVEY_STATE_CLOSED == raw(State::closed));
static_assert(COVEY_STATE_READ_ONLY == raw(State::read_only));

static_assert(COVEY_LOG_DEBUG == raw(LogLevel::debug));
static_assert(COVEY_LOG_INFO == raw(LogLevel::info));
static_assert(COVEY_LOG_WARNING == raw(LogLevel::warning));
static_assert(COVEY_LOG_ERROR == raw(LogLevel::error));

static_assert(COVEY_PERMIT_READ == protocol::permission::kRead);
static_assert(COVEY_PERMIT_WRITE == protocol::permission::kWrite);
static_assert(COVEY_PERMIT_CREATE == protocol::permission::kCreate);
static_assert(COVEY_PERMIT_DELETE == protocol::permission::kDelete);
static_assert(COVEY_PERMIT_ADMIN == protocol::permission::kAdmin);
static_assert(COVEY_PERMIT_ALL == protocol::permission::kAll);

static_assert(COVEY_ANY_VERSION == protocol::kAnyVersion);
static_assert(static_cast<Zxid>(COVEY_ANY_VERSION) == protocol::kNoZxid);  // A reconfig's version.

}  // namespace covey::client
