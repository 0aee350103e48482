"""Builds C and Java programs against the library and the jar in this checkout."""

import subprocess
from pathlib import Path

from harness.ensemble import ZOOKEEPER_JARS

CHECKOUT = Path(__file__).resolve().parents[2]
BUILD = CHECKOUT / "build" / "release"


def c(directory: Path, source: Path, *flags: str) -> Path:
    """Compiles a program that links libcovey, and returns its path."""
    program = directory / source.stem
    strict = ["-std=c99", "-O2", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    covey = [f"-I{CHECKOUT}/capi/include", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lcovey"]
    subprocess.run(["cc", *strict, source, *flags, *covey, "-o", program], check=True)
    return program


def javac(directory: Path, class_path: str, *sources: Path) -> None:
    """Compiles the sources into `directory`. Any warning is an error."""
    # Other projects' jars name files and annotations that they do not bring.
    lint = ["-Xlint:all,-path,-classfile", "-Werror", "-proc:none"]
    subprocess.run(["javac", *lint, "-cp", class_path, "-d", directory, *sources], check=True)


def java(directory: Path, *sources: Path) -> list[str]:
    """Compiles against Covey and Curator. Returns a `java` command that lacks only its class."""
    [jar] = CHECKOUT.glob("java/target/covey-*[0-9].jar")
    path = f"{directory}:{jar}:{ZOOKEEPER_JARS}/*"
    javac(directory, path, *sources)
    quiet = ["-Dorg.slf4j.simpleLogger.defaultLogLevel=error", "--enable-native-access=ALL-UNNAMED"]
    return ["java", *quiet, "-cp", path]
