// What every Cache must do. A test instantiates CacheConformance with a function that makes one.
#ifndef VERBATIM_PIPELINE_STORE_CACHE_CONFORMANCE_H_
#define VERBATIM_PIPELINE_STORE_CACHE_CONFORMANCE_H_

#include <functional>
#include <memory>
#include <string>

#include "gtest/gtest.h"
#include "pipeline/store/cache.h"

namespace verbatim {

// An empty cache, and a way behind its back.
struct CacheUnderTest {
  std::unique_ptr<Cache> cache;
  // Applies an edit to the stored bytes of every record, or of every blob.
  std::function<void(bool records, const std::function<void(std::string&)>& edit)> tamper;
};

class CacheConformance : public testing::TestWithParam<CacheUnderTest (*)()> {
 protected:
  CacheUnderTest subject_ = GetParam()();
  Cache& cache_ = *subject_.cache;
};

// A `tamper` for a cache whose files lie in these directories.
decltype(CacheUnderTest::tamper) TamperWithFiles(std::string records, std::string blobs);

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_STORE_CACHE_CONFORMANCE_H_
