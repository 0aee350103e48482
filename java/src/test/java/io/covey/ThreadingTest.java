package io.covey;

import static io.covey.CreateOption.EPHEMERAL;
import static io.covey.CreateOption.SEQUENTIAL;
import static io.covey.Support.TIMEOUT;
import static io.covey.Support.bytes;
import static io.covey.Support.eventually;
import static io.covey.Support.failureOf;
import static io.covey.Support.inThread;
import static io.covey.Support.next;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.covey.junit.CoveyExtension;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.function.Executable;

/** Listeners, interrupts, closing and garbage collection, at the worst moments. */
@ExtendWith(CoveyExtension.class)
class ThreadingTest {
  @Test
  void aListenerMayBlockThrowAndCloseItsClient(Client client) throws Exception {
    BlockingQueue<Object> seen = new LinkedBlockingQueue<>();
    client.onStateChange(seen::add);
    client.watch(
        "/n",
        event -> {
          seen.add(client.get("/n").text() + client.async().get("/n").join().text());
          if (event.kind() == WatchEvent.Kind.CREATED) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("thrown on purpose");
          }
          client.close();
        });
    client.create("/n", bytes("a"));
    assertEquals("aa", next(seen));
    client.set("/n", bytes("b"));
    assertEquals("bb", next(seen));
    assertEquals(State.CLOSED, next(seen));
  }

  @Test
  void closingDoesNotWaitForABusyListener(Client client) {
    CompletableFuture<Void> entered = new CompletableFuture<>();
    CompletableFuture<Void> gate = new CompletableFuture<>();
    client.watch(
        "/n",
        event -> {
          entered.complete(null);
          gate.join();
        });
    client.create("/n");
    entered.join();
    client.close();
    assertEquals(State.CLOSED, client.state());
    gate.complete(null);
  }

  @Test
  void dependentActionsMayBlock(Client client) {
    Hold hold = client.lock("/job", TIMEOUT);
    int count = 2 * Runtime.getRuntime().availableProcessors() + 2;
    List<CompletableFuture<Void>> blocked = new ArrayList<>();
    Hold gate = client.lock("/gate", TIMEOUT);
    for (int i = 0; i < count; i++) {
      blocked.add(
          client
              .async()
              .sharedLock("/gate", TIMEOUT)
              .thenRun(() -> client.sharedLock("/job", TIMEOUT)));
    }
    gate.close();
    client.async().sharedLock("/gate", TIMEOUT).join();
    hold.closeAsync().join();
    blocked.forEach(CompletableFuture::join);
  }

  @Test
  void anInterruptEndsEveryUnlimitedWait(LocalCluster cluster, Client client) throws Exception {
    client.lock("/job", TIMEOUT);
    int holding = Support.nodesUnder(client, "/job");
    View<?> view = client.subtree("/job");
    LocalCluster.Server dead = cluster.followers().get(0);
    cluster.kill(dead);

    assertInterruptible(
        () -> Covey.builder(dead.address()).connectTimeout(Covey.FOREVER).connect());
    assertInterruptible(() -> client.lock("/job", Covey.FOREVER));
    assertInterruptible(() -> client.barrier("/start", 2, Covey.FOREVER));
    assertInterruptible(() -> view.await(value -> false, Covey.FOREVER));
    eventually(() -> Support.nodesUnder(client, "/job") == holding);
    eventually(() -> Support.nodesUnder(client, "/start") == 0);

    cluster.kill(cluster.leader());
    assertInterruptible(cluster::leader);
  }

  private static void assertInterruptible(Executable wait) throws Exception {
    CompletableFuture<Boolean> stillInterrupted = new CompletableFuture<>();
    Thread thread =
        new Thread(
            () -> {
              try {
                wait.execute();
              } catch (InterruptException e) {
                stillInterrupted.complete(Thread.interrupted());
              } catch (Throwable e) {
                stillInterrupted.completeExceptionally(e);
              }
            });
    thread.start();
    eventually(() -> Arrays.stream(thread.getStackTrace()).anyMatch(ThreadingTest::isNativeWait));
    thread.interrupt();
    assertTrue(stillInterrupted.get(5, TimeUnit.SECONDS));
  }

  private static boolean isNativeWait(StackTraceElement frame) {
    return frame.isNativeMethod() && frame.getMethodName().matches("covey_.*_(wait|leader)");
  }

  @Test
  void anInterruptedThreadStillReleasesItsLock(Client client) {
    Hold hold = client.lock("/job", TIMEOUT);
    Thread.currentThread().interrupt();
    assertThrows(InterruptException.class, () -> client.create("/never"));
    hold.close();
    assertTrue(Thread.interrupted());
    assertEquals(0, Support.nodesUnder(client, "/job"));
    assertEquals(Optional.empty(), client.exists("/never"));
  }

  @Test
  void closingWakesBlockedCalls(Client holder, Client client) throws Exception {
    holder.lock("/job", TIMEOUT);
    int holding = Support.nodesUnder(holder, "/job");
    View<?> view = client.subtree("/job");
    List<Future<?>> waits =
        List.of(
            inThread(() -> client.lock("/job", Covey.FOREVER)),
            inThread(() -> client.barrier("/start", 2, Covey.FOREVER)),
            inThread(() -> view.await(value -> false, Covey.FOREVER)),
            client.async().lock("/job", Covey.FOREVER));
    eventually(() -> Support.nodesUnder(holder, "/job") == 3 * holding);
    client.close();
    waits.forEach(wait -> assertInstanceOf(ClosedException.class, failureOf(wait)));
  }

  @Test
  void everyWriteThatRacesWithClosingHasATrueOutcome(LocalCluster cluster, Client witness) {
    for (int round = 0; round < 20; round++) {
      Client client = cluster.client();
      String parent = client.create("/round-", SEQUENTIAL);
      Supplier<Long> writer = () -> writeUntilClosed(client, parent + "/");
      var writers = Stream.generate(() -> inThread(writer)).limit(3).toList();
      client.sync();
      var otherCloser = inThread(() -> closed(client));
      assertEquals(State.CLOSED, closed(client));
      assertEquals(State.CLOSED, otherCloser.join());
      long acknowledged = writers.stream().mapToLong(CompletableFuture::join).sum();
      assertEquals(acknowledged, Support.nodesUnder(witness, parent));
    }
  }

  private static State closed(Client client) {
    client.close();
    return client.state();
  }

  private static long writeUntilClosed(Client client, String prefix) {
    List<CompletableFuture<String>> writes = new ArrayList<>();
    try {
      while (true) {
        writes.add(client.async().create(prefix, SEQUENTIAL));
        writes.add(CompletableFuture.completedFuture(client.create(prefix, SEQUENTIAL)));
        client.server();
      }
    } catch (ClosedException e) {
      return writes.stream().filter(write -> write.exceptionally(t -> null).join() != null).count();
    }
  }

  @Test
  void everyMethodIsSafeAfterClosing(LocalCluster cluster, Client client) throws Exception {
    List<Object> objects =
        List.of(
            client.lock("/job", TIMEOUT),
            client.barrier("/start", 1, TIMEOUT),
            client.config("/config", Codec.JSON, "1"),
            client.subtree("/"),
            client.registry().register("mail", "10.0.0.5", 25),
            client.watcher(event -> {}),
            client.registry(),
            client.registry().watch("mail"),
            client.keep("/kept", null),
            client.partitions("/shards", 2, "me"),
            client.queue("/jobs"),
            client.counter("/count"),
            client.election("/leader", "me"),
            client.async(),
            client,
            cluster);
    cluster.close();
    assertThrows(ClosedException.class, () -> client.get("/"));
    assertThrows(ClosedException.class, cluster::leader);
    assertInstanceOf(ClosedException.class, failureOf(client.async().sync()));

    for (int pass = 0; pass < 2; pass++) { // The first pass also closes each object.
      for (Object object : objects) {
        for (Method method : object.getClass().getMethods()) {
          if (method.getDeclaringClass() != Object.class
              && !Modifier.isStatic(method.getModifiers())) {
            callWithAnything(object, method, objects, cluster.servers().get(0));
          }
        }
      }
    }
  }

  private static void callWithAnything(Object object, Method method, List<?> objects, Object extra)
      throws Exception {
    List<Object> candidates = new ArrayList<>(objects);
    Consumer<Object> listener = value -> {};
    candidates.addAll(
        List.of(extra, "/a", Duration.ZERO, List.of(), Map.of(), Codec.JSON, listener));
    Function<Class<?>, Object> argument =
        type -> {
          if (type.isArray()) {
            return Array.newInstance(type.getComponentType(), 0);
          }
          if (type == boolean.class) {
            return true;
          }
          return type.isPrimitive()
              ? Integer.valueOf(1)
              : candidates.stream().filter(type::isInstance).findFirst().orElse(null);
        };
    try {
      Object result =
          method.invoke(object, Arrays.stream(method.getParameterTypes()).map(argument).toArray());
      if (result instanceof CompletionStage<?> stage) {
        stage.toCompletableFuture().handle((value, failure) -> value).join();
      }
    } catch (InvocationTargetException e) {
      assertInstanceOf(RuntimeException.class, e.getCause(), method.toString());
    }
  }

  @Test
  void theCollectorClosesOnlyAClientThatHoldsNothing(LocalCluster cluster, Client witness)
      throws Exception {
    var dropped = new WeakReference<>(Covey.connect(cluster.address()).lock("/job", TIMEOUT));
    Covey.connect(cluster.address()).create("/dropped", EPHEMERAL);
    witness.sync();
    eventually(
        () -> {
          System.gc();
          return witness.exists("/dropped").isEmpty();
        });
    assertThrows(TimedOutException.class, () -> witness.lock("/job", Duration.ofMillis(100)));
    Hold orphan = dropped.get();
    orphan.check();
    orphan.connection.close();
    assertThrows(LockLostException.class, orphan::close);
  }
}
