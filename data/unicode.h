// Text as code points.
#ifndef VERBATIM_DATA_UNICODE_H_
#define VERBATIM_DATA_UNICODE_H_

#include <string>
#include <string_view>

namespace verbatim {

// Steps through the characters of a text.
class Characters {
 public:
  static constexpr int kMalformed = -1;

  // UTF-8, unless the file starts with the byte order mark of UTF-16. A mark is no character.
  static Characters OfFile(std::string_view bytes);
  explicit Characters(std::string_view utf8) : rest_(utf8) {}

  bool done() const { return rest_.empty(); }
  int Next() { return utf16_ ? NextUtf16() : NextUtf8(); }

 private:
  int TakeByte();
  int TakeUnit();
  int NextUtf16();
  int NextUtf8();

  std::string_view rest_;
  bool utf16_ = false;
  bool big_endian_ = false;
};

void AppendUtf8(char32_t character, std::string& text);

}  // namespace verbatim

#endif  // VERBATIM_DATA_UNICODE_H_
