// SHA-256. A digest is passed around as its 64 lower-case hexadecimal digits.
#ifndef VERBATIM_BASE_SHA256_H_
#define VERBATIM_BASE_SHA256_H_

#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace verbatim {

class Sha256Hasher {
 public:
  Sha256Hasher();
  void Update(std::string_view bytes);
  // The digest of all the bytes given. Call it once.
  std::string Finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

std::string Sha256(std::string_view bytes);

// Whether `text` is exactly 64 lower-case hexadecimal digits.
bool IsSha256(std::string_view text);

}  // namespace verbatim

#endif  // VERBATIM_BASE_SHA256_H_
