"""Lists whose code each kernel in Triton's cache has, and why."""

import argparse
from collections import Counter
from pathlib import Path

from triton import knobs

from .records import describe_cache


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m coexec_triton", description=__doc__)
    parser.add_argument("cache", nargs="?", type=Path, default=Path(knobs.cache.dir), help="such as Inductor's")
    cache = parser.parse_args().cache
    if not cache.is_dir():
        parser.error(f"there is no folder '{cache}'")
    lines = Counter(describe_cache(cache))
    for line, count in sorted(lines.items()):
        print(line if count == 1 else f"{line} ({count} variants)")
    if not lines:
        print(f"CoExec has seen none of the kernels in '{cache}'.")


if __name__ == "__main__":
    main()
