"""Playing and measuring: `evals.play` for one game, and `evals.sweep` for many."""

from twin.evals.playing import play, resume
from twin.evals.sweeps.comparison import compare
from twin.evals.sweeps.results import Sweep
from twin.evals.sweeps.sweeping import sweep

__all__ = ["Sweep", "compare", "play", "resume", "sweep"]
