"""The jar works relocated and as a module, and says so if it lacks the platform."""

import os
import platform
import subprocess
import zipfile

import pytest

from harness import compilers
from harness.ensemble import QUICK_JVM

ARCHITECTURE = platform.machine().replace("x86_64", "amd64")
# It maps the files that it is given, and then takes a lock.
PROGRAM = """
package app;

import io.covey.*;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.time.Duration;

public class Main {
  static Object mapped;

  public static void main(String[] files) throws Exception {
    for (String file : files) {
      mapped = FileChannel.open(Path.of(file)).map(FileChannel.MapMode.READ_ONLY, 0, 1);
    }
    try (LocalCluster cluster = LocalCluster.start(1);
        Client client = Covey.connect(cluster.address());
        Hold hold = client.lock("/lock", Duration.ofSeconds(30))) {
      System.out.println(hold.getClass().getName() + " in " + Hold.class.getModule().getName());
    }
  }
}
"""


@pytest.fixture(scope="module")
def jar():
    [built] = compilers.CHECKOUT.glob("java/target/covey-*[0-9].jar")
    return built


@pytest.fixture(scope="module")
def app(jar, tmp_path_factory):
    """A folder with the program's classes, compiled as the module `app`."""
    directory = tmp_path_factory.mktemp("app")
    (directory / "Main.java").write_text(PROGRAM)
    (directory / "module-info.java").write_text("module app { requires io.covey; }")
    sources = directory.glob("*.java")
    subprocess.run(["javac", "--module-path", jar, "-d", directory, *sources], check=True)
    return directory


def java(*arguments):
    command = ["java", "-Xcheck:jni", *QUICK_JVM, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    return done.stdout if done.returncode == 0 else done.stderr


def relocate(jar, app, target, keeps=lambda _name: True):
    """Writes one jar of both. The new package's name is as long as the old, so no offset moves."""

    def moved(content):
        return content.replace(b"io/covey", b"my/shade").replace(b"io.covey", b"my.shade")

    with zipfile.ZipFile(jar) as source, zipfile.ZipFile(target, "w") as shaded:
        shaded.writestr("app/Main.class", moved((app / "app/Main.class").read_bytes()))
        for name in filter(keeps, source.namelist()):
            content = source.read(name)
            content = moved(content) if name.endswith(".class") else content
            shaded.writestr(moved(name.encode()).decode(), content)
    return target


def test_it_works_on_the_module_path(jar, app):
    path = f"{jar}{os.pathsep}{app}"
    assert java("--module-path", path, "--module", "app/app.Main") == "io.covey.Hold in io.covey\n"


def test_it_works_when_it_is_relocated(jar, app, tmp_path):
    shaded = relocate(jar, app, tmp_path / "shaded.jar")
    assert java("-cp", shaded, "app.Main") == "my.shade.Hold in null\n"


def test_it_says_so_if_shading_dropped_the_native_files(jar, app, tmp_path):
    shaded = relocate(jar, app, tmp_path / "shaded.jar", lambda name: "linux-" not in name)
    error = java("-cp", shaded, "app.Main")
    assert "keep the folders linux-* beside my.shade.NativePlatform" in error


@pytest.mark.parametrize(
    ("setting", "named"),
    [
        ("-Dos.name=Mac OS X", f"Mac OS X on {ARCHITECTURE}"),
        ("-Dos.arch=s390x", "Linux on s390x"),
    ],
)
def test_another_platform_is_named_beside_the_supported_one(jar, app, setting, named):
    error = java(setting, "-cp", f"{jar}{os.pathsep}{app}", "app.Main")
    assert f"cannot run on {named}," in error
    assert f"supports Linux with glibc on {ARCHITECTURE}." in error


def test_a_jvm_that_has_mapped_musl_is_refused(jar, app, tmp_path):
    musl = tmp_path / "ld-musl-x86_64.so.1"
    musl.write_text("A stand-in.")
    error = java("-cp", f"{jar}{os.pathsep}{app}", "app.Main", musl)
    assert f"cannot run on Linux-musl on {ARCHITECTURE}," in error
