"""The vocabulary: jobs, keys, clusters, faults, traces and results."""
