// An explanation for a terminal.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "tenon/lab/explain/evidence.h"
#include "tenon/lab/readable.h"

namespace tenon {
namespace {

constexpr size_t kLineWidth = 100;
constexpr size_t kWidestName = 32;
constexpr size_t kBarWidth = 72;

std::string shown(std::string text) {
  for (size_t at = 0; (at = text.find(kNotALink, at)) != text.npos;)
    text.erase(at, kNotALink.size());
  return printable(text);
}

/// Breaks `text` at spaces. Lines after the first are indented further.
std::string wrapped(const std::string& raw, size_t indent) {
  const std::string text = shown(raw);
  std::string lines;
  for (std::string_view rest = text; !rest.empty();
       indent += lines.find('\n') + 1 == lines.size() ? 2 : 0) {
    const size_t room = kLineWidth - indent;
    const size_t size =
        rest.size() <= room ? rest.size() : std::min(rest.rfind(' ', room), rest.size());
    lines += fmt::format("{:{}}{}\n", "", indent, rest.substr(0, size));
    rest.remove_prefix(std::min(size + 1, rest.size()));
  }
  return lines;
}

std::string drawTravels(const Explanation& explanation) {
  size_t width = 0;
  for (const Travel& travel : explanation.travels) width = std::max(width, travel.what.size());
  std::string text;
  for (const auto& [what, where] : explanation.travels) {
    text += fmt::format("  {:<{}}  {}\n", printable(what), width, where);
  }
  return text;
}

std::string drawFrame(const Explanation& explanation) {
  if (explanation.frame.empty()) return "  Nothing is on the stack.\n";
  size_t width = std::string_view("high addresses").size();
  for (const FrameRow& row : explanation.frame) {
    width = std::clamp(printable(row.name).size(), width, kWidestName);
  }
  const auto bottom = -static_cast<int64_t>(explanation.frameBytes);
  const auto rule = [&](std::string_view left, std::string_view right, int64_t offset) {
    std::string marks = offset == 0 ? "  ← CFA" : "";
    if (offset == bottom) marks += (marks.empty() ? "  ← " : ", ") + explanation.stackPointer;
    return fmt::format("{:24}{}{:─<{}}{}{}\n", "", left, "", width + 2, right, marks);
  };
  std::string text = fmt::format("{:>8}{:>8}{:>7}   {:^{}}\n", "CFA", explanation.stackPointer,
                                 "bytes", "high addresses", width);
  const FrameRow* above = nullptr;
  for (const FrameRow& row : explanation.frame) {
    const int64_t top = row.offset + static_cast<int64_t>(row.bytes);
    if (above == nullptr) {
      text += rule("┌", "┐", top);
    } else if (above->kind != row.kind || top == 0 || top == bottom) {
      text += rule("├", "┤", row.bytes == 0 ? top + 1 : top);
    }
    text +=
        fmt::format("{:>+8}{:>+8}{:>7} │ {:<{}} │", row.offset, row.offset - bottom,
                    row.bytes == 0 ? "?" : std::to_string(row.bytes), printable(row.name), width);
    text += row.reason.empty() ? "\n" : fmt::format(" {}: {}\n", row.reason, shown(row.detail));
    above = &row;
  }
  return text + rule("└", "┘", above->offset) +
         fmt::format("{:26}{:^{}}\n", "", "low addresses", width - 1);
}

/// The function from its first instruction to its last: where the value is in a register or only
/// in the frame.
std::string drawInterval(const Explanation& explanation, std::span<const Stay* const> stays) {
  std::string bar(kBarWidth, ' ');
  const size_t halfLines = 2 * explanation.machine.size();
  for (const Stay* stay : stays) {
    for (size_t cell = stay->start * kBarWidth / halfLines;
         cell * halfLines < stay->end * kBarWidth; ++cell) {
      if (bar[cell] != '=') bar[cell] = isSlot(stay->place) ? '.' : '=';
    }
  }
  return fmt::format("    |{}|\n", bar);
}

std::string drawValues(const Explanation& explanation) {
  std::map<VirtualId, std::vector<const Stay*>> stays;
  for (const Stay& stay : explanation.stays) stays[stay.value].push_back(&stay);
  std::string text;
  size_t count = 0;
  for (const ValueStory& story : explanation.values) {
    if (story.fate.empty()) continue;
    ++count;
    const std::string location = story.location.empty() ? "" : " at " + story.location;
    const std::string variables = story.variables.empty() ? "" : " (" + story.variables + ')';
    text += '\n' + wrapped(fmt::format("{}{}, {}: {}{}", nameOf(story.value), variables, story.fate,
                                       story.definition, location),
                           2);
    if (!story.sourceText.empty()) text += wrapped("> " + story.sourceText, 4);
    text += drawInterval(explanation, stays[story.value]);
    if (!story.places.empty()) text += wrapped("In " + story.places + '.', 4);
    for (const std::string& reason : story.reasons) text += wrapped(reason, 4);
  }
  if (count == 0) return "No value is saved, spilled or split.\n";
  return fmt::format(
      "Saved, spilled or split: {} of {} values, the costliest first. A bar spans the function, "
      "with\n"
      "= where the value is in a register and . where it is only in the frame.\n{}",
      count, explanation.values.size(), text);
}

}  // namespace

std::string formatDiagram(const Explanation& explanation) {
  std::string text =
      fmt::format("{} on {}, {}: a frame of {} bytes\n", printable(explanation.function),
                  explanation.target, printable(explanation.configuration), explanation.frameBytes);
  for (const std::string& remark : explanation.remarks) text += wrapped(remark, 0);
  return fmt::format("{}\n{}\n{}\n{}", text, drawTravels(explanation), drawFrame(explanation),
                     drawValues(explanation));
}

}  // namespace tenon
