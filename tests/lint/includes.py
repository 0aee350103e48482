"""Checks the graph of includes against the libraries that core/CMakeLists.txt declares."""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

# These declare system calls. <arpa/inet.h> is left out, because it only parses addresses.
SYSTEM_HEADER = re.compile(
    r"(sys|linux|netinet)/.*|csignal"
    r"|(dirent|dlfcn|fcntl|ifaddrs|malloc|netdb|poll|pthread|pwd|signal|spawn|termios|unistd)\.h"
)
# These give access to sockets, threads or files.
IO_HEADER = re.compile(
    r"boost/(asio|beast).*|condition_variable|filesystem|fstream|future|iostream|mutex|thread"
)
LIBRARY = re.compile(
    r"(?:covey_library\(|target_link_libraries\(covey_)(\w+)\s+(?:USES|PRIVATE)([^)]*)\)"
)
INCLUDE = re.compile(r'^#include [<"](.*)[>"]', re.MULTILINE)


def allowed_folders(root: Path) -> dict[str, set[str]]:
    """Maps each folder to itself and to the folders that it uses, directly or not."""
    cmake = "".join((root / top / "CMakeLists.txt").read_text() for top in ("core", "capi"))
    allowed = {"bindings": {"bindings"}}
    for name, uses in LIBRARY.findall(cmake):
        allowed[name] = {name}.union(*(allowed[used] for used in re.findall(r"covey_(\w+)", uses)))
    return allowed


def folder_of(path: str) -> str:
    return path.removeprefix("core/").partition("/")[0]


def problems(root: Path) -> Iterator[str]:
    allowed = allowed_folders(root)
    includes = {
        str(path.relative_to(root)): INCLUDE.findall(path.read_text())
        for top in ("core", "capi", "bindings")
        for path in sorted((root / top).rglob("*.[ch]pp"))
    }
    for path, headers in includes.items():
        folder = folder_of(path)
        for header in headers:
            if header.startswith(("core/", "capi/", "bindings/", "tests/")):
                if folder_of(header) not in allowed[folder]:
                    yield f"{path} includes {header}, but {folder} does not use that folder."
            elif SYSTEM_HEADER.fullmatch(header) and folder != "os":
                yield f"{path} includes <{header}>. Move the system call to core/os."
            elif IO_HEADER.fullmatch(header) and not {"os", "bindings"} & allowed[folder]:
                yield f"{path} includes <{header}>, but {folder} must have no I/O and no threads."
    try:
        TopologicalSorter(includes).prepare()
    except CycleError as error:
        yield f"These headers include each other: {', '.join(error.args[1][1:])}."


if __name__ == "__main__":
    sys.exit("\n".join(problems(Path(__file__).resolve().parents[2])) or None)
