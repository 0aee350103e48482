package io.covey;

import static io.covey.Support.TIMEOUT;
import static io.covey.Support.assertStatus;
import static io.covey.Support.bytes;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ServerTest {
  @TempDir Path directory;

  @Test
  void aServerKeepsItsDataAndRefusesASecondUser() {
    ServerBuilder builder =
        Server.builder().dataDirectory(directory.resolve("new")).setting("clientPort", "0");
    Server server = builder.start();
    CompletableFuture<Void> joined =
        CompletableFuture.runAsync(server::join, task -> new Thread(task).start());
    try (server;
        Client client = Covey.connect(server.address())) {
      client.create("/kept", bytes("1"));
      assertStatus(Status.SERVER_FAILED, builder::start);
      assertFalse(joined.isDone());
    }
    joined.join();
    server.close();
    try (Server again = builder.start();
        Client client = Covey.connect(again.address())) {
      assertEquals("1", client.get("/kept").text());
    }
    assertStatus(Status.BAD_CONFIG, builder.setting("tickTime", "soon")::start);
  }

  @Test
  void oneThreadStartsAnEnsemble() throws IOException {
    ServerBuilder builder = Server.builder().setting("clientPort", "0");
    List<Integer> ports = freePorts(6);
    for (int id = 1; id <= 3; id++) {
      builder.setting("server." + id, "127.0.0.1:" + ports.get(id - 1) + ":" + ports.get(id + 2));
    }
    try (Server first = builder.id(1).dataDirectory(directory.resolve("1")).start()) {
      assertThrows(TimedOutException.class, () -> first.awaitServing(Duration.ofMillis(60)));
      try (Server second = builder.id(2).dataDirectory(directory.resolve("2")).start();
          Server third = builder.id(3).dataDirectory(directory.resolve("3")).start()) {
        first.awaitServing(TIMEOUT);
        try (Client writer = Covey.connect(second.address());
            Client reader = Covey.connect(third.address())) {
          writer.create("/shared");
          reader.sync();
          assertTrue(reader.exists("/shared").isPresent());
        }
      }
    }
  }

  private static List<Integer> freePorts(int count) throws IOException {
    if (count == 0) {
      return new ArrayList<>();
    }
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      List<Integer> ports = freePorts(count - 1);
      ports.add(socket.getLocalPort());
      return ports;
    }
  }
}
