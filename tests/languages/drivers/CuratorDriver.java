import java.util.Comparator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.locks.InterProcessLock;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.framework.recipes.locks.InterProcessReadWriteLock;
import org.apache.curator.retry.RetryForever;
import org.apache.curator.x.discovery.ServiceDiscovery;
import org.apache.curator.x.discovery.ServiceDiscoveryBuilder;
import org.apache.curator.x.discovery.ServiceInstance;

/** The lock and registry commands, through Curator. */
final class CuratorDriver extends Driver {
  private CuratorFramework client;
  private ServiceDiscovery<Void> discovery;
  private InterProcessLock held;

  public static void main(String[] arguments) throws Exception {
    new CuratorDriver().serve();
  }

  @Override
  List<?> perform(String command) throws Exception {
    return switch (command) {
      case "connect" -> connect();
      case "mutex" -> acquire(new InterProcessMutex(client, text(1)));
      case "read-lock" -> acquire(new InterProcessReadWriteLock(client, text(1)).readLock());
      case "write-lock" -> acquire(new InterProcessReadWriteLock(client, text(1)).writeLock());
      case "unlock" -> {
        held.release();
        yield NOTHING;
      }
      case "register" -> {
        var instance = ServiceInstance.<Void>builder().name(text(1)).id(text(2));
        discovery().registerService(instance.address(text(3)).port(number(4)).build());
        yield NOTHING;
      }
      case "instances" ->
          discovery().queryForInstances(text(1)).stream()
              .sorted(Comparator.comparing(ServiceInstance::getId))
              .flatMap(one -> Stream.of(one.getId(), one.getAddress(), one.getPort().toString()))
              .toList();
      default -> throw new UnsupportedOperationException(command);
    };
  }

  private List<?> connect() throws Exception {
    client = CuratorFrameworkFactory.newClient(text(1), number(2), number(2), new RetryForever(50));
    client.start();
    client.blockUntilConnected();
    return List.of(client.getZookeeperClient().getZooKeeper().getSessionId());
  }

  private List<?> acquire(InterProcessLock lock) throws Exception {
    held = lock;
    return lock.acquire(number(2), TimeUnit.MILLISECONDS) ? NOTHING : List.of("!timeout");
  }

  private ServiceDiscovery<Void> discovery() throws Exception {
    if (discovery == null) {
      discovery =
          ServiceDiscoveryBuilder.builder(Void.class).client(client).basePath("/services").build();
      discovery.start();
    }
    return discovery;
  }
}
