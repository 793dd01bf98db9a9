"""Runs `coexec-analyze --verify` on a few instructions, written with semicolons between them."""

import json

from toolchain import analyze


def verify(gpu, code, *flags):
    return analyze("--verify", f"--mcpu={gpu}", *flags, text=code.replace(";", "\n") + "\ns_endpgm\n")


def report(gpu, code):
    result = verify(gpu, code, "--json")
    assert result.returncode in (0, 2), result.stderr
    (kernel,) = json.loads(result.stdout)["kernels"]
    assert result.returncode == (2 if kernel["violations"] else 0)
    return kernel


def findings(gpu, code):
    """The rules of the violations, and those of the notes."""
    kernel = report(gpu, code)
    return tuple([found["rule"] for found in kernel[kind]] for kind in ("violations", "notes"))
