package io.covey;

import static io.covey.Support.TIMEOUT;
import static io.covey.Support.assertMentions;
import static io.covey.Support.bytes;
import static io.covey.Support.eventually;
import static io.covey.Support.failureOf;
import static io.covey.Support.next;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.covey.junit.CoveyExtension;
import java.nio.file.Path;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Properties;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Configs in other formats than JSON, with versions, fences and a local copy. */
@ExtendWith(CoveyExtension.class)
class CodecTest {
  private static final Codec<Integer> NUMBER = Codec.of(String::valueOf, Integer::valueOf);

  @BeforeAll
  static void shareOneCluster(LocalCluster cluster) {}

  @Test
  void propertiesAreReadAsEditorsSaveThem(Client client) {
    client.create("/properties", bytes("\uFEFFhost = büro\r\n# A comment\r\nbatch: 5\r\n"));
    Config<Properties> config = client.config("/properties", Codec.PROPERTIES);
    assertEquals(Map.of("host", "büro", "batch", "5"), config.value());
    config.update(
        old -> {
          old.setProperty("#motto", "a\nb");
          return old;
        });
    assertEquals("\\#motto=a\\nb\nbatch=5\nhost=büro\n", client.get("/properties").text());
  }

  @Test
  void eachRefusedValueIsReported(Client client) throws Exception {
    Codec<String> lenient = Codec.of(text -> text, text -> text.isEmpty() ? null : text);
    Config<String> config = client.config("/refused", lenient, "none");
    BlockingQueue<CoveyException> errors = new LinkedBlockingQueue<>();
    config.onError(errors::add);
    config.set("good: yes");
    client.set("/refused", new byte[] {(byte) 0xff});
    assertMentions("not UTF-8", next(errors).getMessage());
    client.set("/refused", bytes(""));
    assertMentions("no value", next(errors).getMessage());
    assertEquals("good: yes", config.value());
    assertEquals(0, config.version());
  }

  @Test
  void aWriteMayNeedAVersionAndAHold(Client client) {
    Config<Integer> config = client.async().config("/versioned", NUMBER, 0).join();
    assertEquals(Config.MISSING, config.version());
    config.set(1, Config.MISSING);
    config.set(1, 0);
    assertEquals(1, config.version());
    assertInstanceOf(ConflictException.class, failureOf(config.setAsync(2, 0)));

    Hold hold = client.lock("/writer", TIMEOUT);
    assertEquals(2, config.update(old -> old + 1, hold));
    client.delete(hold.node());
    assertThrows(LockLostException.class, () -> config.set(9, Covey.ANY_VERSION, hold));
    assertInstanceOf(LockLostException.class, failureOf(config.updateAsync(old -> 9, hold)));
    assertEquals("2", client.get("/versioned").text());
  }

  @Test
  void asyncUpdatesAllCount(Client client) {
    Config<Integer> config = client.config("/counted", NUMBER, 0);
    var updates = Stream.generate(() -> config.updateAsync(old -> old + 1)).limit(20).toList();
    assertEquals(20, updates.stream().map(CompletableFuture::join).distinct().count());
    assertInstanceOf(
        NumberFormatException.class, failureOf(config.updateAsync(old -> Integer.valueOf("x"))));
    assertEquals(20, config.value());
  }

  @Test
  void aProgramStartsFromTheLastValueThatItAccepted(@TempDir Path directory) throws Exception {
    Path cache = directory.resolve("cache");
    try (LocalCluster own = LocalCluster.start(1)) {
      Client client = own.client();
      Config<Integer> config = client.cachedConfig("/n", NUMBER, cache, 0);
      config.set(7);
      client.set("/n", bytes("broken"));
      eventually(() -> config.error().isPresent());
      client.close();

      own.kill(own.servers().get(0));
      try (Client restarted = Covey.builder(own.address()).connectInBackground()) {
        Config<Integer> cached = restarted.cachedConfig("/n", NUMBER, cache);
        assertEquals(7, cached.value());
        assertTrue(cached.stale());
      }
      ClientBuilder mistyped = Covey.builder(own.address()).option("typo", "");
      assertThrows(IllegalArgumentException.class, mistyped::connectInBackground);
    }
  }

  @Test
  void aFailedTransactionNamesItsOperation(Client client) {
    Op create = Op.create("/first", null);
    var failure =
        assertThrows(NoNodeException.class, () -> client.transaction(create, Op.delete("/absent")));
    assertEquals(OptionalInt.of(1), failure.failedOperation());
    failure = assertThrows(NoNodeException.class, () -> client.get("/absent"));
    assertEquals(OptionalInt.empty(), failure.failedOperation());
  }
}
