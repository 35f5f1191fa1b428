"""Where the course's notebooks and exercises are."""

from pathlib import Path


def course_folder(name: str) -> Path:
    """The folder "notebooks" or "exercises": inside an installed wheel, or beside a checkout."""
    package = Path(__file__).parent.parent
    installed = package / "course" / name
    return installed if installed.is_dir() else package.parent / name
