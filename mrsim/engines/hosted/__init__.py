"""What Dask and Beam have in common: they host mrsim's tasks, and do the master's work."""
