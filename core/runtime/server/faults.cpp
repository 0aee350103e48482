#include "core/runtime/server/faults.hpp"

#include <algorithm>

#include "core/base/byte_queue.hpp"
#include "core/base/codec.hpp"

namespace covey::runtime {
namespace {

// In a ConnectRequest, the session follows the length, version, last zxid and timeout.
constexpr std::size_t kSessionOffset = 20;
constexpr std::size_t kSessionEnd = kSessionOffset + sizeof(SessionId);

}  // namespace

bool is_cut(const control::Partition& cut, Party party) {
  return std::ranges::count(cut.peers, party.peer) > 0 ||
         std::ranges::count(cut.sessions, party.session) > 0;
}

SessionId ResumeSpy::observe(BytesView input) {
  if (start_.size() == kSessionEnd) {
    return {};
  }
  start_ += input.substr(0, kSessionEnd - start_.size());
  const BytesView id = BytesView{start_}.substr(std::min(kSessionOffset, start_.size()));
  return decode<SessionId>(id).value_or(SessionId{});
}

std::optional<std::size_t> first_reply_in(BytesView frames) {
  BytesView rest = frames;
  while (const auto frame = take_frame(rest)) {
    if (const auto xid = decode<std::int32_t>(*frame); xid > 0) {
      return frames.size() - rest.size() - frame->size() - kLengthBytes;
    }
  }
  return std::nullopt;
}

}  // namespace covey::runtime
