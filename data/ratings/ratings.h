// Users' ratings of films as a table. The label is whether the rating is 4 or 5.
//
// The categories are user, film and occupation. The numbers are the user's age as a z-score,
// whether the user is male, (the user's mean rating - 3) / 2, the user's number of ratings over the
// largest such number, and the film's first 12 genres. Means and counts come from training rows
// alone, and a training row is left out of its own mean: either would otherwise give the label
// away.
#ifndef VERBATIM_DATA_RATINGS_RATINGS_H_
#define VERBATIM_DATA_RATINGS_RATINGS_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "base/array.h"
#include "data/dataset.h"
#include "data/splits.h"

namespace verbatim {

// Row-major tables. Users, films and occupations count from 0.
struct RatingTables {
  static constexpr int64_t kGenres = 19;

  Arrays ToRecords() &&;

  std::vector<uint16_t> ratings;  // User, film, stars from 1 to 5.
  std::vector<uint16_t> users;    // Age, 1 if male, occupation.
  std::vector<uint16_t> genres;   // kGenres flags for each film.
};

absl::StatusOr<std::unique_ptr<Dataset>> OpenRatings(const Arrays& records,
                                                     const SplitFractions& fractions,
                                                     uint64_t split_seed);

}  // namespace verbatim

#endif  // VERBATIM_DATA_RATINGS_RATINGS_H_
