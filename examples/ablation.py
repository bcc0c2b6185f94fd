"""Turn parts of the method off, and compare. Every side starts from the same twin, so only the harness differs.

No model is called: a side that needs its author stops there, as `waiting`. To go on, use author="model".
"""

import subprocess
import sys
from pathlib import Path

import twin

SIDES = {
    "default": {},
    "paper": {"preset": "paper"},
}

for name, settings in SIDES.items():
    given = Path(__file__).with_name("maze.twin")
    twin.sweep(["maze"], out=Path("ablation", name), twin=given, author="external", search_seconds=5, **settings)

# twin.compare(*folders) gives the same figures as objects.
command = Path(sys.executable).with_name("twin")
subprocess.run([command, "compare", *(Path("ablation", name) for name in SIDES)], check=True)
