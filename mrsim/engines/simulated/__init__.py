"""The simulated engine: a SimPy cluster that runs real code on an imagined clock."""
