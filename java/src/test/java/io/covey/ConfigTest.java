package io.covey;

import static io.covey.Support.assertMentions;
import static io.covey.Support.assertStatus;
import static io.covey.Support.bytes;
import static io.covey.Support.eventually;
import static io.covey.Support.next;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.covey.junit.CoveyExtension;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.UnaryOperator;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Bad values, and values that a newer program wrote. */
@ExtendWith(CoveyExtension.class)
@SuppressWarnings("try")
class ConfigTest {
  private static final Codec<Integer> NUMBER = Codec.of(String::valueOf, Integer::valueOf);
  private static final List<String> BAD = List.of("{broken", "\"text\"", "");

  record Pool(int size) {}

  record Settings(int batch, Pool pool, List<Pool> spares, Map<String, Integer> quotas) {}

  @Test
  void theLastGoodValueSurvivesWhileAListenerBlocks(Client client) throws Exception {
    BlockingQueue<Integer> decoded = new LinkedBlockingQueue<>();
    Codec<Integer> observed =
        Codec.of(
            String::valueOf,
            json -> {
              decoded.add(Integer.valueOf(json));
              return Integer.valueOf(json);
            });
    Config<Integer> config = client.config("/n", observed, 10);
    CompletableFuture<Void> entered = new CompletableFuture<>();
    CompletableFuture<Void> gate = new CompletableFuture<>();
    config.onChange(
        value -> {
          entered.complete(null);
          gate.join();
        });
    entered.join();
    try {
      client.create("/n", bytes("40")); // Nobody reads this value.
      assertEquals(40, next(decoded));
      client.set("/n", bytes("\"oops\""));
      eventually(() -> config.error().isPresent());
      assertEquals(40, config.value());

      config.set(50);
      client.set("/n", bytes("\"oops\""));
      eventually(() -> config.error().isPresent());
      assertEquals(50, config.value());
    } finally {
      gate.complete(null);
    }
  }

  @Test
  void aBadValueIsLoggedThoughNobodyReads(Client client) throws Exception {
    BlockingQueue<String> lines = new LinkedBlockingQueue<>();
    Logger log = Logger.getLogger("io.covey");
    log.setFilter(
        record -> {
          String line = record.getLevel() + " " + new SimpleFormatter().formatMessage(record);
          return !line.contains("/logged") || !lines.add(line);
        });
    try {
      for (int i = 0; i < BAD.size(); i++) {
        String path = "/logged-" + i;
        try (Config<Integer> config = client.config(path, NUMBER, 0)) {
          config.set(1);
          client.set(path, bytes(BAD.get(i)));
          String line = next(lines);
          assertMentions("WARNING", line);
          assertMentions(path, line);
        }
      }
    } finally {
      log.setFilter(null);
    }
  }

  @Test
  void anUpdateRepairsFromTheLastGoodValue(Client client) {
    Config<Integer> config = client.config("/n", NUMBER, 10);
    client.create("/n");
    int expected = 10;
    for (String bad : BAD) {
      client.set("/n", bytes(bad));
      assertEquals(++expected, config.update(n -> n + 1));
      assertEquals(Integer.toString(expected), client.get("/n").text());
      assertEquals(Optional.empty(), config.error());
    }
    Config<String> raw = client.config("/n", Codec.JSON);
    client.set("/n", bytes("{broken"));
    assertEquals("[13]", raw.update(json -> "[" + json + "]"));
  }

  @Test
  void anUpdateFailsWithTheSessionInWhichItBegan(LocalCluster cluster, Client client) {
    Config<Integer> config = client.config("/n", NUMBER, 0);
    config.set(1);
    CompletableFuture<Void> expired = new CompletableFuture<>();
    client.onStateChange(
        state -> {
          if (state == State.EXPIRED) {
            expired.complete(null);
          }
        });
    UnaryOperator<Integer> outliveTheSession =
        old -> {
          cluster.expire(client);
          expired.join();
          client.sync(); // This waits for the next session.
          return old + 1;
        };
    assertStatus(Status.SESSION_EXPIRED, () -> config.update(outliveTheSession));
    assertEquals("1", client.get("/n").text());
    assertEquals(2, config.update(old -> old + 1));
  }

  @Test
  void aBadValueFailsTheOpenUntilItIsReplaced(Client client) {
    client.create("/n");
    for (String bad : BAD) {
      client.set("/n", bytes(bad));
      if (bad.isEmpty()) { // A node that was made as a parent holds no value yet.
        assertEquals(10, client.config("/n", NUMBER, 10).value());
      } else {
        assertStatus(Status.INVALID_JSON, () -> client.config("/n", NUMBER, 10));
      }
      assertStatus(Status.INVALID_JSON, () -> client.config("/n", NUMBER));
      client.setConfig("/n", NUMBER, 5);
      assertEquals(5, client.config("/n", NUMBER, 10).value());
    }
    assertStatus(Status.INVALID_JSON, () -> client.setConfig("/n", Codec.JSON, "{broken"));
  }

  @Test
  void aSlowListenerEndsOnTheNewestValue(Client client) throws Exception {
    Config<Integer> config = client.config("/n", NUMBER, 0);
    BlockingQueue<Integer> applied = new LinkedBlockingQueue<>();
    config.onChange(
        value -> {
          client.sync();
          applied.add(value);
        });
    for (int value = 1; value <= 50; value++) {
      config.set(value);
    }
    for (int last = -1; last != 50; ) {
      int value = next(applied);
      assertTrue(value > last);
      last = value;
    }
  }

  @Test
  void aWriteThatTimesOutSaysSo(LocalCluster cluster) {
    try (Client client =
        Covey.builder(cluster.address()).callTimeout(Duration.ofSeconds(1)).connect()) {
      Config<Integer> config = client.config("/n", NUMBER, 0);
      var pauses = cluster.servers().stream().map(cluster::pause).toList();
      String message = assertThrows(CoveyException.class, () -> config.set(1)).getMessage();
      pauses.forEach(LocalCluster.Fault::close);
      assertFalse(message.contains("cancel"), message);
    }
  }

  @Test
  void theGuidesCodecReadsAndKeepsANewerWritersKeys(Client client) throws Exception {
    ObjectMapper mapper =
        new ObjectMapper().disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);
    Codec<Settings> codec =
        Codec.of(mapper::writeValueAsString, json -> mapper.readValue(json, Settings.class));
    String stored =
        """
        {"b\\u0061tch": 1, "note": "a,\\"}:[", "pool": {"size": 2, "idle": [1, {"x": null}]},
         "spares": [{"size": 3, "zone": "a"}], "quotas": {"kept": 1, "gone": 2}}
        """;
    client.create("/settings", bytes(stored));
    Config<Settings> config = client.config("/settings", codec);
    config.update(old -> new Settings(5, new Pool(6), old.spares(), Map.of("kept", 1)));

    String expected =
        """
        {"batch": 5, "note": "a,\\"}:[", "pool": {"size": 6, "idle": [1, {"x": null}]},
         "spares": [{"size": 3, "zone": "a"}], "quotas": {"kept": 1}}
        """;
    String published = client.get("/settings").text();
    assertEquals(mapper.readTree(expected), mapper.readTree(published));
    assertFalse(published.contains("u0061"), published);
  }
}
