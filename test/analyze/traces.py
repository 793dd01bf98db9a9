"""Writes made-up thread traces in rocprofv3's formats."""

import csv
import json
import re
import subprocess
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path

from toolchain import LLVM, analyze

DISPATCH = "ui_output_agent_7_dispatch_1"
MFMA = "v_mfma_f32_16x16x16_f16 v[8:11], v[4:5], v[6:7], v[8:11]"


@dataclass
class Row:
    """An instruction, with its mean clocks for one hit. A text that ends in a colon is a label."""

    text: str
    hits: int = 0
    stall: int = 0
    idle: int = 0
    busy: int = 4
    source: str = ""


def wait(text, hits, clocks):
    """As CDNA traces it, with its own issue cycle as stall."""
    return Row(text, hits, stall=clocks + 4, busy=0)


def loads(memory=1600, lds=48, waves=4, trips=10):
    """A loop that waits this many clocks for a global load, and then for an LDS read."""
    hits = waves * trips
    return [
        Row("s_mov_b32 s4, 0", waves),
        Row("again:"),
        Row("global_load_dword v1, v0, s[0:1]", hits, idle=16, source="/src/inner.h:7 -> /src/k.hip:30"),
        wait("s_waitcnt vmcnt(0)", hits, memory),
        Row("ds_read_b32 v2, v1", hits),
        wait("s_waitcnt lgkmcnt(0)", hits, lds),
        Row(MFMA, hits),
        Row(MFMA, hits, stall=12),
        Row("s_cmp_lt_u32 s4, s5", hits),
        Row("s_cbranch_scc1 again", hits, idle=4),
        Row("s_endpgm", waves),
    ]


def assembly(rows, name="k"):
    return f'.type "{name}",@function\n"{name}":\n' + "".join(f"{row.text}\n" for row in rows)


def table(rows, gpu="gfx942", name="k", start=4096, code_object=2, first=0, only_hit=False):
    """The rows of code.json for one function. With only_hit, its symbol had no size."""
    command = [LLVM / "llvm-mc", "-triple=amdgcn-amd-amdhsa", f"-mcpu={gpu}", "-show-encoding"]
    listing = subprocess.check_output(command, input=assembly(rows), text=True)
    sizes = iter(len(encoding.split(",")) for encoding in re.findall(r"encoding: \[(.*)\]", listing))
    placed, labels, address = [], {}, start
    for row in rows:
        if row.text.endswith(":"):
            labels[row.text[:-1]] = address
        else:
            placed.append((row, address))
            address += next(sizes)
    code = [[f"; {name}", 0, first, name, code_object, start, 0, 0, 0, 0]]
    for row, address in placed:
        mnemonic, _, operand = row.text.partition(" ")
        text = f"{mnemonic} {(labels[operand] - address - 4) // 4 % 65536}" if operand in labels else row.text
        sums = [row.hits * clocks for clocks in (1, row.stall + row.busy, row.stall, row.idle)]
        if row.hits or not only_hit:
            code.append([text, 0, first + len(code), row.source, code_object, address, *sums])
    return code


def write_csv(path, code):
    with path.open("w", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
        writer.writerow(["CodeObj", "Vaddr", "Instruction", "Hitcount", "Latency", "Stall", "Idle", "Source"])
        writer.writerows([row[4], row[5], row[0], *row[6:], row[3]] for row in code)
    return path


def write_folder(folder, code, spans=((0, 9000),), generation=9):
    """All waves are on one SIMD, each in its own slot from its begin to its end."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "code.json").write_text(json.dumps({"code": code, "version": "3.0.0"}))
    slots = {slot: {0: [f"se0_sm0_sl{slot}_wv0.json", *span]} for slot, span in enumerate(spans)}
    (folder / "filenames.json").write_text(json.dumps({"gfxip": generation, "wave_filenames": {0: {0: slots}}}))
    return folder


def write_wave(folder, slot, issues, **style):
    """Each issue is its time, its stall and the number of its row."""
    path = folder / f"se0_sm0_sl{slot}_wv0.json"
    instructions = [[time, 1, stall, stall + 1, row] for time, stall, row in issues]
    path.write_text(json.dumps({"wave": {"instructions": instructions, "timeline": [[1, 2]]}}, **style))
    return path


class Case(unittest.TestCase):
    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.folder = self.directory / DISPATCH

    def trace(self, rows, **waves):
        return write_folder(self.folder, table(rows), **waves)

    def save(self, name, text):
        (self.directory / name).write_text(text)
        return self.directory / name

    def output(self, trace, *arguments, gpu="gfx942"):
        result = analyze(f"--measured={trace}", *([f"--mcpu={gpu}"] if gpu else []), *arguments, text="")
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout

    def report(self, trace, *arguments, **gpu):
        return json.loads(self.output(trace, "--json", *arguments, **gpu))

    def kernel(self, trace, *arguments, **gpu):
        (kernel,) = self.report(trace, *arguments, **gpu)["kernels"]
        return kernel

    def loop(self, trace, *arguments, **gpu):
        return self.kernel(trace, *arguments, **gpu)["loops"][0]

    def refuses(self, cause, trace, *arguments, gpu="gfx942"):
        result = analyze(f"--measured={trace}", *([f"--mcpu={gpu}"] if gpu else []), *arguments, text="")
        self.assertEqual((result.returncode, result.stdout), (1, ""), result.stderr)
        self.assertRegex(result.stderr, rf"\Acoexec-analyze: error: .*{cause}.*\n\Z")


def column(loop, name):
    return [row[name] for row in loop["measured"]["instructions"]]
