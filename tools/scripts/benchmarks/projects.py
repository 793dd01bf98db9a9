"""The projects of the production benchmark. docs/results.md has the rule that chose and split them."""

from dataclasses import dataclass

TUNING, CHECKING = HALVES = ("tuning", "checking")


@dataclass(frozen=True)
class Project:
    name: str  # workloads/projects/NAME_cases.py lists its kernels.
    requirement: str
    half: str
    unpacked: str = "wheel"  # Or "source", or "" for one of FRAMEWORKS whose installed files are enough.


PROJECTS = {
    project.name: project
    for project in (
        Project("vllm", "vllm==0.36.0", TUNING),
        Project("fla", "fla-core==0.6.2", TUNING),
        Project("inductor", "torch==2.16.0", TUNING, unpacked=""),
        Project("tilelang", "tilelang==0.1.16", TUNING, unpacked="source"),
        Project("aiter", "amd-aiter==0.1.7.post2.dev18", CHECKING),
        Project("conch", "conch-triton-kernels==1.3", CHECKING),
        Project("gemlite", "gemlite==0.6.0.post2", CHECKING, unpacked="source"),
        Project("torchao", "torchao==0.18.0", CHECKING),
    )
}

# These are installed with what they depend on. The others' dependencies are replaced by placeholders.
FRAMEWORKS = (PROJECTS["inductor"].requirement, PROJECTS["tilelang"].requirement, "packaging==25.0", "einops")
