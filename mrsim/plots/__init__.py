"""Pictures of a run. Each shows by itself in a notebook, saves to a file and accepts `ax=`."""

from mrsim.plots.gantt import timeline
from mrsim.plots.picture import Picture

__all__ = ["Picture", "timeline"]
