#include "data/ratings/ratings.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "base/status.h"
#include "numerics/random.h"

namespace verbatim {
namespace {

constexpr int64_t kGenresUsed = 12;
constexpr int64_t kNumbers = 4 + kGenresUsed;

struct Rating {
  int64_t user;
  int64_t film;
  int64_t stars;
};

struct User {
  double age = 0;  // As a z-score.
  float male = 0;
  int64_t occupation = 0;
  int64_t ratings = 0;  // In the training split, as are the stars.
  int64_t stars = 0;
};

std::vector<User> ReadUsers(std::span<const uint16_t> table) {
  std::vector<User> users;
  double sum = 0;
  for (size_t i = 0; i < table.size(); i += 3) {
    users.push_back(
        {static_cast<double>(table[i]), static_cast<float>(table[i + 1]), table[i + 2]});
    sum += table[i];
  }
  const auto count = static_cast<double>(users.size());
  double squares = 0;
  for (User& user : users) {
    user.age -= sum / count;
    squares += user.age * user.age;
  }
  for (User& user : users) user.age /= std::sqrt(squares / count) + 1e-8;
  return users;
}

class Ratings final : public Dataset {
 public:
  // `ratings` holds the splits one after the other.
  Ratings(std::vector<Rating> ratings, const SplitSizes& sizes, std::vector<User> users,
          Array genres)
      : ratings_(std::move(ratings)),
        sizes_(sizes),
        users_(std::move(users)),
        genres_(std::move(genres)) {
    for (const Rating& rating : std::span(ratings_).first(sizes.train)) {
      users_[rating.user].stars += rating.stars;
      most_ratings_ = std::max(most_ratings_, ++users_[rating.user].ratings);
    }
  }

  DataShape shape() const override {
    const int64_t occupations = 1 + std::ranges::max(users_, {}, &User::occupation).occupation;
    return {.numbers = kNumbers,
            .categories = {std::ssize(users_), genres_.shape[0], occupations},
            .classes = 2};
  }

  int64_t size(Split split) const override { return sizes_.of(split); }

  Arrays Batch(Split split, std::span<const int64_t> examples) const override {
    std::vector<float> numbers;
    std::vector<int64_t> categories;
    std::vector<int64_t> labels;
    numbers.reserve(examples.size() * kNumbers);
    categories.reserve(examples.size() * 3);
    labels.reserve(examples.size());
    // In a loop of their own, the reads from all over memory wait side by side.
    std::vector<Rating> chosen(examples.size());
    for (size_t i = 0; i < chosen.size(); ++i)
      chosen[i] = ratings_[sizes_.start(split) + examples[i]];
    const int64_t own = split == Split::kTrain ? 1 : 0;
    for (const Rating& rating : chosen) {
      const User& user = users_[rating.user];
      const auto others = static_cast<float>(user.ratings - own);
      const float mean =
          others > 0 ? static_cast<float>(user.stars - (own * rating.stars)) / others : 3;
      numbers.insert(numbers.end(),
                     {static_cast<float>(user.age), user.male, (mean - 3) / 2,
                      static_cast<float>(user.ratings) / static_cast<float>(most_ratings_)});
      const auto genres =
          genres_.values<uint16_t>().subspan(rating.film * RatingTables::kGenres, kGenresUsed);
      numbers.insert(numbers.end(), genres.begin(), genres.end());
      categories.insert(categories.end(), {rating.user, rating.film, user.occupation});
      labels.push_back(rating.stars >= 4 ? 1 : 0);
    }
    const int64_t count = std::ssize(examples);
    return {{"numbers", Array::Of(std::move(numbers), {count, kNumbers})},
            {"categories", Array::Of(std::move(categories), {count, 3})},
            {"labels", Array::Of(std::move(labels), {count})}};
  }

 private:
  std::vector<Rating> ratings_;
  SplitSizes sizes_;
  std::vector<User> users_;
  Array genres_;
  int64_t most_ratings_ = 0;
};

Array Table(std::vector<uint16_t> values, int64_t columns) {
  const int64_t rows = std::ssize(values) / columns;
  return Array::Of(std::move(values), {rows, columns});
}

const Array* FindTable(const Arrays& records, const char* name, int64_t columns) {
  const Array* table = FindArray(records, name, DType::kUint16, 2);
  return table != nullptr && table->shape[1] == columns ? table : nullptr;
}

}  // namespace

Arrays RatingTables::ToRecords() && {
  return {{"ratings", Table(std::move(ratings), 3)},
          {"users", Table(std::move(users), 3)},
          {"genres", Table(std::move(genres), kGenres)}};
}

absl::StatusOr<std::unique_ptr<Dataset>> OpenRatings(const Arrays& records,
                                                     const SplitFractions& fractions,
                                                     uint64_t split_seed) {
  const Array* table = FindTable(records, "ratings", 3);
  const Array* users = FindTable(records, "users", 3);
  const Array* genres = FindTable(records, "genres", RatingTables::kGenres);
  if (table == nullptr || users == nullptr || genres == nullptr) {
    return BadInput("the records hold no ratings");
  }
  const int64_t count = table->shape[0];
  VERBATIM_ASSIGN_OR_RETURN(const SplitSizes sizes, CutSplits(count, fractions, "ratings"));
  const numerics::Permutation order(count,
                                    {.seed = split_seed, .purpose = numerics::Purpose::kSplit});
  std::vector<Rating> ratings;
  for (int64_t i = 0; i < count; ++i) {
    const auto row = table->values<uint16_t>().subspan(3 * order[i], 3);
    if (row[0] >= users->shape[0] || row[1] >= genres->shape[0]) {
      return BadInput("the records rate a film, or name a user, that they lack");
    }
    ratings.push_back({row[0], row[1], row[2]});
  }
  return std::make_unique<Ratings>(std::move(ratings), sizes, ReadUsers(users->values<uint16_t>()),
                                   *genres);
}

}  // namespace verbatim
