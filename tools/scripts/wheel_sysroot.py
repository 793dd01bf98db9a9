"""Usage: wheel_sysroot.py CHANNEL PREFIX CACHE PACKAGE...

Installs conda packages for wheel.sh. It uses rattler, the conda project's library, since pip can install that.
"""

import asyncio
import sys
from pathlib import Path

import rattler


async def install(channel: str, prefix: Path, cache: Path, packages: list[str]) -> None:
    gateway = rattler.Gateway(cache_dir=cache / "index")
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve([channel], packages, gateway=gateway, virtual_packages=machine)
    await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=False)


if __name__ == "__main__":
    channel, prefix, cache, *packages = sys.argv[1:]
    asyncio.run(install(channel, Path(prefix), Path(cache), packages))
