// What a program outside the tree adds to Tenon, and the command line that then offers it.
//
//   int main(int argc, char** argv) {
//     tenon::Extensions extensions;
//     extensions.addAllocator("mine", allocate);
//     return tenon::runCommandLine(argc, argv, extensions);
//   }
//
// Whatever is added is called on several threads at once, each time for another function.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tenon/pipeline/pipeline.h"

namespace tenon {

/// The values of one option, by name. The first is the default.
template <class T>
using Choices = std::vector<std::pair<std::string, T>>;

/// Starts with what is built in. Adding a name that is taken throws an Error.
class Extensions {
 public:
  Extensions();

  /// For `--regalloc NAME`.
  void addAllocator(std::string name, Allocator allocator);
  /// For `--saves NAME`.
  void addSavePolicy(std::string name, SavePolicy policy);
  /// It runs unless `--NAME off` is given.
  void addPass(ExtraPass pass);

  const Choices<Allocator>& allocators() const { return allocators_; }
  /// It starts with an empty one for each SavePlacement.
  const Choices<SavePolicy>& savePolicies() const { return savePolicies_; }
  const std::vector<ExtraPass>& passes() const { return passes_; }

 private:
  Choices<Allocator> allocators_;
  Choices<SavePolicy> savePolicies_;
  std::vector<ExtraPass> passes_;
};

/// A pass over the IR. The analyses that later passes need are made again after it.
ExtraPass irPass(std::string name, std::function<void(Function&)> run,
                 std::string after = "promote locals");
/// A pass over machine code; by default, while it is in SSA form over virtual registers.
ExtraPass machinePass(std::string name, std::function<void(MachineFunction&)> run,
                      std::string after = "select");
/// Has `write` given the text of each function, in whatever form it has after `pass`, which may be
/// "all". Hyphens stand for spaces. Throws a UsageError unless that pass runs under `options`.
void printAfter(CompileOptions& options, const std::string& pass,
                const std::function<void(const std::string&)>& write);

/// All that the program `tenon` does, with `extensions`. Gives the exit status. It is meant to be
/// the whole of `main`, and so prints, and resets SIGCHLD and SIGXFSZ.
int runCommandLine(int argc, const char* const* argv, const Extensions& extensions = {});

}  // namespace tenon
