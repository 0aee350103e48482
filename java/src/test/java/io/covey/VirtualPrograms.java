package io.covey;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/** The programs that {@link VirtualThreadTest} runs on one carrier. Each prints "done" last. */
public final class VirtualPrograms {
  private static final Duration TIMEOUT = Duration.ofSeconds(20);

  private final Executor virtual;
  private final LocalCluster cluster;

  /** A call that a virtual thread is inside. Its result is what it threw, or null. */
  private record Blocked(Thread thread, CompletableFuture<RuntimeException> result) {
    void expect(Class<?> failure) throws Exception {
      RuntimeException thrown = result.get(TIMEOUT.toSeconds(), TimeUnit.SECONDS);
      require(failure == null ? thrown == null : failure.isInstance(thrown), "it gave " + thrown);
    }
  }

  private VirtualPrograms(Executor virtual, LocalCluster cluster) {
    this.virtual = virtual;
    this.cluster = cluster;
  }

  public static void main(String[] arguments) throws Exception {
    Executor virtual =
        (Executor) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
    try (LocalCluster cluster =
        CompletableFuture.supplyAsync(() -> LocalCluster.start(3), virtual).join()) {
      VirtualPrograms programs = new VirtualPrograms(virtual, cluster);
      switch (arguments[0]) {
        case "recipes" -> programs.recipes();
        case "outage" -> programs.outage();
        case "closing" -> programs.closing();
        case "crowd" -> programs.crowd(Integer.parseInt(arguments[1]));
        default -> throw new IllegalArgumentException(arguments[0]);
      }
    }
    System.out.println("done");
  }

  /** Every wait for another process ends with an interrupt, its timeout, or its client. */
  private void recipes() throws Exception {
    Client holder = cluster.client();
    holder.lock("/lock", TIMEOUT);
    holder.semaphore("/permits", 1, TIMEOUT);
    holder.election("/leader", "holder").lead(TIMEOUT);
    Instance instance = new Instance("mail", "one", "10.0.0.5", 25, Map.of());
    holder.registry().register(instance);
    holder.keep("/kept", null);
    holder.group("/team", "ann", null);
    holder.partitions("/shards", 1, "owner").poll(TIMEOUT);

    Client client = cluster.client();
    View<?> view = client.subtree("/lock");
    Partitions none = client.partitions("/shards", 1, "idle");
    List<Runnable> waits =
        List.of(
            () -> client.lock("/lock", Covey.FOREVER),
            () -> client.sharedLock("/lock", Covey.FOREVER),
            () -> client.semaphore("/permits", 1, Covey.FOREVER),
            () -> client.election("/leader", "rival").lead(Covey.FOREVER),
            () -> client.barrier("/start", 9, Covey.FOREVER),
            () -> client.registry().register(instance),
            () -> client.lock(List.of("/free", "/lock"), Covey.FOREVER, LockOption.REENTRANT),
            () -> client.queue("/jobs").take(Covey.FOREVER),
            () -> client.keep("/kept", null),
            () -> client.group("/team", "ann", null),
            () -> none.poll(Covey.FOREVER),
            () -> view.await(value -> false, Covey.FOREVER));
    for (Runnable wait : waits) {
      interrupt(block(wait));
    }
    interrupt(block(() -> client.election("/leader", "rival").run(term -> {})));
    start(() -> client.lock("/lock", Duration.ofMillis(50))).expect(TimedOutException.class);
    start(() -> view.await(value -> false, Duration.ofMillis(50))).expect(TimedOutException.class);

    CompletableFuture<Barrier> other = holder.async().barrier("/pair", 2, Covey.FOREVER);
    Blocked leaving = block(client.barrier("/pair", 2, Covey.FOREVER)::close);
    other.join().close();
    leaving.expect(null);

    Hold hold = client.lock("/own", TIMEOUT);
    List<Blocked> blocked = new ArrayList<>();
    for (Runnable wait : waits) {
      blocked.add(block(wait));
    }
    start(client::close).expect(null);
    for (Blocked call : blocked) {
      call.expect(ClosedException.class);
    }
    start(() -> client.get("/")).expect(ClosedException.class);
    start(hold::check).expect(LockLostException.class);
    start(hold::close).expect(LockLostException.class);
  }

  /** Calls that wait only for the servers. */
  private void outage() throws Exception {
    Client client = cluster.client();
    Config<String> config = client.config("/config", Codec.JSON, "0");
    Hold hold = client.lock("/lock", TIMEOUT);
    List<LocalCluster.Fault> pauses = cluster.servers().stream().map(cluster::pause).toList();
    List<Blocked> blocked =
        List.of(
            block(() -> client.get("/")),
            block(() -> client.create("/node")),
            block(() -> config.set("1")),
            block(() -> client.subtree("/")),
            block(hold::close),
            block(cluster::client),
            block(cluster::leader));
    interrupt(block(() -> client.exists("/")));
    interrupt(block(cluster::leader));
    pauses.forEach(LocalCluster.Fault::close);
    for (Blocked call : blocked) {
      call.expect(null);
    }
  }

  /** Closing waits for servers that do not answer, and so does a second caller. */
  private void closing() throws Exception {
    Client client = cluster.client();
    cluster.client();
    cluster.servers().forEach(cluster::pause);
    for (Blocked call :
        List.of(block(client::close), block(client::close), block(cluster::close))) {
      call.expect(null);
    }
  }

  /** Each thread takes the lock once, and the leader is killed when a third of them have. */
  private void crowd(int threads) throws Exception {
    Client client = cluster.client(); // Its holds survive the failover.
    AtomicInteger inside = new AtomicInteger();
    AtomicLong lastToken = new AtomicLong();
    CountDownLatch third = new CountDownLatch(threads / 3);
    CompletableFuture<Void> killed = new CompletableFuture<>();
    Runnable contend =
        () -> {
          try (Hold hold = client.lock("/lock", Covey.FOREVER)) {
            require(inside.incrementAndGet() == 1, "there are two holders");
            require(lastToken.getAndSet(hold.token()) < hold.token(), "the token did not rise");
            third.countDown();
            if (third.getCount() == 0) {
              killed.join();
            }
            LockSupport.parkNanos(1);
            inside.decrementAndGet();
          }
        };
    List<CompletableFuture<Void>> all = new ArrayList<>();
    for (int i = 0; i < threads; i++) {
      all.add(CompletableFuture.runAsync(contend, virtual));
    }
    while (!third.await(100, TimeUnit.MILLISECONDS)) {
      all.forEach(contender -> contender.getNow(null)); // Throws a failure early.
    }
    cluster.kill(cluster.leader());
    killed.complete(null);
    all.forEach(CompletableFuture::join);
    Hold last = client.lock("/lock", Duration.ZERO); // No contender has left a node behind.
    last.close();
  }

  private Blocked start(Runnable call) throws Exception {
    CompletableFuture<Thread> thread = new CompletableFuture<>();
    CompletableFuture<RuntimeException> result = new CompletableFuture<>();
    virtual.execute(
        () -> {
          thread.complete(Thread.currentThread());
          try {
            call.run();
            result.complete(null);
          } catch (InterruptException e) {
            result.complete(Thread.interrupted() ? e : new IllegalStateException("status cleared"));
          } catch (RuntimeException e) {
            result.complete(e);
          }
        });
    return new Blocked(thread.get(TIMEOUT.toSeconds(), TimeUnit.SECONDS), result);
  }

  /** Starts a call, and requires that the only carrier runs another thread before it ends. */
  private Blocked block(Runnable call) throws Exception {
    Blocked blocked = start(call);
    start(() -> require(!blocked.result().isDone(), "the call has ended")).expect(null);
    return blocked;
  }

  private static void interrupt(Blocked call) throws Exception {
    call.thread().interrupt();
    call.expect(InterruptException.class);
  }

  private static void require(boolean condition, String complaint) {
    if (!condition) {
      throw new IllegalStateException(complaint);
    }
  }
}
