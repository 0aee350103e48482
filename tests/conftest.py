"""Being here puts this folder on the module path, so that every suite can import `harness`."""


def pytest_addoption(parser):
    parser.addoption("--programs", type=int, default=20, help="programs in the differential test")
    parser.addoption("--first-seed", type=int, default=0, help="the seed of the first of them")
