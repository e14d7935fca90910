// Borrows idle job slots from make (GNU make's manual, "POSIX Jobserver Interaction").
//
// A slot is a byte in a pipe, which whoever takes it must write back.
#pragma once

#include <string>

#include "tenon/ir/support/descriptor.h"

namespace tenon {

class JobServer {
 public:
  /// Make one before opening any file, which could otherwise have the number of the pipe.
  JobServer();
  ~JobServer() { giveBack(); }
  JobServer(const JobServer&) = delete;
  JobServer& operator=(const JobServer&) = delete;

  /// Never waits. Gives how many it now holds, which is none if make offers no pipe.
  unsigned borrow(unsigned wanted);
  void giveBack();

 private:
  Descriptor pipe_;
  std::string slots_;
};

}  // namespace tenon
