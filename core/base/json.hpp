#pragma once

// JSON output. Build a value with Boost.JSON's types, and write it with json_text():
//
//   json_text(JsonObject{{"path", path}, {"children", json_array(names)}})

#include <boost/json/value.hpp>
#include <functional>
#include <optional>
#include <string>

#include "core/base/bytes.hpp"
#include "core/base/ids.hpp"
#include "core/base/text.hpp"

namespace covey {

using Json = boost::json::value;
using JsonArray = boost::json::array;
using JsonObject = boost::json::object;

// Returns one line that is valid JSON and safe on a terminal, whatever the strings hold. A byte
// that is not UTF-8 becomes U+FFFD.
std::string json_text(const Json& value);

// Returns an array that holds `convert(item)` for each item.
template <typename Range, typename Convert = std::identity>
JsonArray json_array(Range&& items, Convert convert = {}) {
  JsonArray array;
  for (const auto& item : items) {
    array.emplace_back(std::invoke(convert, item));
  }
  return array;
}

// Returns `convert(*value)`, or null if there is no value.
template <typename Value, typename Convert = std::identity>
Json json_or_null(const std::optional<Value>& value, Convert convert = {}) {
  return value ? Json(std::invoke(convert, *value)) : Json();
}

// Returns a zxid or a session id as "0x1f". Ids are strings in JSON, because jq and JavaScript
// round numbers that have over 53 bits.
template <typename Id>
std::string hex_of(Id id) {
  return text("{:#x}", raw(id));
}

// Adds a znode's data without loss: as "data" if it is null or UTF-8, and else as "data_base64".
void add_data(JsonObject& object, DataView data);

}  // namespace covey
