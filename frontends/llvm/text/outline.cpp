#include "tenon/frontends/llvm/text/outline.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "tenon/frontends/llvm/translate/requirements.h"

namespace tenon::ll {
namespace {

/// The first `character` from `begin` on, or `end`.
const char* find(const char* begin, const char* end, char character) {
  const void* found = std::memchr(begin, character, end - begin);
  return found ? static_cast<const char*>(found) : end;
}

/// The start of the line that holds `at`, or `limit` if that is later.
const char* lineStart(const char* limit, const char* at) {
  while (at != limit && at[-1] != '\n') --at;
  return at;
}

/// Calls `visit` for each character of a line that is in no string and no comment, until it returns
/// true. Gives where it stopped.
template <class Visit>
const char* scanCode(const char* at, const char* end, Visit visit) {
  for (bool isQuoted = false; at != end && *at != '\n'; ++at) {
    if (*at == '"') isQuoted = !isQuoted;
    if (isQuoted) continue;
    if (*at == ';') return find(at, end, '\n');
    if (visit(at)) break;
  }
  return at;
}

size_t countLines(const char* at, const char* end) {
  // A fixed trip count and a byte-wide sum let compilers vectorise the inner loop.
  constexpr int kChunk = 240;
  size_t lines = 0;
  for (; end - at >= kChunk; at += kChunk) {
    uint8_t inChunk = 0;
#pragma GCC unroll 15
    for (int index = 0; index < kChunk; ++index) inChunk += at[index] == '\n';
    lines += inChunk;
  }
  for (; (at = find(at, end, '\n')) != end; ++at) ++lines;
  return lines;
}

class Outliner {
 public:
  Outliner(File& file, Module& module, ModuleTranslator& out)
      : file_(file),
        module_(module),
        out_(out),
        text_(file.source.text()),
        in_(file.source, text_.begin()),
        counted_(text_.begin()),
        location_{module.internFile(file.source.name()), 1, 1} {}

  Outline run() {
    refuseBareReturns();
    in_.advance(0);
    for (in_.skipLineBreaks(); !in_.atEnd(); in_.skipLineBreaks()) readEntity();
    return std::move(outline_);
  }

 private:
  /// Were those the file's line ends, its first comment would swallow all the rest.
  void refuseBareReturns() const {
    const std::string_view line = text_.substr(0, text_.find('\n'));
    if (const size_t at = line.find('\r'); at < line.find_last_not_of('\r') + 1) {
      in_.failAt(&line[at], "a line must end with a line feed, not a carriage return alone");
    }
  }

  void readEntity() {
    const char* start = in_.position();
    if (in_.peek() == '!') {
      file_.metadata.indexDefinition(in_, text_.size());
    } else if (in_.peek() == '@' || in_.accept("declare")) {
      in_.skipItems();
      addEntity({start});
    } else if (in_.accept("define")) {
      const char* open = findBody();
      const char* close = findEndOfBody(open);
      in_.moveTo(close);
      in_.advance(1);
      addEntity({start, {}, open, close});
      findAssembly(open, close);
    } else if (in_.peek() == '%') {
      outline_.types.push_back(start);
      in_.skipItems();
    } else if (in_.accept("attributes")) {
      file_.attributes.readGroup(in_);
    } else if (in_.accept("target")) {
      readTarget();
    } else if (in_.accept("module")) {
      in_.expect("asm");
      std::string text = unescaped(in_.readString());
      out_.noteAssembly(text);
      module_.topLevelAssembly.push_back({std::move(text), locationOf(start)});
    } else if (in_.peek() == '$') {
      outline_.comdats.push_back(start);
      in_.skipRestOfLine();
    } else if (in_.peek() == '^' || in_.accept("source_filename") || in_.accept("uselistorder") ||
               in_.accept("uselistorder_bb")) {
      in_.skipRestOfLine();
    } else {
      in_.failExpecting("a definition or a declaration");
    }
  }

  void readTarget() {
    const bool isTriple = in_.accept("triple");
    if (!isTriple) in_.expect("datalayout");
    in_.expect('=');
    if (!isTriple) return file_.layout.parse(in_, in_.readString());
    const std::string_view triple = in_.readString();
    if (const System* system = module_.dialect.system) checkTriple(in_, triple, *system);
  }

  /// Moves past a function's header, to the brace that opens its body.
  const char* findBody() {
    in_.moveTo(scanCode(in_.position(), text_.end(), [](const char* at) { return *at == '@'; }));
    in_.readName('@');
    if (in_.peek() != '(') in_.expect('(');
    in_.skipParentheses();
    do {
      in_.skipLineBreaks();
      in_.moveTo(scanCode(in_.position(), text_.end(), [](const char* at) { return *at == '{'; }));
      if (in_.peek() == '{') return in_.position();
      in_.skipLineBreaks();
    } while (in_.peek() == '{');
    in_.failExpecting("'{'");
  }

  /// The first `}` that closes no `{` of its own line.
  const char* findEndOfBody(const char* open) const {
    for (const char* at = open + 1;;) {
      const char* brace = find(at, text_.end(), '}');
      if (brace == text_.end()) in_.failAt(open, "this function has no closing '}'");
      int depth = 0;
      const char* line = lineStart(at, brace);
      // A brace that closes the only other on its line, as in `{ ptr, i32 }`, needs no scan.
      const char* lineEnd = find(brace, text_.end(), '\n');
      const char* opening = find(line, brace, '{');
      if (opening != brace && find(brace + 1, lineEnd, '}') == lineEnd &&
          find(line, opening, '"') == opening) {
        at = lineEnd;
        continue;
      }
      at = scanCode(line, text_.end(), [&](const char* here) {
        depth += (*here == '{') - (*here == '}');
        return depth < 0;
      });
      if (depth < 0) return at;
    }
  }

  /// `at` lies after every place that was asked about before.
  Location locationOf(const char* at) {
    location_.line += countLines(std::exchange(counted_, at), at);
    return location_;
  }

  /// Little else in a body has quotes.
  void findAssembly(const char* open, const char* close) {
    for (const char* at = open; (at = find(at, close, '"')) != close;) {
      const char* end = find(at + 1, find(at, close, '\n'), '"');
      if (followsAsm(lineStart(open, at), at)) out_.noteAssembly(unescaped({at + 1, end}));
      at = std::min(end + 1, close);
    }
  }

  static bool followsAsm(const char* line, const char* quote) {
    std::string_view before(line, quote);
    before = before.substr(0, before.find_last_not_of(" \t") + 1);
    return WordList("asm sideeffect alignstack inteldialect unwind")
        .contains(before.substr(before.find_last_of(" \t)}>]*") + 1));
  }

  /// Takes the entity that ends at the cursor.
  void addEntity(Outline::Entity entity) {
    entity.location = locationOf(entity.start);
    outline_.entities.push_back(entity);
    findBlockAddresses(entity.start, in_.position());
  }

  void findBlockAddresses(const char* begin, const char* end) {
    static constexpr char kWord[] = "blockaddress(";
    constexpr size_t kRarest = 4;
    static_assert(kWord[kRarest] == 'k');
    for (const char* at = find(begin, end, kWord[kRarest]); at != end;
         at = find(at, end, kWord[kRarest])) {
      if (at - begin < static_cast<ptrdiff_t>(kRarest) || !startsWith(at - kRarest, kWord)) {
        ++at;
        continue;
      }
      at = scanCode(lineStart(begin, at), end, [&](const char* here) {
        if (startsWith(here, kWord) && !isOfClass(here[-1], kInName) && here[-1] != '@' &&
            here[-1] != '%') {
          outline_.blockAddresses.push_back(std::strchr(here, '('));
        }
        return false;
      });
    }
  }

  File& file_;
  Module& module_;
  ModuleTranslator& out_;
  std::string_view text_;
  Scanner in_;
  const char* counted_;  ///< The place that `location_` describes.
  Location location_;
  Outline outline_;
};

}  // namespace

Outline outline(File& file, Module& module, ModuleTranslator& out) {
  return Outliner(file, module, out).run();
}

}  // namespace tenon::ll
