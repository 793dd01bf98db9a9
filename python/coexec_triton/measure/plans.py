"""Our builds of a kernel. A timing stands in for the model, so each need only be safe."""

import tempfile
from pathlib import Path

import triton
from triton.backends.compiler import GPUTarget

from ..contest import Build, Contest
from ..records import TRIAL_FIELD
from ..request import Request
from ..toolchain import PassingError, ToolError
from .kernel import Kernel

DEFAULT, MORE_WAVES, FAST = "default", "more waves", "effort=fast"


def compile_plans(kernel: Kernel, request: Request) -> dict[str, Build]:
    """The first is always there, though it may be unsafe. The others are there if they are safe and differ."""
    backend = triton.compiler.make_backend(GPUTarget(**kernel.metadata["target"]))
    options = backend.parse_options({"arch": kernel.metadata["arch"]})
    flags = [*kernel.metadata[TRIAL_FIELD]["flags"], "-force"]

    def assemble(text: str) -> bytes:
        return bytes(backend.make_hsaco(text, dict(kernel.metadata), options))

    with tempfile.TemporaryDirectory() as folder:
        rival = Path(folder, "triton.hsaco")
        rival.write_bytes(kernel.code)
        contest = Contest(request, kernel.name, kernel.text("llir"), kernel.text("amdgcn"), rival, assemble)
        builds = {DEFAULT: contest.compete(flags)}
        if "triton" not in builds[DEFAULT].record:  # The judge cannot read the code.
            return builds
        waves = builds[DEFAULT].record["triton"]["waves"]
        # The model has no caches, so it cannot tell what more waves gain. The other plan keeps LLVM's registers.
        others = {MORE_WAVES: {"lift_waves": "true", "min_waves": waves + 1}, FAST: {"effort": "fast"}}
        for plan, settings in others.items():
            if settings.keys() & request.options.keys():  # The user has chosen.
                continue
            try:
                build = contest.compete([*flags, *(f"-coexec-{n.replace('_', '-')}={v}" for n, v in settings.items())])
            except PassingError:
                raise
            except ToolError:  # The first plan can still win.
                continue
            is_new = build.record["kept"] == "coexec" and all(build.code != old.code for old in builds.values())
            if is_new and (plan != MORE_WAVES or build.record["coexec"]["waves"] > waves):
                builds[plan] = build
    return builds
