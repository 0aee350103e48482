#include <gtest/gtest.h>

#include <filesystem>
#include <system_error>

#include "core/base/limits.hpp"
#include "core/os/posix_disk.hpp"
#include "core/runtime/server/embedded.hpp"
#include "tests/core/support/support.hpp"

namespace covey::test {
namespace {

namespace fs = std::filesystem;
using os::open_disk;
using runtime::EmbeddedServer;

class RealServer : public testing::Test {
 public:
  RealServer() { start(); }

  config::Source source(const std::string& directory, const std::string& port = "0") const {
    return {.overrides = {{"dataDir", temp.path(directory)},
                          {"clientPort", port},
                          {"4lw.commands.whitelist", "ruok"}}};
  }

  void start() {
    server.emplace(source("new/data"), Logger{});
    ASSERT_TRUE(server->wait_until_serving(kTestTimeout));
    address = server->address();
  }

  std::string port() const { return address.substr(address.find(':') + 1); }

  TempDirectory temp;
  std::optional<EmbeddedServer> server;
  std::string address;
};

TEST_F(RealServer, KeepsItsDataAcrossARestart) {
  ASSERT_TRUE(Session(address).create("/kept"));
  EXPECT_FALSE(server->wait_until_stopped({}));
  server->stop();
  EXPECT_TRUE(server->wait_until_stopped(Duration::max()));
  EXPECT_THROW(Socket{address}, std::system_error);
  start();
  EXPECT_TRUE(Session(address).exists("/kept"));
}

TEST_F(RealServer, IsPrivateByDefault) {
  EXPECT_TRUE(address.starts_with("127.0.0.1:"));
  ASSERT_TRUE(Session(address).create("/secret"));
  for (const auto& entry : fs::recursive_directory_iterator(temp.path("new"))) {
    EXPECT_EQ(entry.status().permissions() & ~fs::perms::owner_all, fs::perms::none) << entry;
  }
}

TEST_F(RealServer, SharesNeitherItsDirectoryNorItsPort) {
  EXPECT_CONTAINS(
      message_of<storage::StorageError>([&] { EmbeddedServer(source("new/data/"), Logger{}); }),
      "in use by another server");
  EXPECT_CONTAINS(
      message_of<std::system_error>([&] { EmbeddedServer(source("other", port()), Logger{}); }),
      address + " (see clientPort");
}

TEST_F(RealServer, AnswersAFourLetterWordFollowedByANewlineAndAHalfClose) {
  Socket socket(address);
  socket.send("ruok\n");
  socket.finish_sending();
  EXPECT_EQ(socket.receive_all(), "imok");
}

TEST_F(RealServer, AFinalReplyIsNotLostToAReset) {
  Socket socket(address);
  EXPECT_TRUE(socket.send("ruok" + Bytes(8 * kMiB, 'x')));
  EXPECT_EQ(socket.receive_all(), "imok");
  EXPECT_TRUE(socket.ended());
  EXPECT_FALSE(socket.was_reset());
}

TEST_F(RealServer, ABadFrameCostsOnlyItsOwnConnection) {
  Session bystander(address);
  for (const std::int32_t length : {-1, 0x7FFF'FFFF, 0x10'0000}) {
    Session sender(address);
    sender.socket.send(encode(length));
    EXPECT_EQ(sender.socket.receive_all(), "");
    EXPECT_TRUE(sender.socket.ended());
  }
  EXPECT_TRUE(bystander.create("/fine"));
}

TEST_F(RealServer, AClientThatReadsLateGetsEverythingAndDelaysNobody) {
  constexpr int kReads = 100;
  const Bytes value(500 * kKiB, 'v');
  Session slow(address);
  ASSERT_TRUE(slow.create("/large", value));
  for (int read = 0; read < kReads; ++read) {
    slow.socket.send(
        slow.request(protocol::Opcode::get_data, protocol::ReadRequest{"/large", false}));
  }
  EXPECT_TRUE(Session(address).create("/meanwhile"));
  for (int read = 0; read < kReads; ++read) {
    const Bytes frame = slow.frame().value_or("");
    Reader reader(frame);
    ASSERT_EQ(reader.read<protocol::ReplyHeader>().xid, read + 2);
    ASSERT_TRUE(reader.read<BytesView>() == value);
  }
}

TEST(PosixDisk, AnOpenFileSurvivesItsReplacement) {
  const TempDirectory temp;
  const auto disk = open_disk(temp.path("disk"));
  EXPECT_EQ(disk->open("a"), nullptr);
  const auto first = disk->create("a");
  first->write(2, "old");
  first->sync();
  disk->create("a")->write(0, "new");
  disk->rename("a", "b");
  disk->sync();
  EXPECT_EQ(disk->list(), std::vector<std::string>{"b"});
  EXPECT_EQ(disk->open("b")->read(1, 10), "ew");
  EXPECT_EQ(first->size(), 5);
  EXPECT_EQ(first->read(0, 5), Bytes("\0\0old", 5));
  EXPECT_CONTAINS(message_of<storage::StorageError>([&] { disk->rename("a", "c"); }),
                  "disk/a\": No such file");
}

TEST(PosixDisk, ClosesAFreshDirectoryToOthersButNotASharedOne) {
  const TempDirectory temp;
  const auto mode_after_writing = [&](const std::string& directory, const std::string& file) {
    temp.write(directory + "/" + file, "1");
    fs::permissions(temp.path(directory), fs::perms{0755});
    std::ignore = open_disk(temp.path(directory))->create("first");
    return fs::status(temp.path(directory)).permissions();
  };
  EXPECT_EQ(mode_after_writing("fresh", "myid"), fs::perms{0700});
  EXPECT_EQ(mode_after_writing("shared", "notes"), fs::perms{0755});
}

}  // namespace
}  // namespace covey::test
