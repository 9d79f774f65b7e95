#include "analysis/page/axis.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"

namespace verbatim::page {
namespace {

constexpr int kMostIntervals = 7;

std::string Scientific(double value) {
  return absl::StrReplaceAll(absl::StrFormat("%.10e", value),
                             {{"e+0", "e"}, {"e+", "e"}, {"e-0", "e-"}});
}

// `step` is the distance to the next tick.
std::string Label(double value, double step) {
  std::string text;
  if (value == 0) {
    text = "0";
  } else if (std::abs(value) >= 1e7 || (step < 1e-3 && std::abs(value) < 1e-3)) {
    text = Scientific(value);
    const size_t exponent = text.find('e');
    const size_t last = text.find_last_not_of('0', exponent - 1);
    text = text.substr(0, text[last] == '.' ? last : last + 1) + text.substr(exponent);
  } else if (step >= 1e4) {
    text = absl::StrCat(std::llround(value / 1e3), "k");
  } else {
    text = absl::StrFormat(
        "%.*f", std::max(0, static_cast<int>(std::ceil(-std::log10(step) - 1e-9))), value);
  }
  return absl::StrReplaceAll(text, {{"-", "\u2212"}});
}

}  // namespace

bool Fits(double value, Scale scale) {
  return std::abs(value) < 1e100 && (scale != Scale::kLogarithmic || value > 1e-100);
}

Axis::Axis(double least, double most, Scale scale)
    : scale_(scale),
      start_(scale == Scale::kLogarithmic ? std::log10(least) : least),
      end_(scale == Scale::kLogarithmic ? std::log10(most) : most) {
  double margin = scale == Scale::kWholeNumbers ? 0 : 0.04 * (end_ - start_);
  if (end_ - start_ <= std::max(1e-7 * std::abs(end_), 1e-100)) {
    margin = std::max(0.05 * std::abs(end_), scale == Scale::kLinear ? 0.05 : 1);
  }
  start_ -= margin;
  end_ += margin;
  if (scale != Scale::kLogarithmic) {
    AddEvenTicks(start_, end_);
  } else if (end_ - start_ < 1) {
    AddEvenTicks(std::pow(10, start_), std::pow(10, end_));
  } else {
    AddDecadeTicks();
  }
}

double Axis::Place(double value) const {
  if (scale_ == Scale::kLogarithmic) value = value > 0 ? std::log10(value) : start_;
  return value > start_ ? std::min((value - start_) / (end_ - start_), 1.0) : 0;
}

void Axis::AddEvenTicks(double least, double most) {
  const double finest = (most - least) / kMostIntervals;
  double step = std::pow(10, std::floor(std::log10(finest)));
  step *= finest <= step ? 1 : finest <= 2 * step ? 2 : finest <= 5 * step ? 5 : 10;
  if (scale_ == Scale::kWholeNumbers && most - least >= 2) step = std::max(step, 1.0);
  const auto last = static_cast<int64_t>(std::floor((most / step) + 1e-9));
  for (auto i = static_cast<int64_t>(std::ceil((least / step) - 1e-9)); i <= last; ++i) {
    const double value = static_cast<double>(i) * step;
    ticks_.push_back({value, Label(value, step)});
  }
}

void Axis::AddDecadeTicks() {
  const int stride = static_cast<int>((end_ - start_) / kMostIntervals) + 1;
  for (int power = static_cast<int>(std::floor(start_)); power <= end_; power += stride) {
    for (const int digit : {1, 2, 5}) {
      const double place = power + std::log10(digit);
      if (place < start_ || place > end_ || (digit > 1 && end_ - start_ > 3)) continue;
      ticks_.push_back(
          {digit * std::pow(10, power), Label(digit * std::pow(10, power), std::pow(10, power))});
    }
  }
}

}  // namespace verbatim::page
