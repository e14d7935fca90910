// The one argument placer: it cuts a signature into pieces and says where each travels. Entries,
// calls and returns all use it, on every target.
#pragma once

#include "tenon/frames/convention.h"
#include "tenon/ir/function.h"

namespace tenon {

/// A part of a parameter or a result that travels in one place.
struct Piece {
  enum class Place : uint8_t {
    Register,
    UpperHalf,   ///< An f32 in the upper half of the 8-byte `reg`.
    Stack,       ///< A value at `stackOffset` in the argument area.
    StackBlock,  ///< `bytes` bytes of memory, copied to `stackOffset`.
    FloatStack,  ///< A result on x87's stack; the first such piece is on top.
  };
  /// For a piece that the signature does not list, such as the address for a Struct result.
  static constexpr uint32_t kHidden = UINT32_MAX;

  Place place;
  Register reg;
  Extension extension = Extension::None;
  Type type;  ///< One that the target has registers for. A pointer, for a StackBlock.
  uint32_t parameter = 0;
  uint32_t offset = 0;  ///< In bytes, within the parameter or the memory that it points to.
  uint32_t bytes = 0;
  uint32_t stackOffset = 0;
  /// The piece is the address of a copy of a Struct, which the caller makes.
  bool isAddressOfCopy = false;
  /// The piece is an f16 in an f32, whose other bits must be ones.
  bool isNanBoxed = false;
};

struct Placement {
  Vector<Piece> arguments;
  Vector<Piece> results;
  /// The end of the last stack argument, as a multiple of the word size.
  uint32_t stackBytes = 0;
  /// The boundary to which a call must lower the stack pointer, for which its function needs a
  /// frame pointer; 0 if the usual one is enough. `va_arg` relies on the argument area being so
  /// aligned.
  uint32_t extraAlignment = 0;
  /// How many of the convention's argument registers are taken or skipped.
  PerClass<uint8_t> registersTaken{};
  /// The results do not fit their registers, so the first argument is a hidden address for them.
  bool hasResultsInMemory = false;
  /// Whether piece n is all of parameter n, in its own type, and likewise for the results.
  bool isDirect = true;
};

/// Whether all are lone integers that take the convention's registers in order, as in most calls.
bool isPlain(const Signature& signature, const Convention& convention);

/// Overwrites `placement`, whose buffers are reused: this runs for every call.
void place(const Signature& signature, const Convention& convention, const Module& module,
           Placement& placement);

/// Placement::extraAlignment alone, which most signatures give without being placed.
uint32_t extraAlignmentOf(const Signature& signature, const Convention& convention,
                          const Module& module);

/// What a caller may rely on.
struct Callee {
  const Convention& convention;
  /// Its preserved set is known from the callee's code, which is reached without a PLT.
  bool isExact = false;
  bool isNegotiated = false;  ///< The callee chose the registers of its arguments.
};

/// Says which convention a function has, and which each of its calls has.
class ConventionSource {
 public:
  virtual ~ConventionSource() = default;
  virtual const Convention& ofFunction(const Function& function) const = 0;
  virtual Callee ofCall(const Function& caller, Value call) const = 0;
};

/// Rewrites Parameter, Call, Result and Return so that they deal in pieces, and sets
/// Function::isSplitIntoPieces. Signatures stay as they are: from now on argument n of a call,
/// Parameter n and result n are piece n of the signature's placement.
///
/// An incoming StackBlock's Parameter is the block's address. An outgoing one is copied to its
/// OutgoingAddress just before the call, and its operand is ignored. Results that do not fit the
/// result registers travel through memory, by a hidden address.
void splitIntoPieces(Function& function, const ConventionSource& conventions);

}  // namespace tenon
