#include "core/cli/support/json.hpp"

#include <boost/json/serialize.hpp>

#include "core/base/characters.hpp"
#include "core/base/crypto.hpp"

namespace covey::cli {

std::string Json::quoted(std::string_view string) {
  // Boost.JSON passes stray bytes through, and the controls from DEL upwards.
  std::string json;
  for_each_character(boost::json::serialize(boost::json::string_view(string)),
                     [&json](char32_t code, BytesView bytes) {
                       if (code == kNotUtf8) {
                         json += "\\ufffd";
                       } else if (is_control(code)) {
                         json += text("\\u{:04x}", std::uint32_t{code});
                       } else {
                         json += bytes;
                       }
                     });
  return json;
}

Json Json::written(std::string_view json) {
  Json value;
  value.text_ = json;
  return value;
}

Json Json::object(std::initializer_list<Field> fields) {
  Json all = written("{}");
  for (const auto& [key, value] : fields) {
    all.add(key, value);
  }
  return all;
}

Json& Json::append(std::string_view member) {
  if (text_.size() > 2) {
    text_.insert(text_.size() - 1, 1, ',');
  }
  text_.insert(text_.size() - 1, member);
  return *this;
}

Json& Json::push(const Json& item) {
  return append(item.text_);
}

Json& Json::add(std::string_view key, const Json& value) {
  return append(quoted(key) + ':' + value.text_);
}

Json& Json::add_data(DataView data) {
  bool is_text = true;
  for_each_character(data.value_or(""),
                     [&is_text](char32_t code, BytesView) { is_text &= code != kNotUtf8; });
  return is_text ? add("data", data) : add("data_base64", base64(*data));
}

}  // namespace covey::cli
