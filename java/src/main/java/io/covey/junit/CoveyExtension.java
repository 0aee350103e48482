package io.covey.junit;

import io.covey.Client;
import io.covey.LocalCluster;
import java.lang.reflect.Constructor;
import java.lang.reflect.Parameter;
import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.extension.AfterTestExecutionCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ExtensionContext.Namespace;
import org.junit.jupiter.api.extension.ExtensionContext.Store;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/**
 * Gives JUnit 5 tests a {@link LocalCluster} of three servers, and a new {@link Client} of it for
 * each parameter of that type.
 *
 * <p>Each test has its own cluster, which the test's constructor also receives. The tests of a
 * class share one cluster only if a {@code @BeforeAll} method, or the constructor of a {@code
 * PER_CLASS} instance, asks for it. When a test fails, the servers' logs go to standard error.
 *
 * <pre>
 * &#64;ExtendWith(CoveyExtension.class)
 * class DigestTest {
 *   &#64;Test
 *   void survivesFailover(LocalCluster cluster, Client client) { ... }
 * }
 * </pre>
 */
public final class CoveyExtension
    implements ParameterResolver,
        BeforeAllCallback,
        BeforeEachCallback,
        AfterTestExecutionCallback {
  private static final Namespace NAMESPACE = Namespace.create(CoveyExtension.class);
  private static final int SERVERS = 3;

  /**
   * A running cluster. Before 5.13, JUnit closes a CloseableResource. From 5.13, it closes an
   * AutoCloseable.
   */
  @SuppressWarnings("deprecation")
  private record Started(LocalCluster cluster) implements Store.CloseableResource, AutoCloseable {
    @Override
    public void close() {
      cluster.close();
    }
  }

  /**
   * The cluster of the instance that one thread is constructing. JUnit gives a constructor only its
   * class's context, so the cluster waits here for the test that the thread runs next.
   */
  @SuppressWarnings("deprecation")
  private static final class PendingCluster implements Store.CloseableResource, AutoCloseable {
    private final Set<Parameter> served = new HashSet<>();
    private LocalCluster cluster;

    LocalCluster serve(Parameter parameter) {
      if (served.contains(parameter)) { // The last instance's test was skipped, or never began.
        close();
      }
      served.add(parameter);
      if (cluster == null) {
        cluster = LocalCluster.start(SERVERS);
      }
      return cluster;
    }

    /** Hands over the cluster, or returns null if no constructor has asked for one. */
    LocalCluster take() {
      LocalCluster taken = cluster;
      cluster = null;
      served.clear();
      return taken;
    }

    @Override
    public void close() {
      LocalCluster unused = take();
      if (unused != null) {
        unused.close();
      }
    }
  }

  /** Creates the extension. JUnit calls this constructor. */
  public CoveyExtension() {}

  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    Class<?> type = parameter.getParameter().getType();
    return type == LocalCluster.class || type == Client.class;
  }

  @Override
  public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
    LocalCluster cluster = clusterFor(parameter, context.getStore(NAMESPACE));
    return parameter.getParameter().getType() == Client.class ? cluster.client() : cluster;
  }

  @Override
  public void beforeAll(ExtensionContext context) {
    if (context.getTestInstance().isPresent()) {
      claim(context.getStore(NAMESPACE));
    }
  }

  @Override
  public void beforeEach(ExtensionContext context) {
    claim(context.getStore(NAMESPACE));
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

  private static LocalCluster clusterFor(ParameterContext parameter, Store store) {
    if (parameter.getDeclaringExecutable() instanceof Constructor
        && store.get(Started.class) == null) {
      return store
          .getOrComputeIfAbsent(
              Thread.currentThread(), key -> new PendingCluster(), PendingCluster.class)
          .serve(parameter.getParameter());
    }
    return store
        .getOrComputeIfAbsent(
            Started.class, key -> new Started(LocalCluster.start(SERVERS)), Started.class)
        .cluster();
  }

  /** Moves the constructor's cluster into the store, which closes the cluster when it ends. */
  private static void claim(Store store) {
    PendingCluster pending = store.get(Thread.currentThread(), PendingCluster.class);
    LocalCluster cluster = pending == null ? null : pending.take();
    if (cluster != null) {
      store.put(Started.class, new Started(cluster));
    }
  }
}
