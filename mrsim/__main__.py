"""`python -m mrsim`, for where the `mrsim` command is not on the path."""

from mrsim.cli import main

if __name__ == "__main__":
    main()
