#include "tenon/lab/report/bar_chart.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "tenon/lab/readable.h"

namespace tenon {
namespace {

// In pixels. No font is at hand to measure, so letters are taken to be wide.
constexpr double kLetter = 7;
constexpr double kTitleLetter = 8.5;
constexpr double kLine = 18;
constexpr double kMargin = 14;
constexpr double kPlotHeight = 220;
constexpr double kLeastPlotWidth = 300;
constexpr double kSidewaysPitch = 22;
constexpr double kWidestBar = 70;

// The classes let a page recolour them.
constexpr std::string_view kInk = R"(class="ink" stroke="#1c2430")";
constexpr std::string_view kGrid = R"(class="grid" stroke="#e1e5eb")";
constexpr std::string_view kDashed = R"(class="ink" stroke="#1c2430" stroke-dasharray="5 4")";

std::string xmlText(std::string_view raw) {
  std::string text;
  for (const char character : printable(raw)) {
    const bool isMarkup = std::string_view("&<>\"").contains(character);
    text +=
        isMarkup ? fmt::format("&#{};", static_cast<int>(character)) : std::string(1, character);
  }
  return text;
}

/// 1, 2 or 5 times a power of ten, such that five or so reach `greatest`.
double tickStepFor(double greatest) {
  const double power = std::pow(10, std::floor(std::log10(greatest / 5)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power * 6 >= greatest) return factor * power;
  }
  return 10 * power;
}

class ChartPainter {
 public:
  explicit ChartPainter(const BarChart& chart) : chart_(chart) {
    double greatest = chart.baseline;
    for (const BarChart::Bar& bar : chart.bars) {
      greatest = std::max({greatest, std::reduce(bar.layers.begin(), bar.layers.end()),
                           bar.whisker ? bar.whisker->high : 0});
      labelWidth_ =
          std::max(labelWidth_, kLetter * static_cast<double>(printable(bar.label).size()));
    }
    step_ = tickStepFor(greatest > 0 ? greatest : 1);
    steps_ = std::max(1, static_cast<int>(std::ceil(greatest / step_)));
    left_ = kMargin + kLine + 8 + (chart.isSideways ? labelWidth_ : 5 * kLetter);
    width_ = std::max({chart.width, left_ + kLeastPlotWidth,
                       2 * kMargin + kTitleLetter * static_cast<double>(chart.title.size())});
    right_ = width_ - 2 * kMargin;
  }

  std::string paint() {
    addText(kMargin, kMargin + 12, chart_.title, R"(font-size="15" font-weight="600")");
    top_ = addLegend(kMargin + 2 * kLine) + kLine;
    const auto count = static_cast<double>(chart_.bars.size());
    bottom_ =
        top_ + (chart_.isSideways ? std::max(kSidewaysPitch * count, 5 * kLine) : kPlotHeight);
    pitch_ = (chart_.isSideways ? bottom_ - top_ : right_ - left_) / count;
    addAxes();
    for (size_t i = 0; i < chart_.bars.size(); ++i) addBar(i);
    addLine(at(0, chart_.baseline), at(count * pitch_, chart_.baseline), kDashed);
    return fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" role="img" viewBox="0 0 {0:.0f} {1:.0f}" )"
        R"(width="{0:.0f}" height="{1:.0f}" font-family="Helvetica, Arial, sans-serif" )"
        R"(font-size="12" fill="#1c2430"><title>{2}</title>)"
        "\n"
        R"(<rect class="ground" width="100%" height="100%" fill="#fff"/>{3}</svg>)"
        "\n",
        width_, bottom_ + 2 * kLine + kMargin, xmlText(chart_.title), body_);
  }

 private:
  struct Point {
    double x;
    double y;
  };

  /// `along` is in pixels from the first bar's edge.
  Point at(double along, double value) const {
    const double share = std::max(value, 0.0) / (step_ * steps_);
    if (chart_.isSideways) return {left_ + share * (right_ - left_), top_ + along};
    return {left_ + along, bottom_ - share * (bottom_ - top_)};
  }

  void addText(double x, double y, std::string_view text, std::string_view attributes = {}) {
    body_ +=
        fmt::format(R"(<text x="{:.1f}" y="{:.1f}" {}>{}</text>)", x, y, attributes, xmlText(text));
  }
  void addLine(Point from, Point to, std::string_view style) {
    body_ += fmt::format(R"(<path d="M{:.1f} {:.1f}L{:.1f} {:.1f}" {}/>)", from.x, from.y, to.x,
                         to.y, style);
  }
  void addBox(Point one, Point other, std::string_view colour) {
    body_ += fmt::format(R"(<path d="M{0:.1f} {1:.1f}H{2:.1f}V{3:.1f}H{0:.1f}z" fill="{4}"/>)",
                         one.x, one.y, other.x, other.y, colour);
  }
  /// Beside the left edge of the plot, or else below it.
  void addTick(Point place, bool isAtLeft, std::string_view text) {
    if (isAtLeft) return addText(left_ - 6, place.y + 4, text, R"(text-anchor="end")");
    addText(place.x, bottom_ + 15, text, R"(text-anchor="middle")");
  }

  /// Gives the height of its last line.
  double addLegend(double y) {
    double x = kMargin;
    const auto addEntry = [&](std::string_view title) {
      const double room = 30 + kLetter * static_cast<double>(title.size());
      if (x + room > width_) {
        x = kMargin;
        y += kLine;
      }
      addText(x + 19, y, title);
      return Point{std::exchange(x, x + room), y - 4};
    };
    for (size_t i = 0; i < chart_.layers.size(); ++i) {
      const auto isUsed = [i](const BarChart::Bar& bar) {
        return !bar.layers.empty() && bar.layers[i] > 0;
      };
      if (std::ranges::none_of(chart_.bars, isUsed)) continue;
      const Point mark = addEntry(chart_.layers[i].title);
      addBox({mark.x + 2, mark.y - 6}, {mark.x + 14, mark.y + 6}, chart_.layers[i].colour);
    }
    const Point dash = addEntry(chart_.baselineTitle);
    addLine(dash, {dash.x + 14, dash.y}, kDashed);
    if (std::ranges::any_of(chart_.bars,
                            [](const BarChart::Bar& bar) { return bar.whisker.has_value(); })) {
      const Point mark = addEntry(chart_.whiskerTitle);
      addLine({mark.x + 8, mark.y - 7}, {mark.x + 8, mark.y + 7}, kInk);
    }
    return y;
  }

  void addAxes() {
    const double length = pitch_ * static_cast<double>(chart_.bars.size());
    for (int i = 0; i <= steps_; ++i) {
      addLine(at(0, i * step_), at(length, i * step_), kGrid);
      addTick(at(0, i * step_), !chart_.isSideways, fmt::format("{:g}", i * step_));
    }
    addText((left_ + right_) / 2, bottom_ + 2 * kLine,
            chart_.isSideways ? chart_.valueAxis : chart_.nameAxis, R"(text-anchor="middle")");
    addText(-(top_ + bottom_) / 2, kMargin + 8,
            chart_.isSideways ? chart_.nameAxis : chart_.valueAxis,
            R"svg(text-anchor="middle" transform="rotate(-90)")svg");
  }

  void addBar(size_t number) {
    const BarChart::Bar& bar = chart_.bars[number];
    const double middle = (static_cast<double>(number) + 0.5) * pitch_;
    const double half = std::min(0.42 * pitch_, kWidestBar / 2);
    const auto labelEvery =
        chart_.isSideways ? 1 : static_cast<size_t>((labelWidth_ + 2) / pitch_) + 1;
    if (number % labelEvery == 0) addTick(at(middle, 0), chart_.isSideways, bar.label);
    body_ +=
        fmt::format("\n<g data-key=\"{}\"><title>{}</title>", xmlText(bar.key), xmlText(bar.tip));
    double foot = 0;
    for (size_t i = 0; i < bar.layers.size(); foot += bar.layers[i++]) {
      if (bar.layers[i] > 0)
        addBox(at(middle - half, foot), at(middle + half, foot + bar.layers[i]),
               chart_.layers[i].colour);
    }
    if (bar.layers.empty())
      addText(at(middle, 0).x + (chart_.isSideways ? 4 : -4),
              at(middle, 0).y + (chart_.isSideways ? 4 : -4), "×");
    if (bar.whisker) addLine(at(middle, bar.whisker->low), at(middle, bar.whisker->high), kInk);
    body_ += "</g>";
  }

  const BarChart& chart_;
  std::string body_;
  double labelWidth_ = 0;
  double step_ = 1;
  int steps_ = 1;
  double width_ = 0;
  double left_ = 0;
  double right_ = 0;
  double top_ = 0;
  double bottom_ = 0;
  double pitch_ = 0;
};

}  // namespace

std::string formatAsSvg(const BarChart& chart) { return ChartPainter(chart).paint(); }

}  // namespace tenon
