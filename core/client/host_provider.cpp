#include "core/client/host_provider.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/base/text.hpp"

namespace covey::client {
namespace {

constexpr Duration kFirstPause = Milliseconds{10};
constexpr unsigned kMostDoublings = 6;

}  // namespace

HostProvider::HostProvider(const Options& options, const Entropy& entropy, Instant now)
    : options_(options),
      entropy_(entropy),
      order_(options.servers.size()),
      last_failures_(options.servers.size()),
      next_dial_(now) {
  std::iota(order_.begin(), order_.end(), 0);
  // std::shuffle differs between standard libraries, and a seed must replay anywhere.
  for (std::size_t left = order_.size(); options.shuffle_servers && left > 1; --left) {
    std::swap(order_[left - 1], order_[entropy() % left]);
  }
}

bool HostProvider::failed(std::string reason, bool declined, Instant now) {
  last_failures_[server()] = std::move(reason);
  dial_status_.clear();
  if (is_in_read_only_round()) {
    read_only_candidates_.pop_back();
    return false;
  }
  if (failures_ == 0) {
    declined_servers_.clear();
  }
  if (declined && std::ranges::count(declined_servers_, server()) == 0) {
    declined_servers_.push_back(server());
  }
  position_ = (position_ + 1) % order_.size();
  next_dial_ = now;
  // The first failure may be the loss of a working connection, and its server gets another try.
  if (++failures_ < order_.size() + (rounds_ == 0 ? 1 : 0)) {
    return false;
  }
  // Half of the pause is random, so that clients that were cut off together do not return together.
  const Duration half = kFirstPause * (1U << std::min(rounds_++, kMostDoublings)) / 2;
  const auto jitter = entropy_() % static_cast<std::uint64_t>(half.count());
  next_dial_ += half + Duration{static_cast<Duration::rep>(jitter)};
  failures_ = 0;
  return true;
}

void HostProvider::select(std::size_t server) {
  read_only_candidates_.clear();
  position_ = static_cast<std::size_t>(std::ranges::find(order_, server) - order_.begin());
}

std::string HostProvider::failures() const {
  std::string list;
  for (std::size_t index = 0; index < last_failures_.size(); ++index) {
    std::string_view failure = last_failures_[index];
    if (failure.empty() && index == server()) {
      failure = dial_status_;
    }
    list += text("{}{}: {}", index == 0 ? "" : "; ", to_string(options_.servers[index]),
                 failure.empty() ? "no answer yet" : failure);
  }
  return list;
}

}  // namespace covey::client
