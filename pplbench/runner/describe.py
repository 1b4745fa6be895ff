"""Runs in a PPL's interpreter, and prints its versions without importing the PPL."""

import json
import pkgutil
import platform
from contextlib import suppress
from importlib import metadata


def main(more_versions: str, *packages: str) -> None:
    versions = pkgutil.resolve_name(more_versions)() if more_versions else {}
    for package in packages:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    print(json.dumps({**versions, "python": platform.python_version()}))
