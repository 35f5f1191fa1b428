"""What to tell the student when a worker process ends that nobody killed."""

from itertools import chain, islice

from mrsim.engines.local.errands import Compute, Errand
from mrsim.model.errors import brief
from mrsim.model.pickling import CALLER
from mrsim.tasks.failure import Failure


def autopsy(errand: Errand, code: int, position: int) -> Failure:
    """The failure of an attempt whose process ended with `code` at the record `position`."""
    role, where, record = "reducer", "", ""
    if not isinstance(errand, Compute):
        position = -1
    elif errand.split is not None:
        role = "mapper"
        records = chain.from_iterable(batch for batch, _ in errand.split.batches(CALLER))
        for key, value in islice(records, position, position + 1) if position >= 0 else ():
            where, record = errand.split.locate(key, position), brief(value)
    elif position >= 0:
        where = f"key number {position + 1:,} of its partition"
    how = f"signal {-code}" if code < 0 else f"exit code {code}"
    return Failure(
        kind="died",
        role=role,
        did="killed its process",
        position=position,
        where=where,
        record=record,
        error=f"The worker process ended with {how}. Look for os._exit(), a crash in a compiled "
        "library, or memory running out.",
    )
