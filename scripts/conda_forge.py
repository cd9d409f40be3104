"""Installs programs from conda-forge into a folder, with no need of conda itself.

    python scripts/conda_forge.py FOLDER "postgresql=18 pgvector=0.8" actionlint

Each argument after the folder is a group of packages. A group that conda-forge does not have for this
platform is left out, with a message and exit status 1, and the other groups are still installed.
"""

import asyncio
import sys

from rattler import VirtualPackage, install, solve
from rattler.exceptions import SolverError


async def packages_for(groups):
    specs = [spec for group in groups for spec in group.split()]
    return await solve(["conda-forge"], specs, virtual_packages=VirtualPackage.detect())


async def install_available(folder, groups):
    """Returns whether every group was installed."""
    available, packages = [], []
    for group in groups:
        try:
            packages = await packages_for([*available, group])
        except SolverError as error:
            print(f"conda-forge has no {group} for this platform: {error}".strip(), file=sys.stderr)
        else:
            available.append(group)
    if available:
        await install(packages, folder, show_progress=False, execute_link_scripts=False)
    return available == groups


if __name__ == "__main__":
    try:
        sys.exit(0 if asyncio.run(install_available(sys.argv[1], sys.argv[2:])) else 1)
    except Exception as error:  # noqa: BLE001  Rattler's errors have no common base.
        sys.exit(f"Installing from conda-forge failed: {error}")
