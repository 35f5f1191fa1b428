"""What the check cells of an exercise are written with.

`mrsim release` makes the students' notebooks from the teacher's, and `mrsim grade` grades them.
"""

from mrsim.grading.checks import expect, task
from mrsim.grading.jobs import expect_job
from mrsim.grading.values import expect_equal

__all__ = ["expect", "expect_equal", "expect_job", "task"]
