"""Lists whose code each kernel in Triton's cache has, and why."""

import argparse
from collections import Counter
from pathlib import Path

from .records import describe_cache


def default_cache() -> Path | None:
    try:
        from triton import knobs

        return Path(knobs.cache.dir)
    except (ImportError, AttributeError):
        return None


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m coexec_triton", description=__doc__)
    parser.add_argument("cache", nargs="?", type=Path, help="such as Inductor's")
    cache = parser.parse_args().cache or default_cache()
    if not cache:
        parser.error("there is no Triton here that says where its cache is; name the folder")
    if not cache.is_dir():
        parser.error(f"there is no folder '{cache}'")
    lines = Counter(describe_cache(cache))
    for line, count in sorted(lines.items()):
        print(line if count == 1 else f"{line} ({count} variants)")
    if not lines:
        print(f"CoExec has seen none of the kernels in '{cache}'.")


if __name__ == "__main__":
    main()
