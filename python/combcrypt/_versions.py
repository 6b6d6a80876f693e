"""The oldest versions of other packages that work. pyproject.toml declares the same ones."""

from __future__ import annotations

import importlib
import importlib.util
import re
from functools import cache

OLDEST = {
    "duckdb": "1.2.0",
    "pandas": "1.5.3",
    "polars": "1.4.1",
    "pyarrow": "14.0.0",
    "pyspark": "3.5.0",
}
# Before it, Polars cannot work out the type of a function's result from those of its arguments.
OLDEST_POLARS_FOR_EXPRESSIONS = "1.33.1"


@cache
def require(package: str, user: str = "combcrypt", oldest: str | None = None) -> None:
    """Imports `package`, or raises an ImportError that names the version that `user` needs."""
    oldest = oldest or OLDEST[package]
    needed = f"{user} needs {package} {oldest} or later"
    if importlib.util.find_spec(package) is None:
        raise ModuleNotFoundError(f"{needed}, which is not installed", name=package)
    found = importlib.import_module(package).__version__
    if numbers(found) < numbers(oldest):
        raise ImportError(f"{needed}, but {found} is installed", name=package)


def numbers(version: str) -> tuple[int, ...]:
    """The release's three numbers, without a vendor's or a preview's suffix."""
    return tuple(map(int, [*re.findall(r"\d+", version), 0, 0, 0][:3]))
