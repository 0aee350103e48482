#include "core/net/x509_subject.hpp"

#include <openssl/x509.h>

#include <algorithm>
#include <array>
#include <utility>

#include "core/base/crypto.hpp"
#include "core/base/text.hpp"

namespace covey::net {
namespace {

using Keyword = std::pair<int, std::string_view>;

constexpr auto kKeywords = std::to_array<Keyword>({
    {NID_commonName, "CN"},
    {NID_countryName, "C"},
    {NID_localityName, "L"},
    {NID_stateOrProvinceName, "ST"},
    {NID_organizationName, "O"},
    {NID_organizationalUnitName, "OU"},
    {NID_streetAddress, "STREET"},
    {NID_domainComponent, "DC"},
    {NID_userId, "UID"},
});

// A negative size means that OpenSSL failed.
Bytes copy_and_free(unsigned char* bytes, int size) {
  Bytes copy(bytes, bytes + std::max(size, 0));
  OPENSSL_free(bytes);
  return copy;
}

std::string escaped(std::string_view value) {
  constexpr std::string_view kSpecial = ",=+<>#;\"\\";
  const std::size_t first = value.find_first_not_of(" \r");
  const std::size_t last = value.find_last_not_of(" \r");
  std::string result;
  for (std::size_t i = 0; i < value.size(); ++i) {
    if (i < first || i > last || kSpecial.find(value[i]) != std::string_view::npos) {
      result += '\\';
    }
    result += value[i] == '\0' ? "\\00" : value.substr(i, 1);
  }
  return result;
}

std::string attribute_of(const X509_NAME_ENTRY* entry) {
  const ASN1_OBJECT* const type = X509_NAME_ENTRY_get_object(entry);
  const ASN1_STRING* const value = X509_NAME_ENTRY_get_data(entry);
  unsigned char* bytes = nullptr;
  const auto* const keyword = std::ranges::find(kKeywords, OBJ_obj2nid(type), &Keyword::first);
  if (keyword != kKeywords.end()) {
    const int size = ASN1_STRING_to_UTF8(&bytes, value);
    return text("{}={}", keyword->second, escaped(copy_and_free(bytes, size)));
  }
  std::array<char, 256> number{};
  OBJ_obj2txt(number.data(), number.size(), type, /*no_name=*/1);
  const int size = i2d_ASN1_PRINTABLE(value, &bytes);
  return text("{}=#{}", number.data(), hex(copy_and_free(bytes, size)));
}

}  // namespace

std::string subject_of(const X509& certificate) {
  const X509_NAME* const name = X509_get_subject_name(&certificate);
  std::string subject;
  std::size_t end_of_group = 0;
  int previous_group = -1;
  // The groups are written in reverse order, but the attributes of each group in order.
  for (int index = 0; index < X509_NAME_entry_count(name); ++index) {
    const X509_NAME_ENTRY* const entry = X509_NAME_get_entry(name, index);
    const int group = X509_NAME_ENTRY_set(entry);
    const std::string attribute = attribute_of(entry);
    if (std::exchange(previous_group, group) == group) {
      subject.insert(end_of_group, '+' + attribute);
      end_of_group += 1 + attribute.size();
    } else {
      subject.insert(0, index == 0 ? attribute : attribute + ',');
      end_of_group = attribute.size();
    }
  }
  return subject;
}

}  // namespace covey::net
