"""The local engine: real worker processes on this machine."""
