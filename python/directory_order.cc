#include "python/directory_order.h"

#include <dirent.h>

#include <cerrno>
#include <cstddef>
#include <cstring>
#include <map>
#include <mutex>
#include <vector>

#include "python/redirect.h"

namespace verbatim::python {
namespace {

struct Listing {
  std::vector<dirent64> entries;
  size_t unread = 0;
};

std::mutex listings_mutex;

std::map<DIR*, Listing>& Listings() {
  static auto* const listings = new std::map<DIR*, Listing>;
  return *listings;
}

dirent64* ReadBackwards(DIR* directory) {
  const std::scoped_lock lock(listings_mutex);
  const auto [found, is_new] = Listings().try_emplace(directory);
  Listing& listing = found->second;
  if (is_new) {
    errno = 0;
    while (const dirent64* entry = readdir64(directory)) {
      std::memcpy(&listing.entries.emplace_back(), entry,
                  offsetof(dirent64, d_name) + std::strlen(entry->d_name) + 1);
    }
    listing.unread = listing.entries.size();
  }
  return listing.unread == 0 ? nullptr : &listing.entries[--listing.unread];
}

int Close(DIR* directory) {
  const std::scoped_lock lock(listings_mutex);
  Listings().erase(directory);
  return closedir(directory);
}

}  // namespace

void ReverseDirectories() {
  RedirectInterpreterCalls({{"readdir64", Address(ReadBackwards)}, {"closedir", Address(Close)}});
}

}  // namespace verbatim::python
