"""Reads assembly, and says whether four vector instructions follow its WMMA before one writes C."""

import re
import sys


def registers(operand):
    numbers = [int(n) for n in re.findall(r"\d+", operand)] if operand.startswith("v") else []
    return set(range(numbers[0], numbers[-1] + 1)) if numbers else set()


loop = sys.stdin.read().partition("Inner Loop Header")[2].partition("s_cbranch")[0]
vector = [line.strip() for line in loop.splitlines() if line.strip().startswith("v_")]
start = next(i for i, line in enumerate(vector) if line.startswith("v_wmma"))
accumulator = registers(vector[start].split(", ")[3])
following = (vector[start + 1 :] + vector[:start])[:4]
written = [operand for line in following for operand in re.findall(r"v_\w+ (v[\[\d:\]]+)", line)]
print("unsafe" if any(registers(operand) & accumulator for operand in written) else "safe")
