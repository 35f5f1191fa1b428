"""The engines that carry out a job."""
