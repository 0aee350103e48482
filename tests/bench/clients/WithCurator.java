import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.api.transaction.CuratorOp;
import org.apache.curator.framework.recipes.atomic.DistributedAtomicLong;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.framework.recipes.queue.DistributedQueue;
import org.apache.curator.framework.recipes.queue.QueueBuilder;
import org.apache.curator.framework.recipes.queue.QueueConsumer;
import org.apache.curator.framework.recipes.queue.QueueSerializer;
import org.apache.curator.framework.state.ConnectionState;
import org.apache.curator.retry.RetryNTimes;
import org.apache.curator.retry.RetryOneTime;
import org.apache.zookeeper.CreateMode;

final class WithCurator implements Library {
  private static final QueueSerializer<byte[]> AS_IS =
      new QueueSerializer<>() {
        @Override
        public byte[] serialize(byte[] job) {
          return job;
        }

        @Override
        public byte[] deserialize(byte[] stored) {
          return stored;
        }
      };

  private final CuratorFramework client;
  private final InterProcessMutex mutex;
  private DistributedQueue<byte[]> jobs;

  WithCurator(String servers) throws InterruptedException {
    System.setProperty("jute.maxbuffer", "16000000"); // For long listings.
    if (!Workloads.TLS_CA_FILE.isEmpty()) {
      System.setProperty("zookeeper.client.secure", "true");
      System.setProperty("zookeeper.ssl.trustStore.location", Workloads.TLS_CA_FILE);
      System.setProperty(
          "zookeeper.clientCnxnSocket", "org.apache.zookeeper.ClientCnxnSocketNetty");
    }
    CuratorFrameworkFactory.Builder builder =
        CuratorFrameworkFactory.builder()
            .connectString(servers)
            .sessionTimeoutMs(10_000)
            .connectionTimeoutMs(10_000)
            .retryPolicy(new RetryOneTime(1));
    if (!Workloads.DIGEST.isEmpty()) {
      builder.authorization("digest", Workloads.DIGEST.getBytes(StandardCharsets.UTF_8));
    }
    client = builder.build();
    client.start();
    client.blockUntilConnected();
    mutex = new InterProcessMutex(client, Workloads.LOCK);
  }

  @Override
  public byte[] get(String path) throws Exception {
    return client.getData().forPath(path);
  }

  @Override
  public void get(String path, Consumer<byte[]> then) throws Exception {
    client.getData().inBackground((source, event) -> then.accept(event.getData())).forPath(path);
  }

  @Override
  public void set(String path, byte[] value) throws Exception {
    client.setData().forPath(path, value);
  }

  @Override
  public void setAll(List<String> paths, byte[] value) throws Exception {
    List<CuratorOp> writes = new ArrayList<>();
    for (String path : paths) {
      writes.add(client.transactionOp().setData().forPath(path, value));
    }
    client.transaction().forOperations(writes);
  }

  @Override
  public List<String> children(String path) throws Exception {
    return client.getChildren().forPath(path);
  }

  @Override
  public void createAndDelete(String path, byte[] value) throws Exception {
    client.delete().forPath(client.create().forPath(path, value));
  }

  @Override
  public void registerAndRemove(String service, int size) throws Exception {
    String path = client.create().withMode(CreateMode.EPHEMERAL).forPath(service + "/new");
    Workloads.require(children(service).size() == size + 1 && get(path) != null);
    client.delete().forPath(path);
    Workloads.require(children(service).size() == size);
  }

  @Override
  public void whileLocked(Runnable work) throws Exception {
    mutex.acquire();
    work.run();
    mutex.release();
  }

  @Override
  public void putJobs(String queue, int count, byte[] value) throws Exception {
    try (DistributedQueue<byte[]> producer =
        QueueBuilder.builder(client, null, AS_IS, queue).buildQueue()) {
      producer.start();
      for (int job = 0; job < count; job++) {
        producer.put(value);
      }
      Workloads.require(producer.flushPuts(10, TimeUnit.MINUTES));
    }
  }

  /** With a lock path, a job comes back if its worker dies, as Covey's does. */
  @Override
  public void startWorker(String queue, byte[] value) throws Exception {
    QueueConsumer<byte[]> consumer =
        new QueueConsumer<>() {
          @Override
          public void consumeMessage(byte[] job) throws Exception {
            Workloads.require(job.length == value.length);
            jobs.put(value);
            Workloads.countStep();
          }

          @Override
          public void stateChanged(CuratorFramework source, ConnectionState state) {}
        };
    jobs =
        QueueBuilder.builder(client, consumer, AS_IS, queue)
            .lockPath(queue + "-locks")
            .putInBackground(false)
            .buildQueue();
    jobs.start();
    jobs.put(value);
  }

  @Override
  public void increment(String counter) throws Exception {
    DistributedAtomicLong number =
        new DistributedAtomicLong(client, counter, new RetryNTimes(10, 0));
    while (!number.increment().succeeded()) {
      Thread.yield();
    }
  }

  @Override
  public void close() {
    client.close();
  }
}
