"""Fails unless the first JSON file has everything that the second has."""

import json
import sys
from pathlib import Path


def check(actual, expected, place):
    if isinstance(expected, dict):
        for key, value in expected.items():
            check(actual[key], value, f"{place}.{key}")
    elif isinstance(expected, list):
        for index, pair in enumerate(zip(actual, expected, strict=True)):
            check(*pair, f"{place}[{index}]")
    elif actual != expected:
        sys.exit(f"{place} is {actual!r}, not {expected!r}")


check(*(json.loads(Path(path).read_text()) for path in sys.argv[1:]), "report")
