#include "core/client/recursive_delete.hpp"

#include <utility>

#include "core/base/text.hpp"

namespace covey::client {
namespace {

constexpr std::size_t kMaxDeletesInFlight = 512;

}  // namespace

RecursiveDelete::RecursiveDelete(const op::Remove& removal, Submit submit, Completion done)
    : version_(removal.version),
      submit_(std::move(submit)),
      done_(std::move(done)),
      paths_{std::string(removal.path)} {}

void RecursiveDelete::start() {
  if (paths_.front() == "/") {
    finish({Status::bad_arguments, "the root cannot be deleted"});
  } else {
    advance();
  }
}

void RecursiveDelete::cancel() {
  finish(removing_ ? Outcome{Status::outcome_unknown, "it was cancelled while deleting a branch"}
                   : outcome_of(Status::cancelled));
}

void RecursiveDelete::advance() {
  const auto may_send = [this] {
    return done_ && failure_.ok() && in_flight_ < kMaxDeletesInFlight;
  };
  for (; may_send() && listed_ < paths_.size(); ++listed_) {
    send(op::GetChildren{paths_[listed_]},
         [this, parent = listed_](Reply&& listing) { take_listing(parent, listing); });
  }
  removing_ = removing_ || (may_send() && in_flight_ == 0);
  for (; may_send() && removing_ && paths_.size() > 1; paths_.pop_back()) {
    send(op::Remove{paths_.back()}, {});
  }
  if (!done_ || in_flight_ > 0) {
    return;
  }
  if (failure_.ok()) {
    submit_(op::Remove{paths_.front(), version_},
            [self = shared_from_this()](Reply&& reply) { self->finish(std::move(reply)); });
  } else {
    finish(failure_);
  }
}

// A node that someone else has deleted meanwhile is not a failure.
void RecursiveDelete::send(const Operation& request, Completion then) {
  ++in_flight_;
  submit_(request, [this, self = shared_from_this(), then = std::move(then)](Reply&& reply) {
    --in_flight_;
    if (reply.ok() && then) {
      then(std::move(reply));
    } else if (reply.status == Status::outcome_unknown ||
               (failure_.ok() && reply.status != Status::no_node)) {
      failure_ = std::move(reply);
    }
    advance();
  });
}

void RecursiveDelete::take_listing(std::size_t parent, const Reply& listing) {
  if (parent == 0 && version_ != protocol::kAnyVersion && version_ != listing.stat.version) {
    return;  // The server will refuse to delete the root, so nothing else is deleted.
  }
  for (const std::string& name : listing.names) {
    paths_.push_back(text("{}/{}", paths_[parent], name));
  }
}

void RecursiveDelete::finish(Outcome outcome) {
  if (done_) {
    std::exchange(done_, {})({std::move(outcome)});
  }
}

}  // namespace covey::client
