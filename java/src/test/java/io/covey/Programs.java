package io.covey;

import java.io.File;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/** The programs that {@link JvmTest} runs in JVMs of their own. Each prints "done" last. */
public final class Programs {
  private Programs() {}

  public static void main(String[] arguments) throws Exception {
    switch (arguments[0]) {
      case "lock" -> lock(arguments[1]);
      case "flood" -> flood(arguments[1]);
      case "redeploy" -> redeploy(arguments[1]);
      case "close" -> close(arguments[1]);
      case "launch" -> launch();
      default -> throw new IllegalArgumentException(arguments[0]);
    }
    System.out.println("done");
  }

  public static void lock(String servers) {
    try (Client client = Covey.connect(servers);
        Hold hold = client.async().lock("/job", Covey.FOREVER).join()) {
      hold.check();
    }
  }

  /** Makes a million calls to listeners, some of which throw, and leaves the client open. */
  private static void flood(String servers) throws InterruptedException {
    java.util.logging.Logger log = java.util.logging.Logger.getLogger("io.covey");
    log.setLevel(java.util.logging.Level.OFF);
    Client client = Covey.connect(servers);
    client.create("/flood");
    Semaphore calls = new Semaphore(0);
    AtomicLong count = new AtomicLong();
    for (int i = 0; i < 1000; i++) {
      client.watch(
          "/flood",
          event -> {
            calls.release();
            if (count.incrementAndGet() % 100 == 0) {
              throw new IllegalStateException();
            }
          });
    }
    int threads = Thread.activeCount();
    for (int i = 0; i < 1000; i++) {
      client.set("/flood", null);
      calls.acquire(1000);
    }
    if (Thread.activeCount() != threads) {
      throw new IllegalStateException("threads grew from " + threads);
    }
    java.lang.ref.Reference.reachabilityFence(log);
  }

  /** Everything stays reachable, so the collector cannot be what frees it. */
  private static void close(String servers) throws InterruptedException {
    List<Object> kept = new ArrayList<>();
    useAndClose(servers, kept); // The JVM opens some files and never closes them.
    int descriptors = count("fd");
    int threads = count("task");
    for (int i = 0; i < 40; i++) {
      useAndClose(servers, kept);
    }
    // The JVM starts and ends a few threads of its own, but far fewer than one for each client.
    long deadline = System.nanoTime() + 20_000_000_000L;
    while (count("fd") > descriptors || count("task") >= threads + 20) {
      if (System.nanoTime() > deadline) {
        throw new IllegalStateException(
            "descriptors grew by %d, and threads by %d"
                .formatted(count("fd") - descriptors, count("task") - threads));
      }
      Thread.sleep(10);
    }
    java.lang.ref.Reference.reachabilityFence(kept);
  }

  private static void useAndClose(String servers, List<Object> kept) {
    try (Client client = Covey.connect(servers)) {
      Hold hold = client.async().lock("/job", Covey.FOREVER).join();
      Config<String> config = client.config("/config", Codec.JSON, "1");
      kept.addAll(List.of(client, hold, hold.lost(), config, config.onChange(value -> {})));
      kept.add(client.registry().register("mail", "10.0.0.5", 25));
      kept.add(client.watch("/job", event -> {}));
    }
  }

  private static int count(String what) {
    return new File("/proc/self", what).list().length;
  }

  /** Uses two class loaders at once, sees one collected, and then uses a third. */
  private static void redeploy(String servers) throws Exception {
    URLClassLoader kept = deploy(servers);
    WeakReference<ClassLoader> discarded = new WeakReference<>(deploy(servers));
    while (discarded.get() != null) {
      System.gc();
      Thread.sleep(10);
    }
    deploy(servers);
    kept.loadClass(Programs.class.getName()).getMethod("lock", String.class).invoke(null, servers);
  }

  private static URLClassLoader deploy(String servers) throws Exception {
    URL[] path =
        Stream.of(Covey.class, Programs.class)
            .map(type -> type.getProtectionDomain().getCodeSource().getLocation())
            .toArray(URL[]::new);
    URLClassLoader loader = new URLClassLoader(path, ClassLoader.getPlatformClassLoader());
    loader
        .loadClass(Programs.class.getName())
        .getMethod("lock", String.class)
        .invoke(null, servers);
    return loader;
  }

  /** Prints a server's pid, and waits for the end of its input without closing the cluster. */
  private static void launch() throws IOException {
    LocalCluster cluster = LocalCluster.start(1);
    System.out.println(cluster.pid(cluster.leader()).getAsLong());
    System.in.readAllBytes();
  }
}
