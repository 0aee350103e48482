#include "tests/fuzz/mutation.hpp"

#include <vector>

#include "core/base/byte_queue.hpp"
#include "core/base/codec.hpp"

namespace covey::fuzz {
namespace {

// Finds whatever looks like a length-prefixed field, anywhere in the bytes.
std::vector<BytesView> likely_fields(BytesView bytes) {
  std::vector<BytesView> fields;
  for (; bytes.size() > kLengthBytes; bytes.remove_prefix(1)) {
    if (const std::size_t size = claimed_length(bytes).value();
        size > 0 && size <= bytes.size() - kLengthBytes) {
      fields.push_back(bytes.substr(kLengthBytes, size));
    }
  }
  return fields;
}

std::vector<BytesView> frames_of(BytesView bytes) {
  std::vector<BytesView> frames;
  while (const auto frame = take_frame(bytes)) {
    frames.push_back(*frame);
  }
  return frames;
}

void mutate_one_of(const std::vector<BytesView>& fields, Bytes& whole, sim::Random& random,
                   const std::function<void(Bytes&)>& edit) {
  if (fields.empty()) {
    edit(whole);
    return;
  }
  const BytesView field = random.pick(fields);
  Bytes content{field};
  Bytes replacement;
  switch (random.below(16)) {
    case 0: break;
    case 1: replacement = encode(random.pick(fields)); break;
    case 2: replacement = encode(random.pick(fields), field); break;
    default:
      mutate_one_of(random.one_in(2) ? likely_fields(content) : std::vector<BytesView>{}, content,
                    random, edit);
      replacement = encode(content);
  }
  whole.replace(field.data() - whole.data() - kLengthBytes, kLengthBytes + field.size(),
                replacement);
}

}  // namespace

void mutate_field(Bytes& input, sim::Random& random, const std::function<void(Bytes&)>& edit) {
  mutate_one_of(frames_of(input), input, random, edit);
}

}  // namespace covey::fuzz
