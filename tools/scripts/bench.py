"""Compiles the corpus under each strategy, and prints the table of docs/results.md."""

import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean, geometric_mean

from benchmarks import prices, production
from compiling import MAIN_GPUS, Timed, Toolchain, argument_parser
from corpus import Kernel, print_table, read_folder, unpack_corpus

STOCK = "default"
STOCK_STRATEGIES = ("max-ilp", "max-memory-clause", "iterative-ilp", "iterative-maxocc")
BEST_STOCK = "best stock strategy for each kernel"


Results = dict[str, Timed]


def compile_all(tools: Toolchain, kernel: Kernel, efforts: list[str], model: list[str]) -> Results:
    settings = {STOCK: [], **{name: [f"-amdgpu-sched-strategy={name}"] for name in STOCK_STRATEGIES}}
    ours = [f"-load-pass-plugin={tools.plugin}", "-amdgpu-sched-strategy=coexec"]
    settings |= {f"coexec, {effort}": [*ours, f"-coexec-effort={effort}"] for effort in efforts}
    llc = [str(tools.llvm / "llc"), "-O3", f"-mcpu={kernel.gpu}", str(kernel.path), "-o", "-"]
    results = {name: tools.measure(llc + flags, [f"--lds={kernel.lds}", *model]) for name, flags in settings.items()}
    stock = results[STOCK]
    safe = [results[name] for name in (STOCK, *STOCK_STRATEGIES)]
    safe = [figures for figures in safe if figures.scratch <= stock.scratch and figures.waves >= stock.waves]
    return results | {BEST_STOCK: max(safe, key=lambda figures: figures.efficiency)}


def summary_row(name: str, results: dict[Kernel, Results], gpus: list[str]) -> list[str]:
    pairs = [(found[STOCK], found[name]) for found in results.values()]
    gains = {k: r[name].efficiency / r[STOCK].efficiency for k, r in results.items() if r[STOCK].efficiency}

    def mean_gain(*wanted: str) -> str:
        values = [gain for kernel, gain in gains.items() if kernel.gpu in wanted]
        return f"{geometric_mean(values):.2f}" if values else "-"

    time = sum(new.seconds for _, new in pairs) / sum(old.seconds for old, _ in pairs)
    memory = max(new.kibibytes / old.kibibytes for old, new in pairs)
    return [
        name,
        mean_gain(*MAIN_GPUS),
        *(mean_gain(gpu) for gpu in gpus),
        f"{min(gains.values(), default=1):.2f}",
        str(sum(new.scratch > old.scratch for old, new in pairs)),
        str(sum(new.waves < old.waves for old, new in pairs)),
        *(["", ""] if name == BEST_STOCK else [f"{time:.1f}", f"{memory:.2f}"]),
    ]


def cause_rows(results: dict[Kernel, Timed], gpus: list[str]) -> list[list[str]]:
    def share(cause: str, gpu: str) -> float:
        shares = [f.stalls[cause] / f.cycles for kernel, f in results.items() if kernel.gpu == gpu and f.cycles]
        return fmean(shares or [0])

    shares = {cause: [share(cause, gpu) for gpu in gpus] for figures in results.values() for cause in figures.stalls}
    ranked = sorted(shares, key=lambda cause: -sum(shares[cause]))
    return [[f"`{cause}`", *(f"{value:.1%}" for value in shares[cause])] for cause in ranked]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--only", metavar="REGEX", default="", help="kernels to compile, such as gfx950/attn")
    parser.add_argument("--from", dest="folder", type=Path, metavar="FOLDER", help="instead of the corpus")
    parser.add_argument("--effort", action="append", choices=["fast", "default", "max"], help="default: all three")
    parser.add_argument("--judge-with", metavar="FILE", help="a model file for the analyser, but not the scheduler")
    parser.add_argument("--kernels", action="store_true", help="also print each kernel's figures")
    parser.add_argument(
        "--causes", action="store_true", help="also print what idles the matrix unit, at the last effort"
    )
    parser.add_argument(
        "--production", action="store_true", help="instead, run the wheel on the kernels of projects from PyPI"
    )
    parser.add_argument(
        "--price",
        nargs="*",
        metavar="CHANGE",
        help="instead, what it costs to skip a transformation (rotation) or change a constant (cuts=2); default: each",
    )
    for_production = production.add_arguments(parser)
    arguments = parser.parse_args()
    tools = Toolchain(arguments.llvm, arguments.build)
    for_corpus = arguments.effort or arguments.judge_with or arguments.causes
    if arguments.price is not None and (
        for_corpus or arguments.setting or arguments.judge or arguments.json or arguments.export
    ):
        parser.error("--price takes only the options that choose kernels, --wheel and --triton")
    if arguments.production:
        if arguments.folder or for_corpus:
            parser.error("--from, --effort, --judge-with and --causes do not go with --production")
        production.run(arguments, tools)
        return
    for option in for_production:
        if getattr(arguments, option.dest):
            parser.error(f"{option.option_strings[0]} needs --production")
    efforts = arguments.effort or ["fast", "default", "max"]
    model = [f"--model={arguments.judge_with}"] if arguments.judge_with else []
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        if arguments.folder:
            kernels = read_folder(arguments.folder, tools, Path(scratch), arguments.only)
        else:
            kernels = unpack_corpus(Path(scratch), arguments.only)
        if arguments.price is not None:
            prices.print_prices(tools.build / "bin", kernels, arguments.price)
            return
        results = dict(zip(kernels, pool.map(lambda k: compile_all(tools, k, efforts, model), kernels), strict=True))

    names = [*STOCK_STRATEGIES, BEST_STOCK, *(f"coexec, {effort}" for effort in efforts)]
    gpus = sorted({kernel.gpu for kernel in kernels}, key=lambda gpu: (gpu not in MAIN_GPUS, len(gpu), gpu))
    print("Gains in matrix efficiency are modelled. Compile time and memory are measured.\n")
    header = ["Strategy", "Main three", *gpus, "Worst", "More scratch", "Fewer waves", "Time", "Memory"]
    print_table(header, [summary_row(name, results, gpus) for name in names])
    if arguments.causes:
        print(f"\nIdle matrix cycles under `{names[-1]}`, as a mean share of the loops' cycles.\n")
        print_table(["Cause", *gpus], cause_rows({k: r[names[-1]] for k, r in results.items()}, gpus))
    if arguments.kernels:
        print()
        shown = [STOCK, *names[len(STOCK_STRATEGIES) :]]
        rows = [[k.name, *(f"{r[name].efficiency:.0%}" for name in shown)] for k, r in results.items()]
        print_table(["Kernel", *shown], rows)


if __name__ == "__main__":
    main()
