// A profile: how often each function was entered, and which way each of its branches went.
//
// It speaks of the IR as it was read, before any pass, so it does not depend on the convention, the
// allocator or any other option. Counts of blocks and calls follow from those of the edges.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/ir/function.h"
#include "tenon/ir/support/source_text.h"

namespace tenon {

/// A digest of a function's blocks, edges and conditions, and of where its calls lie.
enum class FlowShape : uint64_t {};
FlowShape flowShapeOf(const Function& function);
/// Marks the shape of a function with vectors. A profile may lack it, if its recorder split them
/// into scalars as it read them, and then its digest says nothing of the function as it is read
/// now.
inline constexpr uint64_t kOfVectors = 0xFFFFULL << 48;
constexpr bool isOfVectors(FlowShape shape) { return (uint64_t(shape) & kOfVectors) == kOfVectors; }

struct FunctionProfile {
  struct Branch {
    BlockId block;
    Slice counts;  ///< One for each edge.
  };

  std::span<const uint64_t> countsOf(const Branch& branch) const {
    return branch.counts.in(counts);
  }
  void addBranch(BlockId block, std::span<const uint64_t> edgeCounts) {
    branches.push_back({block, appendTo(counts, edgeCounts)});
  }

  FlowShape shape{};
  uint64_t entries = 0;
  std::vector<Branch> branches;  ///< The blocks with several edges that ran, in order.
  std::vector<uint64_t> counts;
};

class Profile {
 public:
  /// Functions of several programs, or local to several files, may share a name.
  using Functions = std::map<std::string, std::vector<FunctionProfile>, std::less<>>;

  /// Adds the counts in a profile's text. Throws a located Error if it is damaged.
  void read(const SourceText& source);
  /// Adds to the counts of the function with this name and shape. Gives false, and changes nothing,
  /// if the two disagree on how many edges a block has.
  bool add(std::string_view name, FunctionProfile function);

  const Functions& functions() const { return functions_; }
  std::string text() const;

 private:
  Functions functions_;
};

}  // namespace tenon
