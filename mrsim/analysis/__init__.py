"""Understanding a run: compare, calibrate, explain, check and explore."""
