"""What a master receives and sends. With these you can write your own, and pass it as `master=`."""

from mrsim.master.messages import (
    Abort,
    Command,
    Commit,
    Copied,
    Done,
    Event,
    Failed,
    Finished,
    GiveUp,
    Joined,
    Kill,
    Pings,
    Reduce,
    Setup,
    Start,
    Task,
)

__all__ = [
    "Abort",
    "Command",
    "Commit",
    "Copied",
    "Done",
    "Event",
    "Failed",
    "Finished",
    "GiveUp",
    "Joined",
    "Kill",
    "Pings",
    "Reduce",
    "Setup",
    "Start",
    "Task",
]
