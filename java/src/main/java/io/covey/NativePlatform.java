package io.covey;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** Finds the jar's native files for the platform on which this JVM runs. */
final class NativePlatform {
  private static final List<String> ARCHITECTURES = List.of("amd64", "aarch64");
  private static final Pattern MUSL = Pattern.compile("/ld-musl-|-linux-musl/libc\\.so");

  private NativePlatform() {}

  /** Opens one of this platform's files. Its path is relative, so that it survives relocation. */
  static InputStream open(String name) {
    String folder = system().toLowerCase(Locale.ROOT) + "-" + System.getProperty("os.arch");
    InputStream file = NativePlatform.class.getResourceAsStream(folder + "/" + name);
    if (file == null) {
      throw unsupported("it has no " + folder + "/" + name);
    }
    return file;
  }

  /** Returns an error that names this platform, and those that the jar supports. */
  static CoveyException unsupported(String reason) {
    List<String> packed =
        ARCHITECTURES.stream()
            .filter(name -> NativePlatform.class.getResource("linux-" + name + "/covey") != null)
            .toList();
    String supported =
        packed.isEmpty()
            ? "Its native files are missing. If it was shaded, keep the folders linux-* beside "
                + NativePlatform.class.getName()
            : "It supports Linux with glibc on "
                + String.join(" and ", packed)
                + ". Elsewhere, Apache ZooKeeper's client and Curator work with Covey's servers";
    return new CoveyException(
        Status.INTERNAL_ERROR,
        "this Covey jar cannot run on %s on %s, because %s. %s"
            .formatted(system(), System.getProperty("os.arch"), reason, supported));
  }

  private static String system() {
    String name = System.getProperty("os.name");
    return name.equals("Linux") && usesMusl() ? "Linux-musl" : name;
  }

  /** Code that was built for glibc may crash a JVM that runs on musl, so it must not be loaded. */
  private static boolean usesMusl() {
    try {
      return MUSL.matcher(Files.readString(Path.of("/proc/self/maps"), ISO_8859_1)).find();
    } catch (IOException e) {
      return false;
    }
  }
}
