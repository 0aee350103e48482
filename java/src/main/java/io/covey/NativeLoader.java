package io.covey;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Unpacks the native library and the server from the jar. */
final class NativeLoader {
  private static final String DIRECTORY_PROPERTY = "covey.tmpdir";
  private static final String LOADER_PROPERTY = "covey.loader";
  private static final Pattern COPY = Pattern.compile("covey-jar-(\\d{1,18})-\\d+-.+");
  private static final Pattern MISSING_GLIBC = Pattern.compile("GLIBC_([\\d.]+)' not found");

  private static boolean loaded;
  private static Path server;

  private NativeLoader() {}

  /**
   * Loads the library from a temporary copy, because each class loader needs a file of its own.
   * Entry points call this first, because a failure in a static initialiser could not be retried.
   */
  static synchronized void loadLibrary() {
    if (loaded) {
      return;
    }
    Path library = unpack("libcovey_jni.so");
    try {
      load(library);
      bindMethods(NativeJNI.class);
      loaded = true;
    } catch (UnsatisfiedLinkError e) {
      Matcher glibc = MISSING_GLIBC.matcher(String.valueOf(e.getMessage()));
      throw glibc.find()
          ? NativePlatform.unsupported("this system's glibc is older than " + glibc.group(1))
          : unusable(e);
    } finally {
      library.toFile().delete();
    }
  }

  static synchronized Path server() {
    if (server == null || !Files.exists(server)) {
      server = unpack("covey");
      server.toFile().deleteOnExit();
    }
    return server;
  }

  /** Tells the library which class has bind(), wherever that was relocated. */
  private static void load(Path library) {
    synchronized (LOADER_PROPERTY) { // Every copy of this class shares the interned string.
      System.setProperty(LOADER_PROPERTY, NativeLoader.class.getName().replace('.', '/'));
      try {
        System.load(library.toString());
      } finally {
        System.clearProperty(LOADER_PROPERTY);
      }
    }
  }

  /** Binds each native method to the library's function for it, without initialising the class. */
  private static void bindMethods(Class<?> owner) {
    for (Method method : owner.getDeclaredMethods()) {
      String signature =
          MethodType.methodType(method.getReturnType(), method.getParameterTypes())
              .toMethodDescriptorString();
      if (Modifier.isNative(method.getModifiers())
          && !bind(owner, method.getName().getBytes(UTF_8), signature.getBytes(UTF_8))) {
        throw new CoveyException(
            Status.INTERNAL_ERROR,
            "Covey's native library has no function for %s. Is the jar a mix of two versions?"
                .formatted(method));
      }
    }
  }

  private static native boolean bind(Class<?> owner, byte[] name, byte[] signature);

  private static Path unpack(String name) {
    try (InputStream source = NativePlatform.open(name)) {
      Path copy =
          Files.createTempFile(
              directory(),
              "covey-jar-" + ProcessHandle.current().pid() + "-",
              "-" + name,
              PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
      removeOrphans(copy);
      try (OutputStream target = Files.newOutputStream(copy)) {
        source.transferTo(target);
      } catch (IOException e) {
        copy.toFile().delete();
        throw e;
      }
      return copy;
    } catch (IOException e) {
      throw unusable(e);
    }
  }

  /** Removes the copies that this user's killed processes have left in the same directory. */
  private static void removeOrphans(Path own) {
    try (DirectoryStream<Path> files = Files.newDirectoryStream(own.getParent(), "covey-jar-*")) {
      for (Path file : files) {
        Matcher name = COPY.matcher(file.getFileName().toString());
        if (name.matches()
            && ProcessHandle.of(Long.parseLong(name.group(1))).isEmpty()
            && Files.getOwner(file, NOFOLLOW_LINKS).equals(Files.getOwner(own))) {
          Files.delete(file);
        }
      }
    } catch (IOException e) {
      // Another process is removing the same files, or the next process will.
    }
  }

  private static Path directory() {
    String fallback = System.getProperty("java.io.tmpdir");
    return Path.of(System.getProperty(DIRECTORY_PROPERTY, fallback)).toAbsolutePath();
  }

  private static CoveyException unusable(Throwable cause) {
    String message =
        "cannot run Covey's native code from %s (%s); set -D%s to a directory that is writable and"
            + " not mounted noexec";
    CoveyException failure =
        new CoveyException(
            Status.INTERNAL_ERROR, message.formatted(directory(), cause, DIRECTORY_PROPERTY));
    failure.initCause(cause);
    return failure;
  }
}
