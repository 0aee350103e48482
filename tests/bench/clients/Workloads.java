import io.covey.Client;
import io.covey.Covey;
import io.covey.Hold;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.retry.RetryOneTime;

/** The workloads in Java, through io.covey and through Curator. */
final class Workloads {
  private static final int IN_FLIGHT = 100;
  private static final int CONTENDERS = 50;
  private static final String LOCK = "/locks/" + ProcessHandle.current().pid();
  private static final List<String> PATHS =
      IntStream.range(0, 2000).mapToObj(number -> "/clients/" + number).toList();

  private static final AtomicLong count = new AtomicLong();
  private static final Semaphore holder = new Semaphore(1);

  private interface Library {
    byte[] get(String path) throws Exception;

    /** Passes null to the consumer if the get fails. */
    void get(String path, Consumer<byte[]> then) throws Exception;

    void whileLocked(Runnable work) throws Exception;
  }

  private interface Step {
    void take() throws Exception;
  }

  private record Ours(Client client) implements Library {
    @Override
    public byte[] get(String path) {
      return client.get(path).data();
    }

    @Override
    public void get(String path, Consumer<byte[]> then) {
      client
          .async()
          .get(path)
          .whenComplete((node, e) -> then.accept(e == null ? node.data() : null));
    }

    @Override
    @SuppressWarnings("try")
    public void whileLocked(Runnable work) {
      try (Hold hold = client.lock(LOCK, Covey.FOREVER)) {
        work.run();
      }
    }
  }

  private record Curator(CuratorFramework client, InterProcessMutex mutex) implements Library {
    @Override
    public byte[] get(String path) throws Exception {
      return client.getData().forPath(path);
    }

    @Override
    public void get(String path, Consumer<byte[]> then) throws Exception {
      client.getData().inBackground((source, event) -> then.accept(event.getData())).forPath(path);
    }

    @Override
    public void whileLocked(Runnable work) throws Exception {
      mutex.acquire();
      work.run();
      mutex.release();
    }
  }

  public static void main(String[] arguments) throws Exception {
    String workload = arguments[1];
    List<Library> clients = new ArrayList<>();
    while (clients.size() < (workload.equals("contend") ? CONTENDERS : 1)) {
      clients.add(connect(arguments[0], arguments[2]));
    }
    for (Library client : clients) {
      switch (workload) {
        case "get" -> repeat(() -> check(client.get(path(count.get()))));
        case "pipeline" -> IntStream.range(0, IN_FLIGHT).forEach(i -> keepGetting(client, 20 * i));
        default -> repeat(() -> client.whileLocked(Workloads::work));
      }
    }
    while (true) {
      long began = System.nanoTime();
      long before = count.get();
      Thread.sleep(Long.parseLong(arguments[3]));
      System.out.println((count.get() - before) * 1e9 / (System.nanoTime() - began));
    }
  }

  private static Library connect(String library, String servers) throws InterruptedException {
    if (library.equals("covey")) {
      return new Ours(Covey.connect(servers));
    }
    CuratorFramework client =
        CuratorFrameworkFactory.newClient(servers, 10_000, 10_000, new RetryOneTime(1));
    client.start();
    client.blockUntilConnected();
    return new Curator(client, new InterProcessMutex(client, LOCK));
  }

  private static void keepGetting(Library client, long number) {
    Consumer<byte[]> again =
        data -> {
          check(data);
          keepGetting(client, number + 1);
        };
    attempt(() -> client.get(path(number), again));
  }

  private static String path(long number) {
    return PATHS.get((int) (number % PATHS.size()));
  }

  private static void check(byte[] data) {
    if (data == null || data.length != 100) {
      halt(new AssertionError("a wrong reply"));
    }
    count.incrementAndGet();
  }

  private static void work() {
    if (!holder.tryAcquire()) {
      halt(new AssertionError("two holders"));
    }
    count.incrementAndGet();
    holder.release();
  }

  private static void repeat(Step step) {
    Runnable forever =
        () -> {
          while (true) {
            attempt(step);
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
