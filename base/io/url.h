// Keeps the secrets of URLs out of what is printed and stored. Nothing tells a token from a
// harmless parameter, so the user, the password, the query and the fragment all count as secret.
#ifndef VERBATIM_BASE_IO_URL_H_
#define VERBATIM_BASE_IO_URL_H_

#include <string>
#include <string_view>

namespace verbatim {

// "https://ada:pw@host/a.csv?token=t" becomes "https://host/a.csv#secrets-removed". The mark tells
// a reader why the URL may not work, and no client sends it. A URL without secrets stays as it is.
std::string PublicUrl(std::string_view url);

// Whether PublicUrl would change the URL, or has done so.
bool IsPrivateUrl(std::string_view url);

// The same for each URL in a message or a flag's value.
std::string WithPublicUrls(std::string_view text);

}  // namespace verbatim

#endif  // VERBATIM_BASE_IO_URL_H_
