"""Reports: one self-contained HTML file for a run or a sweep, and a run as a GIF."""

from twin.evals.report.gif import write_gif
from twin.evals.report.pages import render_run, render_sweep, write_report

__all__ = ["render_run", "render_sweep", "write_gif", "write_report"]
