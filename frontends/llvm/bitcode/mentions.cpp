// Finds the globals that a body names, without translating it. It gives what the text's reader
// would, since the call graph decides the code.
#include <unordered_set>

#include "tenon/frontends/llvm/bitcode/file.h"

namespace tenon::ll::bc {
namespace {

class MentionFinder {
 public:
  MentionFinder(const File& file, const Body& body, Place& in, std::vector<Mention>& mentions)
      : file_(file), body_(body), in_(in), mentions_(mentions) {}

  void run(const Records& records) {
    if (const uint64_t personality = file_.prototypes[body_.global].personality)
      note(personality - 1);
    for (Record record = records.first(); record; record = record.next()) {
      const Code code = record.code();
      if (record.isCall()) {
        scanCall(record);
      } else {
        const Shape shape = kShapes[static_cast<size_t>(code)];
        scan(record.operands(), shape);
        for (size_t i = 1; code == Code::Phi && i + 1 < record.operands().size(); i += 2)
          note(static_cast<uint32_t>(next_ - unrotated(record.operands()[i])));
        next_ += shape.hasValue;
      }
    }
  }

 private:
  [[gnu::always_inline]] void scan(std::span<const uint32_t> operands, Shape shape) {
    const size_t count = shape.count == Shape::kAll ? SIZE_MAX : shape.count;
    for (size_t i = shape.first, seen = 0; i < operands.size() && seen < count;
         i += 1 + shape.gap, ++seen) {
      const uint32_t value = next_ - operands[i];
      note(value);
      i += value >= next_ && !(shape.isSecondUntyped && seen == 1);
    }
  }

  void scanCall(Record record) {
    Operands operands(in_, record.operands());
    const CallHead head(record.code(), operands, file_);
    const LlType type = file_.types.functionAt(in_, head.type);
    const uint32_t callee = next_ - operands.take();
    if (callee >= next_) operands.take();
    const Global* global = globalAt(callee);
    if (global != nullptr && global->symbol && (head.flags & call::kMustBeTail) == 0) {
      const bool isLast = record.code() == Code::Call && mayReturnAt(record.next());
      mentions_.push_back({global->symbol, isLast ? Mention::Kind::LastCall : Mention::Kind::Call});
    } else {
      note(callee);
    }
    for (uint64_t i = 1; i <= file_.types.memberCount(type); ++i) {
      const uint32_t argument = next_ - operands.take();
      if (file_.types.member(type, i).type.isData()) note(argument);
    }
    scan(operands.take(operands.size()), {Shape::kAll});
    next_ += !file_.types.member(type, 0).type.is(LlType::Kind::Void);
  }

  /// Before LLVM 19, what is for debuggers is calls.
  bool mayReturnAt(Record record) const {
    for (; record.code() == Code::Call || record.isForDebuggers(); record = record.next()) {
      if (record.isForDebuggers()) continue;
      Operands operands(in_, record.operands());
      const LlType type = file_.types.functionAt(in_, CallHead(Code::Call, operands, file_).type);
      const auto isMetadata = [&](uint64_t i) {
        return file_.types.member(type, i).type.is(LlType::Kind::Metadata);
      };
      if (file_.types.memberCount(type) < 3 || !isMetadata(1)) return false;
    }
    return record.code() == Code::Return ||
           (record.code() == Code::Branch && record.operands().size() == 1);
  }

  const Global* globalAt(uint32_t value) const {
    return value < file_.globals.size() ? &file_.globals[file_.constants.all[value].payload]
                                        : nullptr;
  }

  [[gnu::always_inline]] void note(uint64_t value) {
    if (value >= firstInstruction_) return;
    const Constant* constant = file_.constantOf(value, body_);
    if (constant != nullptr && constant->code != ConstantCode::Integer) noteConstant(*constant);
  }

  void noteConstant(const Constant& constant) {
    using enum ConstantCode;
    if (constant.code == Global) {
      const SymbolId symbol = file_.globals[constant.payload].symbol;
      if (symbol) mentions_.push_back({symbol, Mention::Kind::Address});
      return;
    }
    // Which operands are values, as bits.
    uint64_t values = 0;
    switch (constant.code) {
      case Aggregate:
      case Select:
      case Shuffle: values = UINT64_MAX; break;
      case Binary:
      case Compare:
      case ResizingShuffle: values = 0b110; break;
      case Cast: values = 0b100; break;
      case Negate:
      case LocalEquivalent:
      case NoCfi: values = 0b10; break;
      case ExtractElement: values = 0b1010; break;
      case InsertElement: values = 0b1011; break;
      case PlainElementPointer:
      case InBoundsElementPointer:
      case IndexedElementPointer:
      case RangedElementPointer:
      case ElementPointer: break;
      default: return;
    }
    if (!seen_.insert(&constant).second) return;
    const Cursor::Nesting nesting(in_);
    Operands operands(in_, file_.constants.operandsOf(constant));
    if (values == 0) {
      operands = elementPointerIn(constant.code, operands).second;
      values = UINT64_MAX / 3 * 2;
    }
    for (; !operands.empty(); values = std::rotr(values, 1)) {
      const uint64_t operand = operands.take();
      if ((values & 1) != 0) note(operand);
    }
  }

  const File& file_;
  const Body& body_;
  Place& in_;
  std::vector<Mention>& mentions_;
  const uint32_t firstInstruction_ = file_.firstInstructionOf(body_);
  uint32_t next_ = firstInstruction_;  ///< The number that the next value gets.
  std::unordered_set<const Constant*> seen_;
};

}  // namespace

bool File::listMentions(uint32_t index, std::vector<Mention>& mentions) const {
  Place in(source);
  Records records = takeRecords(index, in);
  MentionFinder(*this, bodies[index], in, mentions).run(records);
  keepRecords(index, std::move(records));
  return true;
}

}  // namespace tenon::ll::bc
