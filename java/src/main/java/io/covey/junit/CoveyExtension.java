package io.covey.junit;

import io.covey.Client;
import io.covey.LocalCluster;
import org.junit.jupiter.api.extension.AfterTestExecutionCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ExtensionContext.Namespace;
import org.junit.jupiter.api.extension.ExtensionContext.Store;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/**
 * Gives JUnit 5 tests a {@link LocalCluster} of three servers, and a new {@link Client} of it for
 * each parameter of that type.
 *
 * <p>Each test has a cluster of its own, unless a constructor or a {@code @BeforeAll} method asks
 * for one: then the class shares that. When a test fails, the servers' logs go to standard error.
 *
 * <pre>
 * &#64;ExtendWith(CoveyExtension.class)
 * class DigestTest {
 *   &#64;Test
 *   void survivesFailover(LocalCluster cluster, Client client) { ... }
 * }
 * </pre>
 */
public final class CoveyExtension implements ParameterResolver, AfterTestExecutionCallback {
  private static final Namespace NAMESPACE = Namespace.create(CoveyExtension.class);

  /** JUnit closes the first interface before 5.13, and the second from then on. */
  @SuppressWarnings("deprecation")
  private record Started(LocalCluster cluster) implements Store.CloseableResource, AutoCloseable {
    @Override
    public void close() {
      cluster.close();
    }
  }

  /** For JUnit to call. */
  public CoveyExtension() {}

  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    Class<?> type = parameter.getParameter().getType();
    return type == LocalCluster.class || type == Client.class;
  }

  @Override
  public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
    LocalCluster cluster =
        context
            .getStore(NAMESPACE)
            .getOrComputeIfAbsent(
                Started.class, key -> new Started(LocalCluster.start(3)), Started.class)
            .cluster();
    return parameter.getParameter().getType() == Client.class ? cluster.client() : cluster;
  }

  @Override
  public void afterTestExecution(ExtensionContext context) {
    Started started = context.getStore(NAMESPACE).get(Started.class, Started.class);
    if (started != null && context.getExecutionException().isPresent()) {
      for (LocalCluster.Server server : started.cluster().servers()) {
        System.err.printf("Covey server %d:%n%s", server.id(), started.cluster().log(server));
      }
    }
  }
}
