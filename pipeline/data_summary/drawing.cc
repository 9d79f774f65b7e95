#include "pipeline/data_summary/drawing.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <string_view>

namespace verbatim {
namespace {

constexpr std::string_view kShades = " .:-=+*#%@";
// A character is about half as wide as it is high.
constexpr int64_t kMaxRows = 38;

}  // namespace

std::vector<std::string> DrawImage(const Array& image) {
  const int64_t height = image.shape[1];
  const int64_t width = image.shape[2];
  const int64_t channels = image.shape[3];
  const int64_t longer = std::max({height, width, kMaxRows});
  const int64_t rows = std::max<int64_t>(1, height * kMaxRows / longer);
  const int64_t columns = std::max<int64_t>(1, 2 * width * kMaxRows / longer);

  std::vector<double> cells;
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t top = row * height / rows;
    const int64_t bottom = (row + 1) * height / rows;
    for (int64_t column = 0; column < columns; ++column) {
      const int64_t left = column * width / columns;
      const int64_t run = std::max<int64_t>(1, ((column + 1) * width / columns) - left) * channels;
      double sum = 0;
      for (int64_t y = top; y < bottom; ++y) {
        const auto values = image.values<float>().subspan(((y * width) + left) * channels, run);
        sum = std::accumulate(values.begin(), values.end(), sum);
      }
      cells.push_back(sum / static_cast<double>(run * (bottom - top)));
    }
  }
  const auto [least, most] = std::ranges::minmax(cells);
  std::vector<std::string> lines(rows);
  for (size_t i = 0; i < cells.size(); ++i) {
    const double shade = most > least ? (cells[i] - least) / (most - least) * kShades.size() : 0;
    lines[i / columns] +=
        kShades[shade < kShades.size() ? static_cast<size_t>(shade) : kShades.size() - 1];
  }
  return lines;
}

}  // namespace verbatim
