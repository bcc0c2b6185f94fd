"""The `twin` command: thin commands over the other packages."""

import sys


def run() -> None:
    try:
        from twin.cli import main  # inside the `try`, since Ctrl-C can come while it loads

        main.main()
    except KeyboardInterrupt:
        print("twin: interrupted", file=sys.stderr)
        sys.exit(130)
