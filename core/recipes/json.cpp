#include "core/recipes/json.hpp"

#include <algorithm>
#include <boost/json/parser.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "core/base/text.hpp"

namespace covey::recipes {
namespace {

namespace json = boost::json;
using client::Outcome;
using client::Status;

constexpr std::size_t kMaxDepth = 128;

Outcome invalid(std::string_view why) {
  return {Status::invalid_json, text("{}: {}", meaning_of(Status::invalid_json), why)};
}

Outcome parse(BytesView input, json::value& value) {
  if (input.empty()) {
    return invalid("it is empty");
  }
  if (input.starts_with("\xEF\xBB\xBF")) {
    return invalid("it starts with a byte order mark; save it as plain UTF-8");
  }
  json::parse_options options;
  options.max_depth = kMaxDepth;
  json::parser parser({}, options);
  boost::system::error_code error;
  const BytesView read = input.substr(0, parser.write(input.data(), input.size(), error));
  if (error == json::error::too_deep) {
    return invalid(text("it is nested more than {} deep", kMaxDepth));
  }
  if (error) {
    return invalid(text("{} at line {}, column {}", error.message(),
                        std::ranges::count(read, '\n') + 1, read.size() - read.rfind('\n')));
  }
  value = parser.release();
  return {};
}

const json::value& field(const json::object& record, std::string_view key) {
  static const json::value missing;
  const json::value* found = record.if_contains(key);
  return found != nullptr ? *found : missing;
}

std::string text_of(const json::value& value) {
  return value.is_string() ? std::string(value.get_string()) : json::serialize(value);
}

}  // namespace

Outcome validate_json(BytesView json) {
  json::value value;
  return parse(json, value);
}

Bytes write_instance(const Instance& instance) {
  json::object meta;
  for (const auto& [key, value] : instance.meta) {
    meta[key] = value;
  }
  json::object record;
  record["name"] = instance.name;
  record["id"] = instance.id;
  record["address"] = instance.address;
  record["port"] = instance.port;
  record["sslPort"] = nullptr;
  record["payload"] = nullptr;
  record["registrationTimeUTC"] = raw(instance.registered);
  record["serviceType"] = "DYNAMIC";
  record["uriSpec"] = nullptr;
  record["meta"] = std::move(meta);
  return json::serialize(record);
}

InstanceRecord read_instance(BytesView json) {
  json::value value;
  InstanceRecord result{parse(json, value)};
  if (!result.outcome.ok()) {
    return result;
  }
  const json::object* record = value.if_object();
  if (record == nullptr || !field(*record, "name").is_string() ||
      !field(*record, "id").is_string()) {
    return {{Status::invalid_json, "it is not an instance's record, with a name and an id"}};
  }

  Instance& instance = result.instance;
  instance.name = text_of(field(*record, "name"));
  instance.id = text_of(field(*record, "id"));
  if (const json::value& address = field(*record, "address"); address.is_string()) {
    instance.address = text_of(address);
  }
  // Curator lets an instance have only a TLS port, or none.
  const json::value& port = field(*record, field(*record, "port").is_null() ? "sslPort" : "port");
  if (!port.is_null()) {
    boost::system::error_code error;
    instance.port = port.to_number<std::uint16_t>(error);
    if (error) {
      return {{Status::invalid_json, "its port is not a number from 0 to 65535"}};
    }
  }
  if (const std::int64_t* time = field(*record, "registrationTimeUTC").if_int64()) {
    instance.registered = WallTime{*time};
  }
  if (const json::object* meta = field(*record, "meta").if_object()) {
    for (const auto& item : *meta) {
      instance.meta.emplace(item.key(), text_of(item.value()));
    }
  }
  result.enabled = field(*record, "enabled") != json::value(false);
  return result;
}

}  // namespace covey::recipes
