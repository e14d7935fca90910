// Compiles a module, one function at a time, through the table of passes.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/frames/nesting/lower_nesting.h"
#include "tenon/frames/place_frame.h"
#include "tenon/ir/module.h"
#include "tenon/regalloc/allocate.h"
#include "tenon/targets/object/sections.h"
#include "tenon/targets/target.h"

namespace tenon {

class Profile;

enum class Emit : uint8_t { Object, Assembly, Ir, MachineIr, Frames };

/// Who optimises before the back end. docs/optimizer.md says what `Auto` chooses.
enum class Optimizer : uint8_t { Auto, Tenon, Clang, None };
inline constexpr std::array kOptimizerNames{"auto", "tenon", "clang", "none"};

/// Where registers are saved: only on the paths that need it, or in prologues and around calls.
enum class SavePlacement : uint8_t { Dataflow, Simple };

/// Where a chosen convention meets outside code: by bridges that are part of the program, or by
/// glue that is not counted, as if the whole system had that convention.
enum class Boundary : uint8_t { Real, Ideal };

/// Changes each function's finished code before it is encoded, on any number of threads at once.
class CodeRewriter {
 public:
  virtual ~CodeRewriter() = default;
  virtual void rewrite(CodeList& code, const Frame& frame) = 0;
};

struct Unit;
/// A pass from outside the table. It follows the table's pass named `after`, or takes its place if
/// that one does not run.
struct ExtraPass {
  std::string name;
  std::string after;
  std::function<void(Unit&)> run;
};

struct CompileOptions {
  const Target* target = nullptr;
  Emit emit = Emit::Object;
  unsigned optimizationLevel = 2;
  /// The machine has this many general registers; 0 for as many as the real one.
  unsigned registerLimit = 0;
  /// auto, platform, caller-save, callee-save, split:N, win64, per-function, or a .toml file.
  std::string convention = "auto";
  Boundary boundary = Boundary::Real;
  /// Whether callers see their callees' code. If unset, they do under auto and per-function.
  std::optional<bool> isInterprocedural;
  /// Changes to that convention: how many float registers it preserves, and how many general
  /// registers carry arguments.
  std::optional<unsigned> preservedFloats;
  std::optional<unsigned> argumentRegisters;
  SavePlacement saves = SavePlacement::Dataflow;
  /// A leaf builds a full frame, as if it made calls.
  bool framesLeaves = false;
  /// Every function stores its return address, even where a link register could keep it.
  bool storesReturnAddress = false;
  NestingStrategy nesting = NestingStrategy::Auto;
  /// Functions that are never re-entered keep their locals at fixed addresses.
  bool hasStaticLocals = false;
  /// 0 is one on each core, as far as the module is large enough to gain; but only one if there is
  /// an allocator, a save policy or a pass from outside.
  unsigned threads = 0;
  bool isPositionIndependent = false;
  bool keepsFramePointer = false;
  bool emulatesThreadLocals = false;  ///< Only Tenon's own loader can link such code.
  SectionOptions sections;
  bool isWholeProgram = false;
  /// A library other than the C library is linked, which may call any function by its name.
  bool linksLibraries = false;
  /// Verify the IR after each pass, and check the allocation.
  bool verifies = false;
  bool timesPasses = false;
  bool reportsStackUse = false;
  std::shared_ptr<const Profile> profile;
  /// Gets each warning as a line without its end. By default they are dropped.
  std::function<void(const std::string&)> warn;
  /// May change the module before anything else sees it. A build from C may start again with a new
  /// module, and then calls this again.
  std::function<void(Module&)> prepare;
  /// If set, the text is that of the functions that it accepts, with nothing around them.
  std::function<bool(const Symbol&)> showsOnly;
  CodeRewriter* rewriter = nullptr;
  Allocator allocator;         ///< Empty for linear scan.
  unsigned allocatorSeed = 0;  ///< Each other value makes linear scan break its ties otherwise.
  SavePolicy savePolicy;       ///< Unless it is empty, it places callee saves in place of Dataflow.
  std::vector<ExtraPass> extraPasses;
  Optimizer optimizer = Optimizer::Auto;
  /// If `threads` is 0, gives how many of the wanted ones it may have beside the caller's own.
  std::function<unsigned(unsigned wanted)> grantThreads;
  /// If set, it gets the assembly of the object that is made.
  std::string* listing = nullptr;

  bool makesCode() const { return emit == Emit::Object || emit == Emit::Assembly; }
  Surroundings surroundings() const {
    return {isWholeProgram, isPositionIndependent, linksLibraries};
  }
};

struct PassTime {
  std::string name;
  std::chrono::nanoseconds time{};
};

struct StackUse {
  std::string function;
  Location origin;  ///< In Tenon's own input.
  uint64_t bytes;
  bool isDynamic;
};

struct CompileResult {
  std::string output;  ///< The object file's bytes, or text.
  std::vector<PassTime> passTimes;
  /// Both are in the order of the functions.
  std::vector<Warning> warnings;
  std::vector<StackUse> stackUses;  ///< If CompileOptions::reportsStackUse.
  bool needsCxxLibrary = false;     ///< Only compileInputs() finds that out.
};

/// The output is the same for any number of threads. It may add bridges to `module`, so a module
/// is compiled only once. One that hasAssembly gives text in place of an object, which
/// compileModule() goes on to assemble.
CompileResult compile(Module& module, const CompileOptions& options);

}  // namespace tenon
