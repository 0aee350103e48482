import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.api.transaction.CuratorOp;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.retry.RetryOneTime;
import org.apache.zookeeper.CreateMode;

final class WithCurator implements Library {
  private final CuratorFramework client;
  private final InterProcessMutex mutex;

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
  public void close() {
    client.close();
  }
}
