// The fuzz targets without libFuzzer: their seeds, and a few seeded mutations of each.

#include <gtest/gtest.h>

#include "core/base/crypto.hpp"
#include "tests/fuzz/mutation.hpp"
#include "tests/fuzz/target.hpp"

namespace covey::fuzz {
namespace {

constexpr std::uint64_t kMutations = 500;

void edit(Bytes& field, sim::Random& random) {
  const std::size_t position = random.below(field.size() + 1);
  const auto byte = static_cast<char>(random.pick<std::uint64_t>({0, 1, '/', 0xFF, random.next()}));
  field.replace(position, random.pick({0U, 1U, 1U, 1U, 8U}), random.pick({0U, 1U, 1U, 1U}), byte);
}

class Fuzz : public testing::TestWithParam<const Target*> {
 public:
  const Target& target = *GetParam();
  const std::vector<Bytes> seeds = target.seeds();
};

TEST_P(Fuzz, SeedsAreTakenAsValid) {
  for (std::size_t index = 0; index < seeds.size(); ++index) {
    EXPECT_TRUE(target(seeds[index])) << "seed " << index;
  }
}

TEST_P(Fuzz, MutationsDoNoHarmAndAreNoticed) {
  std::uint64_t refused = 0;
  for (std::uint64_t seed = 0; seed < kMutations; ++seed) {
    sim::Random random(seed);
    Bytes input = random.pick(seeds);
    for (auto count = random.between(1, 3); count > 0; --count) {
      mutate_field(input, random, [&random](Bytes& field) { edit(field, random); });
    }
    ASSERT_NO_THROW(refused += target(input) ? 0 : 1) << "mutation " << seed << ": " << hex(input);
  }
  EXPECT_GT(refused, 0);
  EXPECT_LT(refused, kMutations);
}

INSTANTIATE_TEST_SUITE_P(, Fuzz, testing::ValuesIn(targets().begin(), targets().end()),
                         [](const auto& each) { return std::string(each.param->name); });

}  // namespace
}  // namespace covey::fuzz
