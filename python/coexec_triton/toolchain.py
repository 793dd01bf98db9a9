"""Finds and runs coexec-llc, which generates our code and decides whose code a kernel gets."""

import contextlib
import os
import re
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Callable, Sequence
from importlib import metadata
from pathlib import Path

PathLike = str | os.PathLike[str]

TIME_LIMIT_SECONDS = 600
REMARK = "remark: "  # How LLVM starts one on standard error.


class ToolError(RuntimeError):
    """CoExec or llc is missing, or refused its input."""


class PassingError(ToolError):
    """The cause lies with the machine and not with the inputs, so no cache may keep the outcome."""


def run(command: Sequence[PathLike], on_request: Callable[[], None] | None = None) -> tuple[str, str]:
    """Returns standard output and standard error. The program asks for `on_request` by an empty first line."""
    name, pipe = Path(command[0]).name, subprocess.PIPE
    with contextlib.ExitStack() as stack:
        log = stack.enter_context(tempfile.TemporaryFile("w+", errors="replace"))
        try:
            child = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log, encoding="utf-8")
        except OSError as error:
            raise PassingError(f"cannot run {command[0]}: {error.strerror}") from error
        stack.enter_context(child)
        alarm = threading.Timer(TIME_LIMIT_SECONDS, child.kill)
        stack.callback(child.kill)
        stack.callback(alarm.cancel)
        alarm.start()
        assert child.stdin and child.stdout
        if (output := child.stdout.readline()) == "\n" and on_request:
            on_request()
            with contextlib.suppress(BrokenPipeError):  # Its status will say why.
                os.write(child.stdin.fileno(), b"\n")
        output += child.stdout.read()
        status = child.wait()
        log.seek(0)
        errors = log.read()
        if status == 0:
            return output, errors
        if alarm.finished.is_set():
            raise PassingError(f"{name} did not finish in {TIME_LIMIT_SECONDS} seconds")
    ending = f"died of signal {-status}" if status < 0 else f"exited with {status}"
    said = "\n".join([line[:300] for line in errors.splitlines() if line and not line.startswith(REMARK)][:2])
    # The loader and shells exit with 126 or more if a program is missing or was killed.
    is_refusal = 0 < status < 126 and status != os.EX_TEMPFAIL
    raise (ToolError if is_refusal else PassingError)(f"{name} {ending}: {said}" if said else f"{name} {ending}")


def generator_in_wheel() -> Path | None:
    """The environment's programs need not be on PATH."""
    with contextlib.suppress(metadata.PackageNotFoundError):
        paths = (Path(str(file.locate())) for file in metadata.files("coexec") or [] if file.name == "coexec-llc")
        return next(filter(Path.is_file, paths), None)
    return None


def find_prefix(given: PathLike | None) -> Path:
    if chosen := given or os.environ.get("COEXEC_PREFIX"):
        return Path(chosen).resolve()
    if generator := generator_in_wheel() or shutil.which("coexec-llc"):
        return Path(generator).resolve().parent.parent
    raise ToolError("coexec-llc is not on PATH; set COEXEC_PREFIX to where CoExec is installed or built")


def llvm_version(program: PathLike) -> str:
    if not shutil.which(program):
        raise ToolError(f"there is no program '{program}'")
    found = re.search(r"LLVM version (\S+)", run([program, "--version"])[0])
    return found[1] if found else "unknown"
