import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.springframework.boot.Banner;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.discovery.DiscoveryClient;
import org.springframework.cloud.loadbalancer.core.ServiceInstanceListSupplier;
import org.springframework.cloud.loadbalancer.support.LoadBalancerClientFactory;
import org.springframework.cloud.zookeeper.discovery.ZookeeperInstance;
import org.springframework.cloud.zookeeper.serviceregistry.ServiceInstanceRegistration;
import org.springframework.cloud.zookeeper.serviceregistry.ZookeeperRegistration;
import org.springframework.cloud.zookeeper.serviceregistry.ZookeeperServiceRegistry;
import org.springframework.context.ApplicationContext;

/** A Spring Boot application that registers an instance and discovers others. */
final class SpringDriver extends Driver {
  @EnableAutoConfiguration
  static class Application {}

  private ApplicationContext context;
  private ZookeeperRegistration registration;

  public static void main(String[] arguments) {
    try {
      new SpringDriver().serve();
    } catch (Exception error) {
      // Spring's threads would keep the process alive, and the test waiting.
      error.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }

  @Override
  List<?> perform(String command) {
    return switch (command) {
      case "start" -> start(text(1));
      case "register" -> register(text(1), text(2), text(3), number(4), Map.of(text(5), text(6)));
      case "set-status" -> {
        context.getBean(ZookeeperServiceRegistry.class).setStatus(registration, text(1));
        yield NOTHING;
      }
      case "discovered" ->
          context.getBean(DiscoveryClient.class).getInstances(text(1)).stream()
              .sorted(Comparator.comparing(ServiceInstance::getUri))
              .map(one -> one.getUri() + " " + new TreeMap<>(one.getMetadata()))
              .toList();
      case "balanced" ->
          context
              .getBean(LoadBalancerClientFactory.class)
              .getInstance(text(1), ServiceInstanceListSupplier.class)
              .get()
              .blockFirst()
              .stream()
              .map(ServiceInstance::getHost)
              .sorted()
              .toList();
      default -> throw new UnsupportedOperationException(command);
    };
  }

  private List<?> start(String servers) {
    context =
        new SpringApplicationBuilder(Application.class)
            .bannerMode(Banner.Mode.OFF)
            .properties(
                "logging.level.root=off",
                "spring.cloud.loadbalancer.cache.enabled=false",
                "spring.cloud.zookeeper.connect-string=" + servers)
            .run();
    return NOTHING;
  }

  private List<?> register(
      String name, String id, String address, int port, Map<String, String> meta) {
    registration =
        ServiceInstanceRegistration.builder()
            .defaultUriSpec()
            .name(name)
            .id(id)
            .address(address)
            .port(port)
            .payload(new ZookeeperInstance(id, name, new HashMap<>(meta)))
            .build();
    context.getBean(ZookeeperServiceRegistry.class).register(registration);
    return NOTHING;
  }
}
