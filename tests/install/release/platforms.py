"""Runs the packages of `make release` on other architectures and on an older glibc."""

import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[3]
DIST = CHECKOUT / "dist"
TOOLCHAIN = CHECKOUT / "build/toolchain"
ISOLATE = CHECKOUT / "tests/harness/isolate"
QEMU = TOOLCHAIN / "qemu/bin/qemu-execve-aarch64"
PYTHONS = ["3.10", "3.11", "3.12", "3.13", "3.14"]
ARCHITECTURES = ["x86_64", "aarch64"]
PIP_INSTALL = ["-m", "pip", "install", "--no-index", "--only-binary=:all:", "--find-links", DIST]


def run(*command, **options):
    return subprocess.check_output(command, text=True, timeout=600, **options)


def released(pattern):
    [package] = DIST.glob(pattern)
    return package


def first_block(page, language):
    text = (CHECKOUT / page).read_text(encoding="utf-8")
    return re.search(rf"```{language}\n(.*?)```", text, re.DOTALL)[1]


def python_of(architecture, version):
    return TOOLCHAIN / architecture / f"python{version}/bin/python{version}"


@dataclass(frozen=True)
class Platform:
    architecture: str
    loader: tuple  # The words that go before a program's path.

    def wrap(self, program):
        """Replaces the program with a script that runs it on this platform."""
        moved = program.rename(program.with_suffix(".real")).resolve()
        program.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, [*self.loader, moved]))} "$@"\n')
        program.chmod(0o755)
        return program.resolve()

    def command_from_tarball(self, directory):
        run("tar", "-xf", released(f"*-{self.architecture}.tar.gz"), "-C", directory)
        [program] = directory.glob(f"covey-*-{self.architecture}/bin/covey")
        return self.wrap(program)

    def run_python(self, version, script, directory):
        """Installs the wheel that pip chooses for this platform, and runs the script beside it."""
        tags = [f"--platform=manylinux_2_28_{self.architecture}", f"--python-version={version}"]
        run(sys.executable, *PIP_INSTALL, *tags, "--target", directory, "covey")
        self.wrap(directory / "covey/bin/covey")
        python = python_of(self.architecture, version)
        return run(ISOLATE, *self.loader, python, "-c", script, cwd=directory)


def _glibc_2_28(architecture, loader):
    glibc = TOOLCHAIN / f"compilers/{architecture}-conda-linux-gnu/sysroot/lib64"
    libgcc = python_of(architecture, PYTHONS[0]).parents[1] / "lib"
    return (glibc / loader, "--library-path", f"{glibc}:{libgcc}")


OLD_X86_64 = Platform("x86_64", _glibc_2_28("x86_64", "ld-linux-x86-64.so.2"))
OLD_AARCH64 = Platform("aarch64", (QEMU, *_glibc_2_28("aarch64", "ld-linux-aarch64.so.1")))
DEBIAN_AARCH64 = Platform("aarch64", (QEMU, "-L", TOOLCHAIN / "aarch64/debian"))
