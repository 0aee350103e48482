import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The steps in Java, through io.covey and through Curator. */
final class Workloads {
  static final String DIGEST = System.getenv("DIGEST");
  static final String TLS_CA_FILE = System.getenv("TLS_CA_FILE");
  static final String LOCK = "/locks/" + ProcessHandle.current().pid();

  private static final String ROOT = System.getenv("ROOT");
  private static final int NODES = setting("NODES");
  private static final int MULTI_SIZE = setting("MULTI_SIZE");
  private static final byte[] VALUE = new byte[setting("VALUE_BYTES")];
  private static final List<String> PATHS =
      IntStream.range(0, NODES).mapToObj(number -> ROOT + "/" + number).toList();

  private static final AtomicLong count = new AtomicLong();
  private static final AtomicLong lastPath = new AtomicLong();
  private static final Semaphore holder = new Semaphore(1);

  interface Step {
    void take() throws Exception;
  }

  public static void main(String[] arguments) throws Exception {
    new Random().nextBytes(VALUE);
    String step = arguments[1];
    String servers = arguments[2];
    Callable<Library> connect =
        () -> arguments[0].equals("covey") ? new WithCovey(servers) : new WithCurator(servers);
    Library shared = connect.call();
    if (step.equals("partitions")) {
      repeat(new Members(servers, ownPath("shards"), NODES, setting("WORKERS"))::joinOrLeave);
      report();
    }
    if (step.equals("queue")) {
      shared.putJobs(ownPath("queue"), NODES, VALUE);
    }
    for (int worker = 0; worker < setting("WORKERS"); worker++) {
      Library client =
          Set.of("contend", "queue", "counter").contains(step) ? connect.call() : shared;
      String own = ROOT + "/" + ProcessHandle.current().pid() + "-" + worker;
      switch (step) {
        case "pipeline" -> keepGetting(client);
        case "get" -> repeat(() -> require(client.get(path()).length == VALUE.length));
        case "set" -> repeat(() -> client.set(path(), VALUE));
        case "list" -> repeat(() -> require(client.children(ROOT).size() == NODES));
        case "multi" -> repeat(() -> client.setAll(paths(MULTI_SIZE), VALUE));
        case "churn" -> repeat(() -> client.createAndDelete(own, VALUE));
        case "sessions" -> repeat(() -> connect.call().close());
        case "registry" -> repeat(() -> client.registerAndRemove(ROOT, NODES));
        case "queue" -> client.startWorker(ownPath("queue"), VALUE);
        case "counter" -> repeat(() -> client.increment(ownPath("counter")));
        default -> repeat(() -> client.whileLocked(Workloads::exclusively));
      }
    }
    report();
  }

  static void require(boolean isRight) {
    if (!isRight) {
      halt(new AssertionError("a wrong reply"));
    }
  }

  static void countStep() {
    count.incrementAndGet();
  }

  /** An interval ends with a step, so that slow steps are counted fairly. */
  private static void report() throws InterruptedException {
    long began = System.nanoTime();
    long before = count.get();
    while (true) {
      Thread.sleep(setting("INTERVAL_MS"));
      for (long reached = count.get(); count.get() == reached; ) {
        Thread.sleep(1);
      }
      long now = System.nanoTime();
      long reached = count.get();
      System.out.println((reached - before) * 1e9 / (now - began));
      began = now;
      before = reached;
    }
  }

  private static int setting(String name) {
    return Integer.parseInt(System.getenv(name));
  }

  private static String ownPath(String kind) {
    return ROOT + "/" + kind + "-" + ProcessHandle.current().pid();
  }

  private static String path() {
    return PATHS.get((int) (lastPath.incrementAndGet() % NODES));
  }

  private static List<String> paths(int size) {
    return Stream.generate(Workloads::path).limit(size).toList();
  }

  private static void keepGetting(Library client) {
    Consumer<byte[]> again =
        data -> {
          require(data != null && data.length == VALUE.length);
          countStep();
          keepGetting(client);
        };
    attempt(() -> client.get(path(), again));
  }

  private static void exclusively() {
    require(holder.tryAcquire());
    holder.release();
  }

  static void repeat(Step step) {
    Runnable forever =
        () -> {
          while (true) {
            attempt(step);
            countStep();
          }
        };
    new Thread(forever).start();
  }

  private static void attempt(Step step) {
    try {
      step.take();
    } catch (Exception e) {
      halt(e);
    }
  }

  private static void halt(Throwable failure) {
    failure.printStackTrace();
    Runtime.getRuntime().halt(1);
  }
}
