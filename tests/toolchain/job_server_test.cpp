#include "tenon/toolchain/system/job_server.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "tenon/tests/support/workspace.h"

namespace tenon::test {
namespace {

class JobSlots : public Workspace {
 protected:
  ~JobSlots() override { unsetenv("MAKEFLAGS"); }
  static void offer(const std::string& where) {
    setenv("MAKEFLAGS", fmt::format("k -j3 --jobserver-auth={} -- A=b", where).c_str(), 1);
  }
  static std::string drain(int pipe) {
    std::array<char, 8> slots{};
    return {slots.data(),
            static_cast<size_t>(std::max<ssize_t>(::read(pipe, slots.data(), slots.size()), 0))};
  }
};

TEST_F(JobSlots, AreBorrowedAsFarAsThereAreAnyAndGivenBack) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe2(ends.data(), O_NONBLOCK), 0);
  const Descriptor from(ends[0]), to(ends[1]);
  ASSERT_EQ(::write(to.number(), "ab", 2), 2);
  offer(fmt::format("{},{}", ends[0], ends[1]));
  {
    JobServer jobs;
    EXPECT_EQ(jobs.borrow(1), 1U);
    EXPECT_EQ(jobs.borrow(5), 2U);
    EXPECT_EQ(drain(from.number()), "");
  }
  EXPECT_EQ(drain(from.number()), "ab");
}

TEST_F(JobSlots, MayLieInANamedPipe) {
  ASSERT_EQ(mkfifo(pathOf("slots").c_str(), 0600), 0);
  const Descriptor pipe(open(pathOf("slots").c_str(), O_RDWR));
  ASSERT_EQ(::write(pipe.number(), "+", 1), 1);
  offer("fifo:" + pathOf("slots"));
  EXPECT_EQ(JobServer().borrow(3), 1U);
}

TEST_F(JobSlots, AreNotTakenFromAFileThatHasThePipesNumber) {
  write("file", "text");
  const Descriptor file(open(pathOf("file").c_str(), O_RDWR));
  offer(fmt::format("{0},{0}", file.number()));
  EXPECT_EQ(JobServer().borrow(3), 0U);
}

}  // namespace
}  // namespace tenon::test
