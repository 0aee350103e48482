#include "core/runtime/server/word_responder.hpp"

#include <tuple>
#include <utility>
#include <variant>

#include "core/admin/monitor/four_letter_words.hpp"
#include "core/base/limits.hpp"

namespace covey::runtime {
namespace {

// Each listing that is under way holds a few slices of memory, so any further ones wait.
constexpr std::size_t kMaxListings = 128;
// No more of a listing is produced while this much waits to be sent.
constexpr std::size_t kMaxUnsentListing = 64 * kKiB;
constexpr std::chrono::minutes kListingStallTimeout{1};

}  // namespace

void WordResponder::perform(const server::Effects& effects) {
  for (const server::FourLetterWord& asked : effects.four_letter_words) {
    unanswered_.insert(asked.connection);
    scheduler_.add_first_step([this, asked] { answer(asked.connection, asked.word); });
  }
  for (const ConnectionId id : effects.closed) {
    unanswered_.erase(id);
    waiting_.erase(id);
    callers_.erase(id);
  }
  while (!waiting_.empty() && callers_.size() < kMaxListings) {
    auto next = waiting_.extract(waiting_.begin());
    callers_.emplace(next.key(),
                     Caller{std::move(next.mapped()), net::asio::steady_timer(loop_.io())});
  }
  for (auto& [id, caller] : callers_) {
    if (!caller.has_step && loop_.replica().output(id).size() < kMaxUnsentListing) {
      caller.has_step = true;
      caller.stall_timer.cancel();
      scheduler_.add_later_step([this, ready = id] { produce(ready); });
    }
  }
}

void WordResponder::answer(ConnectionId id, const std::string& word) {
  if (unanswered_.erase(id) == 0) {
    return;
  }
  admin::WordResponse response = admin::answer_four_letter_word(word, info_);
  if (auto* listing = std::get_if<admin::Listing>(&response)) {
    waiting_.emplace(id, std::move(*listing));
    loop_.request_turn();
  } else if (loop_.replica().send_final_response(id, std::get<std::string>(response))) {
    loop_.request_turn();
  }
}

void WordResponder::produce(ConnectionId id) {
  if (const auto found = callers_.find(id); found != callers_.end()) {
    // Steps run between turns, but a partial response needs a turn.
    net::asio::post(loop_.io(),
                    [this, id, slice = next_slice(found->second.listing)] { send(id, slice); });
  }
}

void WordResponder::send(ConnectionId id, const std::optional<std::string>& slice) {
  const auto found = callers_.find(id);
  if (found == callers_.end()) {
    return;
  }
  Caller& caller = found->second;
  server::Replica& replica = loop_.turn();
  if (!slice || !caller.listing) {
    std::ignore = replica.send_final_response(id, slice.value_or(""));
    callers_.erase(found);
    return;
  }
  replica.send_partial_response(id, *slice);
  caller.has_step = false;
  caller.stall_timer.expires_after(kListingStallTimeout);
  caller.stall_timer.async_wait([this, id](net::ErrorCode cancelled) {
    if (!cancelled) {
      loop_.turn().disconnected(id);
    }
  });
}

}  // namespace covey::runtime
