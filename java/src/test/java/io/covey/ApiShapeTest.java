package io.covey;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** Rules that every public class keeps, so that a new method cannot break them unnoticed. */
class ApiShapeTest {
  private static final Map<Class<?>, Class<?>> TWINS =
      Map.of(
          Client.class, AsyncClient.class,
          Writes.class, AsyncWrites.class,
          Counter.class, AsyncCounter.class,
          Election.class, AsyncElection.class,
          JobQueue.class, AsyncJobQueue.class,
          Registry.class, AsyncRegistry.class);

  private static final List<Class<?>> HANDLES =
      List.of(
          Barrier.class,
          Config.class,
          Job.class,
          KeptNode.class,
          Partitions.class,
          Peers.class,
          Registration.class);

  /** The methods that wait for no server. */
  private static final Set<String> LOCAL =
      Set.of(
          ("async attempts check data error id isHeld isOutdated lost markDown node onChange onError "
                  + "onStateChange pick pickByKey pickRandom pickWeighted server sessionId sessionTimeout "
                  + "stale state text toString token value version watcher withdraw")
              .split(" "));

  @Test
  void theAsyncClientHasAllThatTheBlockingOneHas() throws Exception {
    for (var pair : TWINS.entrySet()) {
      for (Method method : methodsOf(pair.getKey())) {
        if (method.getName().equals("async")) {
          continue;
        }
        Class<?>[] parameters =
            Arrays.stream(method.getParameterTypes())
                .map(type -> type == Election.Work.class ? Function.class : type)
                .toArray(Class<?>[]::new);
        Method twin = pair.getValue().getMethod(method.getName(), parameters);
        if (TWINS.containsKey(method.getReturnType())) {
          assertEquals(TWINS.get(method.getReturnType()), twin.getReturnType());
        } else if (twin.getReturnType() == method.getReturnType()) {
          assertTrue(
              LOCAL.contains(method.getName()) || method.equals(Election.class.getMethod("close")),
              twin + " blocks");
        } else {
          assertReturnsFutureOf(method, twin);
        }
      }
    }
  }

  @Test
  void eachBlockingMethodOfAHandleHasAnAsyncTwin() throws Exception {
    for (Class<?> handle : HANDLES) {
      for (Method method : methodsOf(handle)) {
        String name = method.getName();
        boolean loopsOverPoll = name.equals("changes");
        if (!LOCAL.contains(name) && !name.endsWith("Async") && !loopsOverPoll) {
          assertReturnsFutureOf(
              method, handle.getMethod(name + "Async", method.getParameterTypes()));
        }
      }
    }
  }

  @Test
  void usersCanConstructEveryException() throws Exception {
    for (Status status : Status.values()) {
      Class<?> type = CoveyException.of(status, "").getClass();
      boolean takesStatus = type == CoveyException.class || type == RetryableException.class;
      Object made =
          takesStatus
              ? type.getConstructor(Status.class, String.class).newInstance(status, "why")
              : type.getConstructor(String.class).newInstance("why");
      assertEquals("why", ((CoveyException) made).getMessage());
      assertEquals(status.isRetryable(), made instanceof RetryableException, status.name());
    }
    InterruptException.class.getConstructor(String.class);
  }

  private static List<Method> methodsOf(Class<?> type) {
    return Arrays.stream(type.getMethods())
        .filter(method -> method.getDeclaringClass() != Object.class && !method.isBridge())
        .filter(method -> !Modifier.isStatic(method.getModifiers()))
        .toList();
  }

  private static void assertReturnsFutureOf(Method blocking, Method twin) {
    String value = blocking.getGenericReturnType().getTypeName();
    String boxed =
        Map.of("void", "java.lang.Void", "long", "java.lang.Long").getOrDefault(value, value);
    assertEquals(
        CompletableFuture.class.getName() + "<" + boxed + ">",
        twin.getGenericReturnType().getTypeName(),
        twin.toString());
  }
}
