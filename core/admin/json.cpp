#include "core/admin/json.hpp"

#include <boost/json/serialize.hpp>
#include <boost/locale/utf.hpp>

#include "core/base/text.hpp"

namespace covey::admin {
namespace {

std::string as_utf8(std::string_view bytes) {
  namespace utf = boost::locale::utf;
  std::string valid;
  for (const auto* next = bytes.begin(); next != bytes.end();) {
    const auto* const start = next;
    if (utf::is_valid_codepoint(utf::utf_traits<char>::decode(next, bytes.end()))) {
      valid.append(start, next);
    } else {
      valid += "\uFFFD";
      next = start + 1;
    }
  }
  return valid;
}

}  // namespace

Json::Json(std::string_view string)
    : text_(boost::json::serialize(boost::json::string_view(as_utf8(string)))) {}

Json::Json(double number) : text_(text("{}", number)) {}

Json Json::object(std::initializer_list<std::pair<std::string_view, Json>> members) {
  Json object;
  object.text_ = "{}";
  for (const auto& [key, value] : members) {
    object.add(key, value);
  }
  return object;
}

Json Json::array(std::initializer_list<Json> items) {
  Json array;
  array.text_ = "[]";
  for (const Json& item : items) {
    array.push(item);
  }
  return array;
}

Json& Json::add(std::string_view key, const Json& value) {
  return append(Json(key).text_ + ':' + value.text_);
}

Json& Json::push(const Json& item) {
  return append(item.text_);
}

Json& Json::append(std::string_view entry) {
  const char closer = text_.back();
  text_.pop_back();
  if (text_.size() > 1) {
    text_ += ',';
  }
  text_ += entry;
  text_ += closer;
  return *this;
}

}  // namespace covey::admin
