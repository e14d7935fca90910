#include "tenon/lab/report/table.h"

#include <fmt/core.h>

#include <algorithm>

#include "tenon/lab/readable.h"

namespace tenon {
namespace {

std::vector<Table::Row> withHeadings(const Table& table) {
  std::vector<Table::Row> rows{table.headings};
  rows.insert(rows.end(), table.rows.begin(), table.rows.end());
  return rows;
}

bool isTextColumn(const Table& table, size_t column) {
  return column == 0 || (table.endsInText && column + 1 == table.headings.size());
}

/// Such as "+1,200" or "-3.5%".
bool isNumber(std::string_view cell) {
  if (cell.starts_with('+') || cell.starts_with('-')) cell.remove_prefix(1);
  if (cell.ends_with('%')) cell.remove_suffix(1);
  return !cell.empty() && cell.find_first_not_of("0123456789,.") == cell.npos;
}

std::string csvFigure(std::string cell) {
  if (cell == "-") return {};
  if (!isNumber(cell)) return csvText(cell);
  std::erase_if(cell, [](char character) { return character == ',' || character == '+'; });
  return cell;
}

std::string latexText(std::string_view raw) {
  std::string text;
  for (const char character : printable(raw)) {
    switch (character) {
      case '\\': text += "\\textbackslash{}"; break;
      case '~': text += "\\textasciitilde{}"; break;
      case '^': text += "\\textasciicircum{}"; break;
      case '<': text += "\\textless{}"; break;
      case '>': text += "\\textgreater{}"; break;
      case '|': text += "\\textbar{}"; break;
      default:
        if (std::string_view("#$%&_{}").contains(character)) {
          text += {'\\', character};
        } else if (character == '[' || character == '*' ||
                   (character == '-' && text.ends_with('-'))) {
          text += {'{', character, '}'};  // Else an argument of the row break before, or a dash.
        } else {
          text += character;
        }
    }
  }
  return text;
}

}  // namespace

std::string csvText(std::string_view text) {
  // A spreadsheet would run a cell that starts like a formula, unless an apostrophe comes first.
  const size_t start = text.find_first_not_of(' ');
  std::string cell = start != text.npos && text.find_first_of("=+-@\t\r\n") == start ? "'" : "";
  if (text.find_first_of(",;\"\t\r\n") == text.npos) return cell.append(text);
  for (const char character : text) cell.append(character == '"' ? 2 : 1, character);
  return '"' + cell + '"';
}

std::string formatAsText(const Table& table) {
  std::vector<Table::Row> rows = withHeadings(table);
  const auto isRemark = [&](const Table::Row& row) { return row.size() < table.headings.size(); };
  std::vector<size_t> widths(table.headings.size());
  for (Table::Row& row : rows) {
    for (size_t i = 0; i < (isRemark(row) ? 1 : row.size()); ++i) {
      row[i] = printable(row[i]);
      widths[i] = std::max(widths[i], row[i].size());
    }
  }
  std::string text = printable(table.title) + '\n';
  for (const Table::Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      text += isTextColumn(table, i) || isRemark(row) ? fmt::format("  {:<{}}", row[i], widths[i])
                                                      : fmt::format("  {:>{}}", row[i], widths[i]);
    }
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

std::string formatAsCsv(const Table& table) {
  std::string text;
  for (Table::Row row : withHeadings(table)) {
    row.resize(table.headings.size());
    for (size_t i = 0; i < row.size(); ++i)
      text.append(i == 0 ? "" : ",").append(i == 0 ? csvText(row[i]) : csvFigure(row[i]));
    text += "\r\n";
  }
  return text;
}

std::string formatAsLatex(const Table& table) {
  const size_t columns = table.headings.size();
  std::string text = fmt::format("% {}\n\\begin{{tabular}}{{", printable(table.title));
  for (size_t i = 0; i < columns; ++i) text += isTextColumn(table, i) ? 'l' : 'r';
  text += "}\n\\hline\n";
  for (bool isHeading = true; const Table::Row& row : withHeadings(table)) {
    text += latexText(row.front());
    for (size_t i = 1; i < row.size(); ++i) {
      const std::string cell = latexText(row[i]);
      if (row.size() < columns) {
        text += fmt::format(" & \\multicolumn{{{}}}{{l}}{{{}}}", columns - 1, cell);
      } else {
        text += isNumber(row[i]) && cell[0] == '-' ? " & $-$" + cell.substr(1) : " & " + cell;
      }
    }
    text += std::exchange(isHeading, false) ? " \\\\\n\\hline\n" : " \\\\\n";
  }
  return text + "\\hline\n\\end{tabular}\n";
}

}  // namespace tenon
