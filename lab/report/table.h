// A table of text, and the forms that it is written in.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tenon {

/// The first column holds names, and the others figures.
struct Table {
  using Row = std::vector<std::string>;

  std::string title;
  Row headings;
  /// A short one is a name and a remark, which runs on.
  std::vector<Row> rows;
  bool endsInText = false;  ///< Whether the last column holds words.
  std::vector<std::string> notes;
  std::vector<std::pair<size_t, size_t>> best;  ///< Rows and columns of the cells to highlight.
};

/// For a terminal, with its title.
std::string formatAsText(const Table& table);
/// RFC 4180, with figures that a spreadsheet reads as numbers.
std::string formatAsCsv(const Table& table);
/// A `tabular` that needs no package.
std::string formatAsLatex(const Table& table);

/// Text as one field of CSV, which no spreadsheet takes for a formula.
std::string csvText(std::string_view text);

}  // namespace tenon
