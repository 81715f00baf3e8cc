"""Install packages from conda-forge into a folder: conda_install.py FOLDER SPEC...

`cargo xtask` runs this in a throwaway virtual environment that holds py-rattler.
"""

import asyncio
import sys
from pathlib import Path

from rattler import VirtualPackage, install, solve


async def install_into(prefix: Path, specs: list[str]) -> None:
    records = await solve(["conda-forge"], specs, virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=prefix, show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    asyncio.run(install_into(Path(sys.argv[1]), sys.argv[2:]))
