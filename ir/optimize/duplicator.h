// Copies blocks within a function, and restores SSA form afterwards.
//
// A value that is copied has several definitions. Each stores it in a new local, each use in
// another block loads that, and promoteLocals() places the phis. Until finish(), the old blocks
// stay as they were, so one analysis serves any number of copies.
#pragma once

#include "tenon/ir/copier.h"
#include "tenon/ir/edit.h"

namespace tenon {

/// Whether a second copy of it may exist in the function.
bool canBeDuplicated(const Instruction& instruction);

class Duplicator {
 public:
  explicit Duplicator(Function& function)
      : function_(function), builder_(function), copier_(function, builder_) {}

  /// Leads `from` to one new block in place of the first of `path`, which does all their work. It
  /// ends in a jump to `target`; or, if that is none, as the last of them does.
  void copyPath(BlockId from, std::span<const BlockId> path, BlockId target = {});
  /// Leads `from` through `count` copies of a loop that has no other inside it, and then to the
  /// loop itself. `blocks` are in reverse postorder, and only the last leads back to the first.
  void peel(BlockId from, std::span<const BlockId> blocks, unsigned count);
  /// Says whether anything was copied.
  bool finish();

 private:
  struct Definition {
    Value original;
    Value copy;
    BlockId block;
  };
  struct Redirection {
    BlockId from;
    BlockId old;
    BlockId target;
  };

  void define(Value original, Value copy);
  void enter(BlockId block, BlockId from);
  void copyBody(BlockId block);
  void copyTerminator(BlockId block, const std::function<BlockId(BlockId)>& copyOf);
  void noteExit(BlockId block, BlockId target);
  void forgetSince(size_t definition);
  void restoreSsa();

  Function& function_;
  Builder builder_;
  Copier copier_;
  Vector<Definition> definitions_;
  Vector<Redirection> redirections_;
  Vector<PhiRetarget> exits_;
};

}  // namespace tenon
