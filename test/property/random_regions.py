"""Seeded MIR in shapes that instruction selection seldom makes: reused registers, partly written
tuples, and live SCC, VCC and M0.

Usage: random_regions.py GPU SEED
"""

import random
import sys

BLOCKS = 25
TUPLES, SINGLES, SCALARS = 10, 8, 4
FLOAT = "implicit $mode, implicit $exec"


class Function:
    def __init__(self, gpu, seed):
        self.random = random.Random(seed)
        self.name = f"regions{seed}"
        self.wave64 = gpu.startswith("gfx9")
        self.lanes = 4 if self.wave64 else 8
        self.class_of_tuple = f"vreg_{32 * self.lanes}_align2"

    def tuple(self):
        return f"%{self.random.randrange(TUPLES)}"

    def part(self, count):
        first = count * self.random.randrange(self.lanes // count)
        if count == self.lanes:
            return self.tuple()
        return f"{self.tuple()}.{'_'.join(f'sub{first + i}' for i in range(count))}"

    def single(self):
        return self.random.choice([self.part(1), f"%{TUPLES + self.random.randrange(SINGLES)}"])

    def scalar(self):
        return f"%{TUPLES + SINGLES + self.random.randrange(SCALARS)}"

    def product(self):
        total, a, b = (f"%{n}" for n in self.random.sample(range(TUPLES), 3))
        if self.wave64:
            c = self.random.choice([total, self.tuple(), "0"])
            return [f"{total} = V_MFMA_F32_16X16X32_F16_vgprcd_e64 {a}, {b}, {c}, 0, 0, 0, {FLOAT}"]
        call = f"V_WMMA_F32_16X16X32_F16_w32_twoaddr 8, {a}, 8, {b}, 8, {total}, 0, 0, 0, 0, implicit $exec"
        return [f"early-clobber {total} = {call}"]

    def vector(self):
        to, a, b = self.single(), self.single(), self.single()
        pairs = f"8, {self.part(2)}, 8, {self.part(2)}"
        return [self.random.choice([
            f"{to} = nofpexcept V_ADD_F32_e32 {a}, {b}, {FLOAT}",
            f"{to} = nofpexcept V_MUL_F32_e32 {self.scalar()}, {b}, {FLOAT}",
            f"{to} = nofpexcept V_EXP_F32_e32 {a}, {FLOAT}",
            f"{self.part(2)} = nofpexcept V_PK_MUL_F32 {pairs}, 0, 0, 0, 0, 0, {FLOAT}",
            f"{to} = COPY {a}",
        ])]  # fmt: skip

    def refill(self):
        """Writes a whole tuple lane by lane, so that any of the writes may end up first."""
        total, lanes = self.tuple(), self.random.sample(range(self.lanes), self.lanes)
        source = f"%{TUPLES + self.random.randrange(SINGLES)}"
        return [
            f"{'' if index else 'undef '}{total}.sub{lane} = nofpexcept V_EXP_F32_e32 {source}, {FLOAT}"
            for index, lane in enumerate(lanes)
        ]

    def memory(self):
        offset, address = 16 * self.random.randrange(4), self.single()
        lds = f"{offset}, 0, implicit $exec :: "
        return [self.random.choice([
            f"{self.part(4)} = DS_READ_B128_gfx9 {address}, {lds}(load (s128), addrspace 3)",
            f"{self.single()} = DS_READ_B32_gfx9 {address}, {lds}(load (s32), addrspace 3)",
            f"DS_WRITE_B32_gfx9 {address}, {self.single()}, {lds}(store (s32), addrspace 3)",
            f"{self.part(4)} = GLOBAL_LOAD_DWORDX4 {self.part(2)}, {lds}(load (s128), addrspace 1)",
            f"GLOBAL_STORE_DWORD {self.part(2)}, {self.single()}, {lds}(store (s32), addrspace 1)",
            f"{self.single()} = FLAT_LOAD_DWORD {self.part(2)}, {offset}, 0, implicit $exec, implicit $flat_scr"
            " :: (load (s32))",
        ])]  # fmt: skip

    def status(self):
        to, a, between = self.scalar(), self.scalar(), self.vector()
        return self.random.choice([
            [f"{to} = S_ADD_I32 {a}, 1, implicit-def dead $scc"],
            [f"S_CMP_EQ_U32 {a}, 1, implicit-def $scc", *between, f"{to} = S_CSELECT_B32 {a}, 2, implicit $scc"],
            [f"V_CMP_EQ_U32_e32 {a}, {self.single()}, implicit-def $vcc, implicit $exec", *between,
             f"{self.single()} = V_CNDMASK_B32_e32 0, {self.single()}, implicit $vcc, implicit $exec"],
            [f"$m0 = S_MOV_B32 {a}", *between,
             f"{self.single()} = DS_READ_ADDTID_B32 0, 0, implicit $m0, implicit $exec :: (load (s32), addrspace 3)"],
        ])  # fmt: skip

    def fence(self):
        if self.wave64:
            own = ["S_BARRIER", "S_WAITCNT 3953", "S_WAITCNT 49279", "$exec = S_MOV_B64 -1"]
        else:
            own = ["S_BARRIER_SIGNAL_IMM -1\n    S_BARRIER_WAIT -1", "S_WAIT_DSCNT 1", "$exec_lo = S_MOV_B32 -1"]
            own.append("S_DENORM_MODE 3, implicit-def $mode, implicit $mode")
        return [self.random.choice([*own, "S_SETPRIO 1", f"SCHED_BARRIER {self.random.randrange(2048)}"])]

    def text(self):
        kinds = [self.product] * 5 + [self.vector] * 8 + [self.memory] * 4 + [self.status] * 2
        kinds += [self.refill, self.fence]
        classes = [self.class_of_tuple] * TUPLES + ["vgpr_32"] * SINGLES + ["sgpr_32"] * SCALARS
        lines = ["bb.0:", *(f"%{n}:{name} = IMPLICIT_DEF" for n, name in enumerate(classes))]
        for block in range(1, BLOCKS + 1):
            lines += [f"bb.{block}:", *self.product()]
            for _ in range(self.random.randint(3, 30)):
                lines += self.random.choice(kinds)()
            # A branch in each block keeps the blocks from merging.
            target = self.random.choice([block, min(block + 2, BLOCKS + 1)])
            lines += [f"S_CMP_EQ_U32 {self.scalar()}, 0, implicit-def $scc"]
            lines += [f"S_CBRANCH_SCC1 %bb.{target}, implicit $scc"]
        results = "".join(f", implicit %{n}" for n in range(0, len(classes), 2))
        lines += [f"bb.{BLOCKS + 1}:", f"S_ENDPGM 0{results}"]
        body = "\n".join(("  " if line.startswith("bb.") else "    ") + line for line in lines)
        frame = "machineFunctionInfo:\n  isEntryFunction: true\n  stackPtrOffsetReg: '$sgpr32'"
        frame += "\n  scratchRSrcReg: '$sgpr96_sgpr97_sgpr98_sgpr99'"
        return f"---\nname: {self.name}\ntracksRegLiveness: true\n{frame}\nbody: |\n{body}\n...\n"


def module(gpu, seeds):
    functions = [Function(gpu, seed) for seed in seeds]
    stubs = "".join(
        f'  define amdgpu_kernel void @{f.name}() "amdgpu-flat-work-group-size"="64,64" {{ ret void }}\n'
        for f in functions
    )
    return f"--- |\n{stubs}...\n" + "".join(f.text() for f in functions)


if __name__ == "__main__":
    print(module(sys.argv[1], [int(sys.argv[2])]))
