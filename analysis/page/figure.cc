#include "analysis/page/figure.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "analysis/page/axis.h"
#include "analysis/page/markup.h"

namespace verbatim::page {
namespace {

// Small enough that the text can be read in a column of a paper, and on a phone.
constexpr double kWidth = 500;
constexpr double kPlotHeight = 250;
constexpr double kMargin = 14;
constexpr double kRowHeight = 19;
constexpr double kCharacterWidth = 7.2;  // A generous mean at the size of the labels.
constexpr size_t kLabelLength = 58;
// As many as fit between the margins, in the note's font of 11.5 for the labels' 13.
constexpr auto kNoteLength =
    static_cast<size_t>((kWidth - (2 * kMargin)) / (kCharacterWidth * 11.5 / 13));
constexpr size_t kMostMarkers = 25;

// Okabe and Ito's colours, which the colour-blind can tell apart. Further lines are dashed.
constexpr std::array<std::string_view, 7> kColours = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                                      "#e69f00", "#56b4e9", "#222222"};
constexpr std::array<std::string_view, 4> kDashes = {"none", "6 3", "2 3", "9 3 2 3"};

std::string_view Colour(const Line& line) {
  return line.colour == kGrey ? "#a3abb5" : kColours[line.colour % kColours.size()];
}

std::string Stroke(const Line& line) {
  const size_t dashes = line.colour == kGrey ? 0 : line.colour / kColours.size() % kDashes.size();
  return absl::StrCat(R"(fill="none" stroke=")", Colour(line),
                      R"(" stroke-width="1.7" stroke-linejoin="round" stroke-dasharray=")",
                      kDashes[dashes], "\"");
}

bool StartsCharacter(char byte) { return (byte & 0xc0) != 0x80; }

// In characters of the Latin script; most of those with three bytes or more are twice as wide.
size_t Length(std::string_view text) {
  return std::ranges::count_if(text, StartsCharacter) +
         std::ranges::count_if(text, [](unsigned char byte) { return byte > 0xe2; });
}

// The middle goes, since the names of a grid's settings differ at their ends.
std::string Shortened(std::string_view text, size_t length) {
  std::string whole = Printable(text);
  if (Length(whole) <= length) return whole;
  std::string_view head = std::string_view(whole).substr(0, 2 * length);
  while (Length(head) >= length / 2 || !StartsCharacter(whole[head.size()])) head.remove_suffix(1);
  std::string_view tail =
      std::string_view(whole).substr(whole.size() - std::min(whole.size(), 2 * length));
  while (Length(tail) > length / 2 || !StartsCharacter(tail.front())) tail.remove_prefix(1);
  return absl::StrCat(head, "\u2026", tail);
}

std::string Text(double x, double y, std::string_view attributes, std::string_view text) {
  return absl::StrFormat("<text x=\"%.1f\" y=\"%.1f\"%s>%s</text>\n", x, y, attributes,
                         Escaped(text));
}

class Drawing {
 public:
  explicit Drawing(const Figure& figure)
      : figure_(figure),
        y_scale_(figure.logarithmic ? Scale::kLogarithmic : Scale::kLinear),
        x_(FitAxis({&Vertex::x}, Scale::kWholeNumbers)),
        y_(FitAxis({&Vertex::y, &Vertex::low, &Vertex::high}, y_scale_)) {
    size_t longest = 0;
    for (const Axis::Tick& tick : y_.ticks()) longest = std::max(longest, Length(tick.label));
    left_ = 36 + (kCharacterWidth * static_cast<double>(longest));
  }

  std::string Draw() {
    DrawLegend();
    DrawAxes();
    for (const Line& line : figure_.lines) ForEachStretch(line, &Drawing::DrawBand);
    for (const Line& line : figure_.lines) ForEachStretch(line, &Drawing::DrawStretch);
    const double height = DrawNote(top_ + kPlotHeight + 58);
    return absl::StrFormat(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%1$.0f\" height=\"%2$.0f\" "
        "viewBox=\"0 0 %1$.0f %2$.0f\" role=\"img\" font-family=\"Helvetica, Arial, sans-serif\" "
        "font-size=\"13\" fill=\"#1f2933\">\n<title>%3$s by %4$s</title>\n"
        "<rect width=\"%1$.0f\" height=\"%2$.0f\" fill=\"#fff\"/>\n%5$s</svg>\n",
        kWidth, height, Escaped(figure_.y_label), Escaped(figure_.x_label), body_);
  }

 private:
  using Stretch = std::span<const Vertex>;

  Axis FitAxis(std::initializer_list<double Vertex::*> members, Scale scale) const {
    std::vector<double> values;
    for (const Line& line : figure_.lines) {
      for (const Vertex& vertex : line.vertices) {
        for (const auto member : members) {
          if (Fits(vertex.*member, scale)) values.push_back(vertex.*member);
        }
      }
    }
    if (values.empty()) values = {1};
    const auto [least, most] = std::ranges::minmax(values);
    const bool from_zero = scale == Scale::kWholeNumbers && least > 0 && least < most / 10;
    return {from_zero ? 0 : least, most, scale};
  }

  double X(double value) const { return left_ + (x_.Place(value) * (Right() - left_)); }
  double Y(double value) const { return top_ + ((1 - y_.Place(value)) * kPlotHeight); }
  static double Right() { return kWidth - kMargin - 6; }

  void DrawLegend() {
    double x = kWidth;
    for (const Line& line : figure_.lines) {
      if (line.label.empty()) continue;
      const std::string label = Shortened(line.label, kLabelLength);
      const double width = 26 + (kCharacterWidth * static_cast<double>(Length(label)));
      if (x + width > kWidth) {
        x = kMargin;
        top_ += kRowHeight;
      }
      absl::StrAppendFormat(&body_, "<path d=\"M%.1f %.1fh20\" %s/>\n", x, top_ - 15, Stroke(line));
      body_ += Text(x + 26, top_ - 10.5, "", label);
      x += width + 10;
    }
  }

  void DrawAxes() {
    const double bottom = top_ + kPlotHeight;
    std::string grid;
    std::string frame = absl::StrFormat("M%.1f %.1fV%.1fH%.1f", left_, top_, bottom, Right());
    for (const Axis::Tick& tick : y_.ticks()) {
      absl::StrAppendFormat(&grid, "M%.1f %.1fH%.1f", left_, Y(tick.value), Right());
      body_ += Text(left_ - 7, Y(tick.value) + 4.5, R"( text-anchor="end")", tick.label);
    }
    constexpr std::string_view kCentred = R"( text-anchor="middle")";
    for (const Axis::Tick& tick : x_.ticks()) {
      absl::StrAppendFormat(&frame, "M%.1f %.1fv4", X(tick.value), bottom);
      body_ += Text(X(tick.value), bottom + 18, kCentred, tick.label);
    }
    absl::StrAppend(
        &body_, "<path d=\"", grid, "\" fill=\"none\" stroke=\"#e6e9ed\"/>\n<path d=\"", frame,
        "\" fill=\"none\" stroke=\"#59636e\"/>\n",
        Text((left_ + Right()) / 2, bottom + 37, kCentred, figure_.x_label),
        Text(-top_ - (kPlotHeight / 2), 19, absl::StrCat(kCentred, " transform=\"rotate(-90)\""),
             Shortened(figure_.y_label, 36)));
  }

  void ForEachStretch(const Line& line, void (Drawing::*draw)(const Line&, Stretch)) {
    const auto is_gap = [&](const Vertex& vertex) { return !Fits(vertex.y, y_scale_); };
    for (Stretch rest = line.vertices; !rest.empty();) {
      const size_t count = std::ranges::find_if(rest, is_gap) - rest.begin();
      if (count > 0) (this->*draw)(line, rest.first(count));
      has_gaps_ = has_gaps_ || count < rest.size();
      rest = rest.subspan(std::min(count + 1, rest.size()));
    }
  }

  std::string Place(const Vertex& vertex, double Vertex::* height) const {
    return absl::StrFormat("%.1f,%.1f ", X(vertex.x), Y(vertex.*height));
  }

  void DrawBand(const Line& line, Stretch stretch) {
    if (std::ranges::equal(stretch, stretch, {}, &Vertex::low, &Vertex::high)) return;
    std::string outline;
    for (const Vertex& vertex : stretch) outline += Place(vertex, &Vertex::high);
    for (size_t i = stretch.size(); i-- > 0;) outline += Place(stretch[i], &Vertex::low);
    // Around one vertex a band has no area, and is drawn as a bar.
    absl::StrAppend(&body_, "<polygon points=\"", outline, "\" opacity=\"0.2\" ",
                    stretch.size() == 1 ? R"(stroke-width="8" stroke=")" : "fill=\"", Colour(line),
                    "\"/>\n");
  }

  void DrawStretch(const Line& line, Stretch stretch) {
    std::string points;
    for (const Vertex& vertex : stretch) points += Place(vertex, &Vertex::y);
    absl::StrAppend(&body_, "<polyline points=\"", points, "\" ", Stroke(line), "/>\n");
    if (stretch.size() > 1 && (line.vertices.size() > kMostMarkers || line.colour == kGrey)) return;
    for (const Vertex& vertex : stretch) {
      absl::StrAppendFormat(&body_, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"2.6\" fill=\"%s\"/>\n",
                            X(vertex.x), Y(vertex.y), Colour(line));
    }
  }

  // Returns the height of the whole figure.
  double DrawNote(double y) {
    const std::string note =
        figure_.note + (has_gaps_ ? " Values that this axis cannot show are left out." : "");
    std::vector<std::string> rows;
    for (const std::string_view word : absl::StrSplit(note, ' ', absl::SkipEmpty())) {
      if (rows.empty() || Length(rows.back()) + Length(word) >= kNoteLength) rows.emplace_back();
      absl::StrAppend(&rows.back(), rows.back().empty() ? "" : " ", word);
    }
    for (const std::string& row : rows) {
      body_ += Text(kMargin, y, R"( font-size="11.5" fill="#59636e")", row);
      y += 15;
    }
    return y - 7;
  }

  const Figure& figure_;
  Scale y_scale_;
  Axis x_;
  Axis y_;
  double left_ = 0;
  double top_ = kMargin;
  bool has_gaps_ = false;
  std::string body_;
};

}  // namespace

std::string Svg(const Figure& figure) { return Drawing(figure).Draw(); }

}  // namespace verbatim::page
