package io.covey;

import static io.covey.Support.assertMentions;
import static io.covey.Support.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.covey.junit.CoveyExtension;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Loading, unloading and exit, each in a JVM that checks JNI and has no JUnit. */
@ExtendWith(CoveyExtension.class)
class JvmTest {
  @TempDir Path temporary;

  private final List<Process> started = new ArrayList<>();

  @AfterEach
  void killStragglers() {
    started.forEach(Process::destroyForcibly);
  }

  @Test
  void aMillionCallbacksLeaveNothingBehindAndTheJvmExits(LocalCluster cluster) throws Exception {
    assertEquals("done\n", outputOf(start(temporary, "flood", cluster.address())));
  }

  @Test
  void closedClientsKeepNoThreadsOrDescriptors(LocalCluster cluster) throws Exception {
    assertEquals("done\n", outputOf(start(temporary, "close", cluster.address())));
  }

  @Test
  void classLoadersComeAndGo(LocalCluster cluster) throws Exception {
    assertEquals("done\n", outputOf(start(temporary, "redeploy", cluster.address())));
    assertEquals(List.of(), copies());
  }

  @Test
  void severalJvmsLoadAtOnce(LocalCluster cluster) throws Exception {
    for (int i = 0; i < 4; i++) {
      start(temporary, "lock", cluster.address());
    }
    for (Process process : started) {
      assertEquals("done\n", outputOf(process));
    }
    assertEquals(List.of(), copies());
  }

  @Test
  void anUnusableDirectoryNamesTheSetting() throws Exception {
    Path file = Files.createFile(temporary.resolve("not-a-directory"));
    assertMentions("-Dcovey.tmpdir", outputOf(start(file, "launch")));
  }

  @Test
  void serversAndCopiesDoNotOutliveKilledJvms() throws Exception {
    for (int i = 0; i < 3; i++) {
      Process owner = start(temporary, "launch");
      Path server = Path.of("/proc", owner.inputReader().readLine(), "exe");
      assertTrue(Files.exists(server));
      assertEquals(1, copies().size());
      owner.destroyForcibly().waitFor();
      eventually(() -> !Files.exists(server));
    }
    Process tidy = start(temporary, "launch");
    tidy.getOutputStream().close();
    assertMentions("done", outputOf(tidy));
    assertEquals(List.of(), copies());
  }

  private Process start(Path directory, String... arguments) throws IOException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-Xcheck:jni", "-Xmx64m", "-Dcovey.tmpdir=" + directory));
    command.addAll(List.of("--enable-native-access=ALL-UNNAMED", "-XX:TieredStopAtLevel=1"));
    command.addAll(List.of("-cp", "target/classes:target/test-classes", Programs.class.getName()));
    command.addAll(List.of(arguments));
    ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
    builder.environment().put("TMPDIR", temporary.toString());
    started.add(builder.start());
    return started.get(started.size() - 1);
  }

  private static String outputOf(Process process) throws Exception {
    assertTrue(process.waitFor(60, TimeUnit.SECONDS), "the JVM did not exit");
    return new String(process.getInputStream().readAllBytes(), UTF_8);
  }

  private List<Path> copies() throws IOException {
    try (Stream<Path> files = Files.list(temporary)) {
      return files.filter(Files::isRegularFile).toList();
    }
  }
}
