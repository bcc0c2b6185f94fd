"""Kills an agent and removes its folder when standard input closes, which it does however Twin ends.

Left alone, an agent whose caller was killed could go on with its turn, on the user's login.
"""

import shutil
import sys
from contextlib import suppress

import psutil


def main(pid: int, folder: str) -> None:
    with suppress(psutil.Error):
        agent = psutil.Process(pid)  # taken now, so that a later process with the same id is safe
        sys.stdin.read()
        for process in [agent, *agent.children(recursive=True)]:
            process.kill()
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])
