package io.covey;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Runs on the newest JDK that is installed, with one carrier, so that any pinning stops it. */
class VirtualThreadTest {
  private static final Pattern VERSION = Pattern.compile("JAVA_VERSION=\"(\\d+)");
  private static final int FIRST_WITH_VIRTUAL_THREADS = 21;

  @TempDir Path temporary;

  @Test
  void waitingForOthersFreesTheCarrier() throws Exception {
    assertDone(60, "recipes");
  }

  @Test
  void waitingForTheServersFreesTheCarrier() throws Exception {
    assertDone(60, "outage");
  }

  @Test
  void closingFreesTheCarrier() throws Exception {
    assertDone(60, "closing");
  }

  /** {@code -Dcovey.crowd=10000} asks for more threads. */
  @Test
  @Timeout(value = 16, unit = TimeUnit.MINUTES)
  void manyThreadsShareALockThroughALeaderKill() throws Exception {
    int threads = Integer.getInteger("covey.crowd", 1000);
    assertDone(60 + threads / 12, "crowd", Integer.toString(threads));
  }

  private void assertDone(int seconds, String... arguments) throws Exception {
    Path jdk = newestJdk();
    assumeTrue(version(jdk) >= FIRST_WITH_VIRTUAL_THREADS, "no JDK here has virtual threads");
    List<String> command = new ArrayList<>();
    command.add(jdk.resolve("bin/java").toString());
    command.add("--enable-native-access=ALL-UNNAMED");
    command.add("-Djdk.virtualThreadScheduler.parallelism=1");
    command.add("-Djdk.virtualThreadScheduler.maxPoolSize=1");
    command.addAll(List.of("-cp", "target/classes:target/test-classes"));
    command.add(VirtualPrograms.class.getName());
    command.addAll(List.of(arguments));
    Path errors = temporary.resolve("errors");
    Path output = temporary.resolve("output");
    Process process =
        new ProcessBuilder(command)
            .redirectError(errors.toFile())
            .redirectOutput(output.toFile())
            .start();
    try {
      process.waitFor(seconds, TimeUnit.SECONDS);
      assertEquals("done\n", Files.readString(output), Files.readString(errors));
    } finally {
      process.destroyForcibly();
    }
  }

  private static Path newestJdk() throws IOException {
    Path own = Path.of(System.getProperty("java.home"));
    try (Stream<Path> siblings = Files.list(own.getParent())) {
      return siblings.max(Comparator.comparingInt(VirtualThreadTest::version)).orElse(own);
    }
  }

  /** Returns the version of the JDK in a directory, or zero if there is no JDK. */
  private static int version(Path jdk) {
    try {
      Matcher version = VERSION.matcher(Files.readString(jdk.resolve("release")));
      return version.find() ? Integer.parseInt(version.group(1)) : 0;
    } catch (IOException e) {
      return 0;
    }
  }
}
