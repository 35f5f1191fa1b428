"""Pictures of a run. Each shows by itself in a notebook, saves to a file and accepts `ax=`."""

from mrsim.plots.gantt import timeline
from mrsim.plots.ledger import master_table
from mrsim.plots.picture import Picture
from mrsim.plots.racks import cluster

__all__ = ["Picture", "cluster", "master_table", "timeline"]
