#include "tenon/lab/counts/counting_runtime.h"

#include <fmt/core.h>

#include "tenon/ir/text/text.h"
#include "tenon/pipeline/pipeline.h"

namespace tenon {
namespace {

// It calls libc by names that no C program would take for its own. Each $NAME is replaced.
constexpr std::string_view kThreads = R"(
declare @__open64(ptr, i32, ...) -> i32
declare @__write(i32, ptr, ptr) -> ptr
declare @__close(i32) -> i32
declare @lseek64(i32, i64, i32) -> i64
declare @mmap64(ptr, ptr, i32, i32, i32, i64) -> ptr
declare @_exit(i32)
declare @pthread_atfork(ptr, ptr, ptr) -> i32
declare @pthread_setcancelstate(i32, ptr) -> i32

struct Thread {
  next: ptr
  owner: ptr                 # The address of its @self.
  block: ptr
  base: ptr                  # The stack pointer before its first call of counted code.
  depth: ptr                 # How many activations are open.
  resident: ptr              # How many of those have their windows in registers.
  frames: [$FRAMES x ptr]    # The stack pointer on entry to each.
}

hidden threadlocal data @tenon.counts.block = ptr 0
hidden threadlocal data @tenon.counts.stack_limit = ptr -1
internal threadlocal data @self = ptr 0
internal data @threads = ptr 0
internal data @watchesForks = i32 0
internal data @zeros = zero $BLOCK_BYTES
private constant @path = $PATH
private constant @complaint = "tenon: error: the program cannot reach its counters\n"

internal function @require(%works: i1) {
  branch %works, fine, broken
broken:
  call @__write(2, @complaint, 52)
  call @_exit(125)
fine:
  return
}

# An append is atomic, so each thread of each process gets a block of its own.
internal function @newBlock() -> ptr {
  %cancels = local i32
  call @pthread_setcancelstate(1, %cancels)           # PTHREAD_CANCEL_DISABLE
  %file = call @__open64(@path, 0x80402)              # O_RDWR | O_APPEND | O_CLOEXEC
  %written = call @__write(%file, @zeros, $BLOCK_BYTES)
  %isWhole = cmp eq %written, $BLOCK_BYTES
  call @require(%isWhole)
  %start = call @lseek64(%file, -$BLOCK_BYTES, 1)     # SEEK_CUR
  %block = call @mmap64(null, $BLOCK_BYTES, 3, 1, %file, %start)  # To read and write; shared.
  %isMapped = cmp ne %block, -1
  call @require(%isMapped)
  call @__close(%file)
  %before: i32 = load %cancels
  call @pthread_setcancelstate(%before, %cancels)
  return %block
}

# A thread whose variables lie where an earlier one's did has outlived it, and inherits its block.
internal function @findThread(%owner: ptr) -> ptr {
  %thread: ptr = load acquire @threads
search:
  %isNew = cmp eq %thread, null
  branch %isNew, make, compare
compare:
  %other: ptr = load %thread + offsetof(Thread, owner)
  %isFound = cmp eq %other, %owner
  branch %isFound, done, skip
skip:
  %thread = load %thread + offsetof(Thread, next)
  jump search
make:
  %thread = call @mmap64(null, sizeof(Thread), 3, 0x4022, -1, 0)  # Private, and not reserved.
  %isMapped = cmp ne %thread, -1
  call @require(%isMapped)
  %block = call @newBlock()
  store %thread + offsetof(Thread, block), %block
  store %thread + offsetof(Thread, owner), %owner
link:
  %first: ptr = load acquire @threads
  store %thread + offsetof(Thread, next), %first
  %seen = cmpxchg @threads, %first, %thread
  %isLinked = cmp eq %seen, %first
  branch %isLinked, done, link
done:
  return %thread
}

internal function @become(%thread: ptr) {
  %block: ptr = load %thread + offsetof(Thread, block)
  call @adopt(%block)
  %variable = threadaddress @tenon.counts.block
  store volatile %variable, %block
  %self = threadaddress @self
  store volatile %self, %thread
  return
}

internal function @thisThread() -> ptr {
  %self = threadaddress @self
  %thread: ptr = load %self
  return %thread
}

# All the blocks so far are still the parent's.
internal function @startChild() {
  %thread = call @thisThread()
  store @threads, %thread
  %isCounting = cmp ne %thread, null
  branch %isCounting, renew, done
renew:
  %block = call @newBlock()
  store %thread + offsetof(Thread, block), %block
  store %thread + offsetof(Thread, next), ptr 0
  call @become(%thread)
done:
  return
}

internal function @startThread(%stack: ptr) -> ptr {
  %self = threadaddress @self
  %thread = call @findThread(%self)
  %base = add %stack, $ENTRY_BYTES
  store %thread + offsetof(Thread, base), %base
  store %thread + offsetof(Thread, depth), ptr 0
  store %thread + offsetof(Thread, resident), ptr 0
  call @become(%thread)
  %watched = atomic xchg @watchesForks, i32 1
  %isFirst = cmp eq %watched, 0
  branch %isFirst, watch, done
watch:
  call @pthread_atfork(null, null, @startChild)
done:
  return %thread
}

internal function @deeper(%stack: ptr) {
  %limit = threadaddress @tenon.counts.stack_limit
  %thread = call @thisThread()
  %isNew = cmp eq %thread, null
  branch %isNew, start, known
start:
  %thread = call @startThread(%stack)
  jump record
known:
  %lowest: ptr = load %limit
  %step = sub %lowest, %stack
  %isSameStack = cmp ult %step, 0x1000_0000
  branch %isSameStack, record, done
record:
  store volatile %limit, %stack
  %base: ptr = load %thread + offsetof(Thread, base)
  %bytes = sub %base, %stack
  %block: ptr = load %thread + offsetof(Thread, block)
  %deepest: ptr = load %block + $DEEPEST
  %isDeepest = cmp sgt %bytes, %deepest
  %greater = select %isDeepest, %bytes, %deepest
  store %block + $DEEPEST, %greater
done:
  return
}
)";

// The ways to make a process that run no pthread_atfork handler. These definitions are weak, so
// that a program's own win.
constexpr std::string_view kRawForks = R"(
declare @__getpid() -> i32
declare @__real__Fork() -> i32
declare @__real_syscall(ptr, ...) -> ptr
declare @__clone(ptr, ptr, i32, ptr, ...) -> i32

internal function @noticeChild(%mayBeChild: i1, %parent: i32) {
  branch %mayBeChild, ask, done
ask:
  %process = call @__getpid()
  %isChild = cmp ne %process, %parent
  branch %isChild, child, done
child:
  call @startChild()
done:
  return
}

weak function @__wrap__Fork() -> i32 signext {
  %parent = call @__getpid()
  %child = call @__real__Fork()
  %isZero = cmp eq %child, 0
  call @noticeChild(%isZero, %parent)
  return %child
}

weak function @__wrap_syscall(%number: ptr, %a: ptr, %b: ptr, %c: ptr, %d: ptr, %e: ptr, %f: ptr,
                              %g: ptr) -> ptr {
  %parent = call @__getpid()
  %result = call @__real_syscall(%number, %a, %b, %c, %d, %e, %f, %g)
  %isZero = cmp eq %result, 0
  call @noticeChild(%isZero, %parent)
  return %result
}

struct Start { entry: ptr, argument: ptr, flags: i32 }

internal function @startClone(%start: ptr) -> i32 signext {
  %flags: i32 = load %start + offsetof(Start, flags)
  %sharing = and %flags, 0x80100              # CLONE_SETTLS | CLONE_VM
  switch %sharing, run, 0: process, 0x100: twin
process:                                      # It has a stack of its own, like a new thread.
  store @threads, ptr 0
  %self = threadaddress @self
  store volatile %self, ptr 0
  %limit = threadaddress @tenon.counts.stack_limit
  store volatile %limit, ptr -1
  jump run
twin:                                         # Its thread-local variables are its parent's.
  %block = call @newBlock()
  call @adopt(%block)
run:
  %entry: ptr = load %start + offsetof(Start, entry)
  %argument: ptr = load %start + offsetof(Start, argument)
  %status: i32 = call %entry(%argument)
  return %status
}

# Programs use this name for functions of their own, which --wrap would capture too.
weak function @clone(%entry: ptr, %stack: ptr, %flags: i32 signext, %argument: ptr, %parentId: ptr,
                     %tls: ptr, %childId: ptr) -> i32 signext {
  %hasEntry = cmp ne %entry, null
  %hasStack = cmp ne %stack, null
  %isValid = and %hasEntry, %hasStack
  branch %isValid, divert, make
divert:
  %stack = sub %stack, sizeof(Start)
  %stack = and %stack, -16
  store %stack + offsetof(Start, entry), %entry
  store %stack + offsetof(Start, argument), %argument
  store %stack + offsetof(Start, flags), %flags
  %entry = @startClone
  %argument = %stack
make:
  %child = call @__clone(%entry, %stack, %flags, %argument, %parentId, %tls, %childId)
  return %child
}
)";

// As on SPARC, one window is kept free, and a trap moves one window.
constexpr std::string_view kWindows = R"(
internal function @count(%thread: ptr, %offset: ptr) {
  %block: ptr = load %thread + offsetof(Thread, block)
  %counter = add %block, %offset
  %old: i64 = load %counter
  %new = add %old, 1
  store %counter, %new
  return
}

internal function @frameAt(%thread: ptr, %depth: ptr) -> ptr {
  %index = and %depth, $FRAMES - 1
  %offset = mul %index, sizeof(ptr)
  %moved = add %thread, %offset
  %frame = add %moved, offsetof(Thread, frames)
  return %frame
}

internal function @enter(%stack: ptr) {
  %thread = call @thisThread()
  %depth: ptr = load %thread + offsetof(Thread, depth)
  %deeper = add %depth, 1
  store %thread + offsetof(Thread, depth), %deeper
  %frame = call @frameAt(%thread, %deeper)
  store %frame, %stack
  %resident: ptr = load %thread + offsetof(Thread, resident)
  %isFull = cmp sge %resident, $WINDOWS - 1
  branch %isFull, overflow, take
overflow:
  call @count(%thread, $OVERFLOWS)
  return
take:
  %more = add %resident, 1
  store %thread + offsetof(Thread, resident), %more
  return
}

# Ends the activations deeper than %depth. The one that goes on needs its window.
internal function @returnTo(%thread: ptr, %depth: ptr) {
  %old: ptr = load %thread + offsetof(Thread, depth)
  %ended = sub %old, %depth
  %resident: ptr = load %thread + offsetof(Thread, resident)
  %left = sub %resident, %ended
  %isGone = cmp sle %left, 0
  %goesOn = cmp sgt %depth, 0
  %underflows = and %isGone, %goesOn
  branch %underflows, underflow, done
underflow:
  call @count(%thread, $UNDERFLOWS)
  %left = 1
done:
  store %thread + offsetof(Thread, depth), %depth
  store %thread + offsetof(Thread, resident), %left
  return
}

internal function @leave(%stack: ptr) {
  %thread = call @thisThread()
  %depth: ptr = load %thread + offsetof(Thread, depth)
  %outer = sub %depth, 1
  call @returnTo(%thread, %outer)
  return
}

# Whatever was entered at or below this stack pointer is over.
internal function @resume(%stack: ptr) {
  %thread = call @thisThread()
  %depth: ptr = load %thread + offsetof(Thread, depth)
next:
  %frame = call @frameAt(%thread, %depth)
  %entered: ptr = load %frame
  %isOver = cmp ule %entered, %stack
  %isInner = cmp sgt %depth, 1
  %drops = and %isOver, %isInner
  branch %drops, drop, done
drop:
  %depth = sub %depth, 1
  jump next
done:
  call @returnTo(%thread, %depth)
  return
}
)";

constexpr std::string_view kPrefix = "tenon.counts.";
constexpr std::array<std::string_view, 4> kHandlers{"deeper", "enter", "leave", "resume"};
/// A power of two. A longjmp over more activations than this is not modelled exactly.
constexpr size_t kRememberedFrames = 1 << 20;

void replaceAll(std::string& text, std::string_view name, const std::string& value) {
  for (size_t at = text.find(name); at != std::string::npos; at = text.find(name, at)) {
    text.replace(at, name.size(), value);
  }
}

/// Gives the functions that stand for stubs their real code.
class StubWriter final : public CodeRewriter {
 public:
  explicit StubWriter(const Counters& counters) : counters_(counters) {}

  void rewrite(CodeList& code, const Frame& /*frame*/) override {
    const Function& function = *code.function->source;
    const std::string_view name = function.module->symbols[function.symbol].name;
    if (!name.starts_with(kPrefix)) return;
    code.operations.clear();
    counters_.writeStub(function.module->find(name.substr(kPrefix.size())), code);
  }

 private:
  const Counters& counters_;
};

}  // namespace

size_t blockBytesFor(size_t counters) {
  constexpr size_t kLargestPage = 1 << 16;
  return alignUp(counters * sizeof(uint64_t), kLargestPage);
}

ProbeSymbols declareCountingRuntime(Module& module, bool modelsWindows) {
  const auto declare = [&](std::string_view name, SymbolKind kind) {
    const SymbolId id = module.runtimeSymbol(fmt::format("{}{}", kPrefix, name), kind);
    module.symbols[id].isThreadLocal = kind == SymbolKind::Data;
    return id;
  };
  const auto stub = [&](size_t number) {
    const bool isWanted = number == 0 || modelsWindows;
    return isWanted ? declare(kHandlers[number], SymbolKind::Function) : SymbolId();
  };
  return {declare("block", SymbolKind::Data),
          declare("stack_limit", SymbolKind::Data),
          stub(0),
          stub(1),
          stub(2),
          stub(3)};
}

void addCountingRuntime(std::vector<LinkItem>& items, const Target& target, size_t blockBytes,
                        unsigned windows, std::string_view file) {
  const Counters& counters = *target.counters();
  std::string text = fmt::format("{}{}{}{}\n", kThreads, kRawForks, kWindows, counters.adoption());
  for (const std::string_view handler : kHandlers) {
    text += fmt::format("hidden function @{}{}() {{\ncall @{}(null)\nreturn\n}}\n", kPrefix,
                        handler, handler);
  }
  const RegisterFile& registers = target.registers;
  const std::array<std::pair<std::string_view, size_t>, 7> numbers{{
      {"$BLOCK_BYTES", blockBytes},
      {"$ENTRY_BYTES", registers.linkRegister ? 0 : registers.wordBytes},
      {"$WINDOWS", windows},
      {"$FRAMES", windows == 0 ? 1 : kRememberedFrames},
      {"$DEEPEST", kDeepestStack * sizeof(uint64_t)},
      {"$OVERFLOWS", kOverflows * sizeof(uint64_t)},
      {"$UNDERFLOWS", kUnderflows * sizeof(uint64_t)},
  }};
  for (const auto& [name, number] : numbers) replaceAll(text, name, std::to_string(number));
  replaceAll(text, "$PATH", cStringItems(file));

  Module module(target.pointerBits());
  readTenon(SourceText::fromString("counting-runtime.tn", text), module);
  StubWriter stubs(counters);
  const CompileOptions options{.target = &target, .convention = "platform", .rewriter = &stubs};
  // It comes last, lest its weak definitions keep an archive's own out.
  items.push_back({"counting-runtime", compile(module, options).output});
  items.push_back({"-Wl,--wrap=_Fork,--wrap=syscall"});
}

std::string cStringItems(std::string_view text) {
  std::string items = "i8 ";
  for (const unsigned char byte : text) items += fmt::format("{}, ", byte);
  return items + '0';
}

}  // namespace tenon
