"""Where records come from and go to: readers, splits, part files and the file system."""
