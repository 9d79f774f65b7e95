#include "base/io/url.h"

#include <string>

#include "gtest/gtest.h"

namespace verbatim {
namespace {

TEST(UrlTest, LosesEverySecretAndSaysSo) {
  for (const char* url : {"https://ada:pw@host/a", "https://token@host/a", "https://host/a?t=1",
                          "https://host/a#key", "https://ada@lab:p@w@host/a?t=a@b",
                          "https://ada:p/w@host/a", "https://ada:p?w#@host/a?t=1"}) {
    const std::string clean = PublicUrl(url);
    EXPECT_EQ(clean, "https://host/a#secrets-removed") << url;
    EXPECT_EQ(PublicUrl(clean), clean);
    EXPECT_TRUE(IsPrivateUrl(url) && IsPrivateUrl(clean)) << url;
  }
  EXPECT_EQ(PublicUrl("ada:pw@host/a?next=http://b"), "host/a#secrets-removed");
}

TEST(UrlTest, LeavesAPlainOneAlone) {
  for (const char* url : {"https://host:8080/pkg@1.0/a.csv", "http://[::1]:80/a@b", "host/a", ""}) {
    EXPECT_EQ(PublicUrl(url), url);
    EXPECT_FALSE(IsPrivateUrl(url)) << url;
  }
}

TEST(UrlTest, IsFoundInAText) {
  const std::string clean =
      WithPublicUrls(R"(url=["http://a:b'c@h/1",'http://h/2?t'] or url=a:b@h/3 failed; why?)");
  EXPECT_EQ(clean, R"(url=["http://h/1#secrets-removed",'http://h/2#secrets-removed'] or )"
                   "url=h/3#secrets-removed failed; why?");
  for (const char* text : {"start with http:// or https://", "http://h/1#secrets-removed: 404"}) {
    EXPECT_EQ(WithPublicUrls(text), text);
  }
}

}  // namespace
}  // namespace verbatim
