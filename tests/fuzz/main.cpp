// libFuzzer's entry points. Usage: covey_fuzz --TARGET [libFuzzer's options] [CORPUS | INPUT...]

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "core/base/text.hpp"
#include "tests/fuzz/mutation.hpp"
#include "tests/fuzz/target.hpp"

namespace {

using covey::Bytes;

const covey::fuzz::Target* target = nullptr;

void write_seeds(const std::filesystem::path& corpus) {
  int number = 0;
  for (const Bytes& seed : target->seeds()) {
    std::ofstream(corpus / covey::text("seed-{}", ++number), std::ios::binary) << seed;
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter)
extern "C" {

std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

int LLVMFuzzerInitialize(int* count, char*** words) {
  const std::vector<std::string_view> arguments(*words, *words + *count);
  for (const covey::fuzz::Target* each : covey::fuzz::targets()) {
    if (std::ranges::count(arguments, covey::text("--{}", each->name)) > 0) {
      target = each;
    }
  }
  if (target == nullptr) {
    for (const covey::fuzz::Target* each : covey::fuzz::targets()) {
      std::cout << each->name << '\n';
    }
    std::cout.flush();
    std::_Exit(0);
  }
  if (std::filesystem::is_directory(arguments.back())) {
    write_seeds(arguments.back());
  }
  return 0;
}

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  (*target)({reinterpret_cast<const char*>(data), size});
  return 0;
}

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room,
                                    unsigned seed) {
  covey::sim::Random random(seed);
  if (random.one_in(8)) {
    return LLVMFuzzerMutate(data, size, room);
  }
  Bytes input(data, data + size);
  covey::fuzz::mutate_field(input, random, [](Bytes& field) {
    const std::size_t used = field.size();
    field.resize(2 * used + 16);
    field.resize(
        LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(field.data()), used, field.size()));
  });
  return input.copy(reinterpret_cast<char*>(data), room);
}
}
// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
