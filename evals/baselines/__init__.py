"""The paper's ladder: players with no twin, outside the graph, on Twin's own journal, budgets and scoring."""

from twin.evals.baselines.loop import play_baseline

__all__ = ["play_baseline"]
