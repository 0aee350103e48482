import pytest
from includes import problems

CORE = """
covey_library(base USES fmt::fmt)
covey_library(tree USES covey_base)
covey_library(server USES covey_tree)
covey_library(os USES covey_base)
covey_library(net
  USES covey_os)
"""
CAPI = "target_link_libraries(covey_capi PRIVATE covey_net)"


def check(root, includes):
    files = {name: f"#include {header}\n" for name, header in includes.items()}
    files |= {"core/CMakeLists.txt": CORE, "capi/CMakeLists.txt": CAPI}
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content)
    return list(problems(root))


def test_a_folder_may_include_what_it_uses_through_others(tmp_path):
    includes = {
        "core/server/clients/a.cpp": '"core/base/b.hpp"',
        "core/os/a.cpp": "<unistd.h>",
        "core/net/a.cpp": "<thread>",
        "capi/a.cpp": '"core/os/b.hpp"',
    }
    assert check(tmp_path, includes) == []


@pytest.mark.parametrize(
    ("path", "header", "cause"),
    [
        ("core/tree/a.cpp", '"core/server/b.hpp"', "tree does not use that folder"),
        ("core/server/a.hpp", '"core/os/b.hpp"', "server does not use that folder"),
        ("bindings/python/a.cpp", '"core/base/b.hpp"', "bindings does not use that folder"),
        ("core/net/a.cpp", "<sys/socket.h>", "Move the system call to core/os"),
        ("core/server/a.cpp", "<thread>", "server must have no I/O and no threads"),
    ],
)
def test_a_forbidden_include_is_named(tmp_path, path, header, cause):
    [problem] = check(tmp_path, {path: header})
    assert problem.startswith(f"{path} includes ")
    assert cause in problem


def test_headers_may_not_include_each_other(tmp_path):
    cycle = {"core/base/a.hpp": '"core/base/b.hpp"', "core/base/b.hpp": '"core/base/a.hpp"'}
    [problem] = check(tmp_path, cycle)
    assert "include each other" in problem
