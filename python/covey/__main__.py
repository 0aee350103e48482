"""The `covey` command, which replaces itself with the native program."""

import os
import signal
import sys

from covey import executable


def main() -> None:
    # Python ignores these signals, and an ignored signal stays ignored across exec.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(executable(), ["covey", *sys.argv[1:]])


if __name__ == "__main__":
    main()
