import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/**
 * Lists or runs JUnit tests, which it names {@code package.Class#method}.
 *
 * <pre>
 * Runner list PACKAGE
 * Runner run RESULTS SECONDS TEST...
 * </pre>
 *
 * Each test that ends adds a line to RESULTS: its name, outcome and reason, with tabs between them.
 * One that outlasts SECONDS fails and ends the JVM, because Curator can swallow an interrupt.
 */
public final class Runner implements TestExecutionListener {
  private final ScheduledExecutorService watchdog = Executors.newSingleThreadScheduledExecutor();
  private final Path results;
  private final long seconds;
  private Future<?> alarm;

  private Runner(Path results, long seconds) {
    this.results = results;
    this.seconds = seconds;
  }

  public static void main(String[] args) {
    LauncherDiscoveryRequestBuilder request = LauncherDiscoveryRequestBuilder.request();
    if (args[0].equals("list")) {
      request.selectors(DiscoverySelectors.selectPackage(args[1]));
      TestPlan plan = LauncherFactory.create().discover(request.build());
      plan.getRoots().stream()
          .flatMap(root -> plan.getDescendants(root).stream())
          .filter(TestIdentifier::isTest)
          .forEach(test -> System.out.println(name(test)));
    } else {
      Runner runner = new Runner(Path.of(args[1]), Long.parseLong(args[2]));
      Arrays.stream(args).skip(3).map(DiscoverySelectors::selectMethod).forEach(request::selectors);
      try {
        LauncherFactory.create().execute(request.build(), runner);
      } finally {
        runner.watchdog.shutdownNow();
      }
    }
    System.exit(0); // Some tests leave threads behind.
  }

  @Override
  public void executionSkipped(TestIdentifier test, String reason) {
    if (test.isTest()) {
      record(test, "skipped", reason);
    }
  }

  @Override
  public void executionStarted(TestIdentifier test) {
    if (test.isTest()) {
      System.out.println("=== " + Instant.now() + " started " + name(test));
      alarm = watchdog.schedule(() -> giveUp(test), seconds, TimeUnit.SECONDS);
    }
  }

  @Override
  public void executionFinished(TestIdentifier test, TestExecutionResult result) {
    result.getThrowable().ifPresent(Throwable::printStackTrace);
    if (test.isTest()) {
      alarm.cancel(false);
      String outcome =
          switch (result.getStatus()) {
            case SUCCESSFUL -> "passed";
            case ABORTED -> "skipped";
            case FAILED -> "failed";
          };
      record(test, outcome, result.getThrowable().map(Throwable::toString).orElse(""));
    }
  }

  private void giveUp(TestIdentifier test) {
    Arrays.stream(ManagementFactory.getThreadMXBean().dumpAllThreads(false, false))
        .forEach(System.out::print);
    record(test, "failed", "Still running after " + seconds + " s");
    Runtime.getRuntime().halt(1);
  }

  private void record(TestIdentifier test, String outcome, String reason) {
    System.out.println("=== " + Instant.now() + " " + outcome + " " + name(test));
    String line = String.join("\t", name(test), outcome, reason.replaceAll("\\s+", " "));
    try {
      Files.writeString(results, line + "\n", CREATE, APPEND);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String name(TestIdentifier test) {
    MethodSource source = (MethodSource) test.getSource().orElseThrow();
    return source.getClassName() + "#" + source.getMethodName();
  }
}
