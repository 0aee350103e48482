#pragma once

// What the four-letter words, the HTTP commands, the metrics and the page all tell, each in its
// own format.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/admin/subject.hpp"

namespace covey::admin {

inline constexpr std::string_view kNotServing =
    "This ZooKeeper instance is not currently serving requests";
inline constexpr std::string_view kOwnPrefix = "covey_";

struct Fact {
  // ZooKeeper's if it means the same there, and otherwise it begins with kOwnPrefix.
  std::string_view name;
  double value;
  std::string_view meaning;
  bool is_counter;
};

template <typename Value>
using Named = std::vector<std::pair<std::string_view, Value>>;

// Together they are the lines of mntr.
Named<std::string_view> text_facts(const server::Report& report);
std::vector<Fact> facts_of(const Subject& subject, const server::Report& report);

Named<std::string> environment_of(const Subject& subject);
Named<std::uint64_t> directory_sizes(const Subject& subject);

std::string_view name_of(server::Mode mode);
bool has_leader(const server::Report& report);  // A standalone server is its own.
std::size_t node_count(const server::Report& report);
std::int64_t whole_ms(Duration duration);
double in_seconds(Duration duration);
double average_ms(const server::Latency& latency);

}  // namespace covey::admin
