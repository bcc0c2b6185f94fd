"""The paper's measurements, for any run or sweep."""

from twin.evals.metrics.measuring import measure, measure_sweep

__all__ = ["measure", "measure_sweep"]
