"""Pictures of a run. Each shows by itself in a notebook, saves to a file and accepts `ax=`."""

from mrsim.plots.gantt import timeline
from mrsim.plots.ledger import master_table
from mrsim.plots.picture import Picture
from mrsim.plots.racks import cluster
from mrsim.plots.records import data_flow
from mrsim.plots.skew import partitions
from mrsim.plots.throughput import rates, usage

__all__ = [
    "Picture",
    "cluster",
    "data_flow",
    "master_table",
    "partitions",
    "rates",
    "timeline",
    "usage",
]
