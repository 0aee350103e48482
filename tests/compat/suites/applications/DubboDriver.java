import java.util.List;
import java.util.stream.Stream;
import org.apache.dubbo.config.ApplicationConfig;
import org.apache.dubbo.config.ConfigCenterConfig;
import org.apache.dubbo.config.ProtocolConfig;
import org.apache.dubbo.config.ReferenceConfig;
import org.apache.dubbo.config.ServiceConfig;
import org.apache.dubbo.config.bootstrap.DubboBootstrap;
import org.apache.dubbo.rpc.RpcException;
import org.apache.dubbo.rpc.cluster.ClusterInvoker;

/** A provider or a consumer. It is told of the config centre alone, which names the registry. */
final class DubboDriver extends Driver {
  private final ReferenceConfig<Greeter> reference = new ReferenceConfig<>();

  public static void main(String[] arguments) throws Exception {
    // Dubbo's threads would keep the process alive, and the test waiting.
    Thread.currentThread()
        .setUncaughtExceptionHandler(
            (thread, error) -> {
              error.printStackTrace();
              Runtime.getRuntime().halt(1);
            });
    new DubboDriver().serve();
  }

  @Override
  List<?> perform(String command) {
    return switch (command) {
      case "provide" -> provide(text(2), number(3));
      case "consume" -> consume();
      case "call" -> Stream.generate(this::call).limit(number(1)).toList();
      case "providers" -> List.of(knownProviders());
      default -> throw new UnsupportedOperationException(command);
    };
  }

  private List<?> provide(String name, int port) {
    var service = new ServiceConfig<Greeter>();
    service.setInterface(Greeter.class);
    service.setRef(new Provider(name));
    application("provider").protocol(new ProtocolConfig("dubbo", port)).service(service).start();
    return NOTHING;
  }

  private List<?> consume() {
    reference.setInterface(Greeter.class);
    reference.setLoadbalance("roundrobin");
    reference.setCluster("failfast"); // A retry would hide a failed call.
    reference.setTimeout(10_000);
    application("consumer").reference(reference).start();
    return NOTHING;
  }

  private String call() {
    try {
      return reference.get().name();
    } catch (RpcException error) {
      if (error.isNoInvokerAvailableAfterFilter() || error.isForbidden()) {
        return "nobody";
      }
      throw error;
    }
  }

  /** Calls cannot show this, because they pass over a provider whose connection has closed. */
  @SuppressWarnings("deprecation")
  private int knownProviders() {
    return ((ClusterInvoker<?>) reference.getInvoker()).getDirectory().getAllInvokers().size();
  }

  private DubboBootstrap application(String name) {
    var application = new ApplicationConfig(name);
    application.setQosEnable(false);
    var centre = new ConfigCenterConfig();
    centre.setAddress(text(1));
    return DubboBootstrap.getInstance().application(application).configCenter(centre);
  }

  public record Provider(String name) implements Greeter {}
}
