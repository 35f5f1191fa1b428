"""Settings for the whole test run: tests, docstring examples and notebooks."""

from importlib.util import find_spec

import pytest

NEEDS = {
    "dask.py": ["distributed"],
    "beam.py": ["apache_beam"],
    "13-after-mapreduce.ipynb": ["distributed", "apache_beam"],
}


def pytest_configure(config):
    if config.getoption("dist", None) == "load":
        config.option.dist = "loadscope"  # a notebook's cells must share one kernel


def pytest_collection_modifyitems(items):
    for item in items:
        if missing := [name for name in NEEDS.get(item.path.name, ()) if not find_spec(name)]:
            item.add_marker(pytest.mark.skip(reason=f"{' and '.join(missing)} not installed"))
