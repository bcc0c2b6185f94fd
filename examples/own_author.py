"""An author is an object with `turn`. This one looks through a folder for a twin that fits the log.

As an import path it also works in sweeps and resumed runs: twin play maze --author own_author:Librarian
"""

from pathlib import Path

import twin
from twin.authors.workbench import Workbench


class Librarian:
    def __init__(self) -> None:
        self.untried = sorted(Path(__file__).parent.glob("*.twin"))

    def turn(self, bench: Workbench) -> None:
        """Called whenever the harness cannot go on alone. It can edit the twin and ask for probes, but never act."""
        print("Brief:", bench.history.conversation.brief.text.splitlines()[0])
        while self.untried:
            path = self.untried.pop()
            if bench.rewrite(path.read_text(), why=f"{path.name} may fit").clean:
                return


if __name__ == "__main__":
    result = twin.play("maze", author=Librarian())
    print(result.status, "by", result.author, "in", result.actions, "actions")
