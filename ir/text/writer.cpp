#include "tenon/ir/text/writer.h"

#include "tenon/ir/text/syntax.h"

namespace tenon::text {

void Writer::putWord(std::string_view word) {
  if (word.empty()) return;
  text_ += ' ';
  text_ += word;
}

void Writer::putString(std::string_view bytes) {
  text_ += '"';
  for (const char c : bytes) {
    switch (c) {
      case '\0': put("\\0"); break;
      case '\n': put("\\n"); break;
      case '\t': put("\\t"); break;
      case '"': put("\\\""); break;
      case '\\': put("\\\\"); break;
      default:
        if (c >= ' ' && c <= '~') {
          text_ += c;
        } else {
          format("\\x{:02x}", static_cast<uint8_t>(c));
        }
    }
  }
  text_ += '"';
}

void Writer::putSymbol(const Symbol& symbol) {
  const std::string& name = symbol.name;
  text_ += '@';
  if (!name.empty() && std::all_of(name.begin(), name.end(), isNameCharacter)) return put(name);
  putString(name);
}

void Writer::putOffset(int64_t offset) {
  const auto bits = static_cast<uint64_t>(offset);
  format(" {} {}", offset < 0 ? '-' : '+', offset < 0 ? -bits : bits);
}

void Writer::putQualifiers(const Symbol& symbol) {
  const auto qualify = [&](std::string_view word) {
    if (!word.empty()) format("{} ", word);
  };
  qualify(kLinkages[static_cast<size_t>(symbol.linkage)]);
  qualify(kVisibilities[static_cast<size_t>(symbol.visibility)]);
  for (const auto& flag : kSymbolFlags) {
    if (symbol.*flag.field) qualify(flag.name);
  }
  qualify(kThreadModels[static_cast<size_t>(symbol.threadModel)]);
}

void Writer::putPlacement(const Symbol& symbol, bool alwaysAligns) {
  if (alwaysAligns || symbol.alignment != 1) format(" align {}", symbol.alignment);
  if (!symbol.section.empty()) {
    put(" section ");
    putString(symbol.section);
  }
  if (symbol.prefix != 0) format(" prefix {:#x}", symbol.prefix);
  if (!symbol.comdat.empty()) {
    put(" comdat ");
    putString(symbol.comdat);
  }
}

}  // namespace tenon::text
