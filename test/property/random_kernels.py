"""Seeded IR kernels that mix matrix chains with everything that a scheduler must respect.

A kernel that is `executable` also has one result for each order of its waves. It ends, and stays within its memory.
What it computes from undefined lanes goes only to a third buffer. Its waves still race.
"""

import random

# The factors' type, the accumulator's lanes, and the call.
MFMA = ("<4 x half>", 4, "mfma.f32.16x16x16f16({a}, {b}, {c}, i32 0, i32 0, i32 0)")
WIDE_MFMA = ("<4 x half>", 16, "mfma.f32.32x32x8f16({a}, {b}, {c}, i32 0, i32 0, i32 0)")
MATRIX = {
    "gfx90a": [MFMA, WIDE_MFMA],
    "gfx942": [MFMA, WIDE_MFMA],
    "gfx950": [WIDE_MFMA, ("<8 x half>", 4, "mfma.f32.16x16x32.f16({a}, {b}, {c}, i32 0, i32 0, i32 0)")],
    "gfx1100": [("<16 x half>", 8, "wmma.f32.16x16x16.f16({a}, {b}, {c})")],
    "gfx1201": [("<8 x half>", 8, "wmma.f32.16x16x16.f16({a}, {b}, {c})")],
    "gfx1250": [("<16 x half>", 8, "wmma.f32.16x16x32.f16(i1 0, {a}, i1 0, {b}, i16 0, {c}, i1 0, i1 0)")],
}

# From this seed on, kernels have the assembly, guards and nests of production kernels.
FIRST_STYLED = 10000
# From this seed on, they stream their factors from global memory, through counters of their own.
FIRST_STREAMING = 20000
# From this seed on, they are those of paged_kernels.py.
FIRST_PAGED = 30000

PRELUDE = """
@tile = addrspace(3) global [4096 x i32] poison, align 32
@other = addrspace(3) global [4096 x i32] poison, align 32
@flag = addrspace(3) global i32 poison
"""
CALLEE = "declare hidden float @callee(float)\n"
# It is weak, so that its callers know no more of it than of a declaration.
DEFINED_CALLEE = """
define weak hidden float @callee(float %x) noinline {
call void asm sideeffect "v_mov_b32 v1, 7\\0As_mov_b32 s4, 7", "~{v1},~{s4}"()
%y = fmul float %x, 3.0
ret float %y
}
"""
STREAM_STARTS = ["%spread = shl i32 %lane, 4", "%row = getelementptr i64, ptr addrspace(1) %in, i32 %spread"]


class Kernel:
    def __init__(self, gpu, seed, selects_halves, executable):
        self.gpu = gpu
        self.executable, self.undefined_sum = executable, None
        self.selects_halves = selects_halves
        self.random = random.Random(seed)
        self.name = f"kernel{seed}"
        self.factor, self.lanes, self.product = self.random.choice(MATRIX[gpu])
        self.sum = f"<{self.lanes} x float>"
        self.lines, self.count, self.block = [], 0, "loop"
        self.sums = [f"%sum{i}" for i in range(self.random.randint(1, 5))]
        self.stores_only_to_lds = self.random.random() < 0.5
        self.factors, self.scalars = ["%first"], ["%carried"]
        self.helper, self.waves = "", None
        self.phis, self.last_values, self.streams = [], [], seed >= FIRST_STREAMING
        self.moves = self.choose_moves(seed)

    def choose_moves(self, seed):
        rare = [self.barrier, self.wait, self.hint, self.priority, self.ordered, self.branch, self.whole_wave]
        rare += [self.barrier, self.barrier, self.mode, self.assembly, self.call, self.pipeline_hint]
        rare += [self.copy_to_lds, self.copy_to_lds, self.flag, self.trap, self.wide_store, self.wide_store]
        rare += [self.call_with_products, self.lone_fence]
        common = [self.multiply] * 6 + [self.load] * 4 + [self.arithmetic] * 8 + [self.lane] * 3 + [self.store] * 2
        moves = common + self.random.sample(rare, self.random.randint(0, 4))
        if self.streams:
            self.stores_only_to_lds = self.random.random() < 0.9
            moves = [self.multiply] * 5 + [self.buffer_stream] * 3 + [self.pointer_stream, self.invariant]
            moves += [self.arithmetic, self.lane, self.store, self.barrier, self.random.choice(rare + common * 4)]
        elif seed >= FIRST_STYLED:
            styled = [self.reads_in_assembly, self.store_in_assembly, self.copy_in_assembly, self.scalar_assembly]
            styled += [self.assembly, self.pin, self.opaque_assembly, self.barrier]
            styled += [self.guarded_load, self.guarded_load, self.guarded_load, self.rescale]
            styled += [self.inner_loop, self.inner_loop]
            moves = common + self.random.sample(styled, self.random.randint(1, 4)) + moves[len(common) :][:1]
        return moves

    def value(self, text):
        self.count += 1
        self.lines.append(f"%v{self.count} = {text}")
        return f"%v{self.count}"

    def scalar(self):
        return self.random.choice(self.scalars[-6:])

    def address(self, only_lds=False):
        space, base = self.random.choice([(3, "@tile"), (3, "@other"), (1, "%in"), (1, "%out")][: 2 if only_lds else 4])
        index = self.value(f"add i32 %index, {64 * self.random.randrange(4)}")
        pointer = f"ptr addrspace({space})"
        return f"{pointer} {self.value(f'getelementptr <8 x i32>, {pointer} {base}, i32 {index}')}"

    def multiply(self, factor=None, chain=None):
        chain = self.random.randrange(len(self.sums)) if chain is None else chain
        a, b = (f"{self.factor} {factor or self.random.choice(self.factors[-4:])}" for _ in range(2))
        call = self.product.format(a=a, b=b, c=f"{self.sum} {self.sums[chain]}")
        self.sums[chain] = self.value(f"call {self.sum} @llvm.amdgcn.{call}")

    def multiply_undefined(self, factor):
        """Feeds a factor with undefined lanes to a chain of its own."""
        factor, addend = f"{self.factor} {factor}", f"{self.sum} {self.undefined_sum or '%undefined.sum'}"
        call = self.product.format(a=factor, b=factor, c=addend)
        self.undefined_sum = self.value(f"call {self.sum} @llvm.amdgcn.{call}")

    def load(self):
        self.factors.append(self.value(f"load {self.factor}, {self.address()}"))

    def recurrence(self, kind, start, make_next):
        """Returns a value that each trip changes, from before or after the change. It may be needed after the loop."""
        name = f"%counter{len(self.phis)}"
        after = self.value(make_next(name))
        self.phis.append(f"{name} = phi {kind} [{start}, %entry], [{after}, %{{latch}}]")
        used = self.random.choice([name, after])
        if self.random.random() < 0.15:
            self.last_values.append(f"{kind} {used}")
        return used

    def take_factor(self, factor):
        if self.random.random() < 0.15:
            self.last_values.append(f"{self.factor} {factor}")
        if self.random.random() < 0.3:
            factor = self.recurrence(self.factor, "%first", lambda _: f"freeze {self.factor} {factor}")
        self.factors.append(factor)
        self.multiply(factor)

    def buffer_stream(self):
        start = self.random.choice(["%lane", "%spread"])
        step = self.random.choice([128, -64, "%n"])
        counter = self.recurrence("i32", start, lambda old: f"add i32 {old}, {step}")
        if self.random.random() < 0.15:
            self.scalars.append(self.value(f"sitofp i32 {counter} to float"))
        for _ in range(self.random.choice([1, 1, 2])):
            base = self.value(f"mul i32 %lane, {self.random.randrange(17, 999)}")
            operands = f"ptr addrspace(8) {self.resource('%in')}, i32 {self.value(f'add i32 {base}, {counter}')}"
            halves = int(self.factor.strip("<").split()[0])
            kind = f"<{min(halves, 8)} x half>"
            raw = kind if self.selects_halves else f"<{min(halves, 8) // 2} x i32>"
            loaded = f"{raw} " + self.value(f"call {raw} @llvm.amdgcn.raw.ptr.buffer.load({operands}, i32 0, i32 0)")
            if raw != kind:
                loaded = f"{kind} " + self.value(f"bitcast {loaded} to {kind}")
            lanes = ", ".join(f"i32 {lane}" for lane in range(halves))
            self.take_factor(self.value(f"shufflevector {loaded}, {loaded}, <{halves} x i32> <{lanes}>"))

    def pointer_stream(self):
        kind = "ptr addrspace(1)"
        start = self.random.choice(["%in", "%row"])
        pointer = self.recurrence(kind, start, lambda old: f"getelementptr {self.factor}, {kind} {old}, i32 %n")
        own = self.value(f"getelementptr {self.factor}, {kind} {pointer}, i32 %lane")
        self.take_factor(self.value(f"load {self.factor}, {kind} {own}"))

    def invariant(self):
        bits = self.value(f"xor i32 %lane, {self.random.randrange(999)}")
        self.scalars.append(self.value(f"fmul float {self.scalar()}, {self.value(f'bitcast i32 {bits} to float')}"))

    def store(self):
        self.lines.append(f"store float {self.scalar()}, {self.address(self.stores_only_to_lds)}")

    def arithmetic(self):
        a, b = self.scalar(), self.scalar()
        text = self.random.choice([f"fadd float {a}, {b}", f"fmul float {a}, {b}", "exp", "select"])
        if text == "exp":
            text = f"call float @llvm.amdgcn.exp2.f32(float {a})"
        elif text == "select":
            text = f"select i1 {self.value(f'fcmp olt float {a}, {b}')}, float {b}, float 2.0"
        self.scalars.append(self.value(text))

    def lane(self):
        chain, lane = self.random.randrange(len(self.sums)), self.random.randrange(self.lanes)
        self.scalars.append(self.value(f"extractelement {self.sum} {self.sums[chain]}, i32 {lane}"))
        if self.random.random() < 0.5 or not self.selects_halves:
            self.sums[chain] = self.value(
                f"insertelement {self.sum} {self.sums[chain]}, float {self.scalar()}, i32 {self.lanes - 1 - lane}"
            )
        else:
            half = self.value(f"fptrunc float {self.scalar()} to half")
            base = self.random.choice([self.factors[-1], "poison"])
            insert = f"insertelement {self.factor} {{}}, half {half}, i32 {lane % 4}"
            if base == "poison" and self.executable:
                self.multiply_undefined(self.value(insert.format(base)))
                base = self.factors[-1]
            self.factors.append(self.value(insert.format(base)))

    def barrier(self):
        lines = ["call void @llvm.amdgcn.s.barrier()"]
        if self.random.random() < 0.5:
            lines = ['fence syncscope("workgroup") release', *lines, 'fence syncscope("workgroup") acquire']
        self.lines += lines

    def wait(self):
        count = self.random.randrange(3)
        if self.gpu.startswith("gfx12"):
            counter = self.random.choice(["load", "ds", "async", "tensor"][: 4 if self.gpu == "gfx1250" else 2])
            self.lines.append(f"call void @llvm.amdgcn.s.wait.{counter}cnt(i16 {count})")
        else:
            bits = 0x3F7 | count << 10 if self.gpu == "gfx1100" else 0xF70 | count
            self.lines.append(f"call void @llvm.amdgcn.s.waitcnt(i32 {bits})")

    def hint(self):
        mask = self.random.choice([0, self.random.randrange(2048)])
        self.lines.append(f"call void @llvm.amdgcn.sched.barrier(i32 {mask})")

    def pipeline_hint(self):
        self.lines.append("call void @llvm.amdgcn.sched.group.barrier(i32 8, i32 1, i32 0)")

    def priority(self):
        self.lines.append(f"call void @llvm.amdgcn.s.setprio(i16 {self.random.randrange(4)})")

    def mode(self):
        self.lines.append(f"call void @llvm.amdgcn.s.setreg(i32 2049, i32 {self.random.randrange(4)})")

    def ordered(self):
        for address in [self.address() for _ in range(self.random.randint(1, 2))]:
            text = self.random.choice([f"load volatile i32, {address}", f"atomicrmw xchg {address}, i32 %i monotonic"])
            self.scalars.append(self.value(f"bitcast i32 {self.value(text)} to float"))

    def assembly(self):
        text = self.random.choice(["v_mov_b32 $0, $1", ""])
        effect = self.random.choice(["sideeffect", ""])
        self.scalars.append(self.value(f'call float asm {effect} "{text}", "=v,0"(float {self.scalar()})'))

    def pin(self):
        clobber = self.random.choice(["", ",~{memory}"])
        self.scalars.append(self.value(f'call float asm sideeffect "", "=v,0{clobber}"(float {self.scalar()})'))

    def opaque_assembly(self):
        self.lines.append('call void asm sideeffect ".if 1\\0As_nop 0\\0A.endif", ""()')

    def scalar_assembly(self):
        """It writes SCC, and may not say so."""
        clobber = self.random.choice(["", ",~{scc}"])
        total = self.value(f'call i32 asm "s_add_u32 $0, $1, 3", "=s,s{clobber}"(i32 %i)')
        self.scalars.append(self.value(f"sitofp i32 {total} to float"))

    def lds_wait(self, count):
        return f"s_wait_dscnt {count}" if self.gpu.startswith("gfx12") else f"s_waitcnt lgkmcnt({count})"

    def reads_in_assembly(self):
        """Each wait is tied to the read that it covers, or is left to the order of the code."""
        read = "ds_read_b32" if self.gpu.startswith("gfx9") else "ds_load_b32"
        call = f'call float asm sideeffect "{read} $0, $1", "=v,v,~{{{{memory}}}}"({{}})'
        pending = [self.value(call.format(self.address(only_lds=True))) for _ in range(self.random.randint(1, 3))]
        while pending:
            self.multiply()
            result, wait = pending.pop(0), self.lds_wait(len(pending))
            if self.random.random() < 0.5:
                result = self.value(f'call float asm sideeffect "{wait}", "=v,0"(float {result})')
            else:
                self.lines.append(f'call void asm sideeffect "{wait}", "~{{memory}}"()')
            self.scalars.append(self.value(f"fadd float {result}, {self.scalar()}"))

    def store_in_assembly(self):
        write = "ds_write_b32" if self.gpu.startswith("gfx9") else "ds_store_b32"
        text = f"{write} $0, $1" + self.random.choice(["", "\\0A" + self.lds_wait(0)])
        operands = f"{self.address(only_lds=True)}, float {self.scalar()}"
        self.lines.append(f'call void asm sideeffect "{text}", "v,v,~{{memory}}"({operands})')

    def copy_in_assembly(self):
        if self.gpu not in ("gfx942", "gfx950"):
            return self.reads_in_assembly()
        source = self.value("getelementptr i32, ptr addrspace(1) %in, i32 %index")
        text = "s_mov_b32 m0, $0\\0As_nop 0\\0Aglobal_load_lds_dword $1, off"
        row = "i32 %i"
        if self.executable:
            row = "ptr addrspace(3) " + self.value("getelementptr i32, ptr addrspace(3) @tile, i32 %i")
        self.lines.append(f'call void asm sideeffect "{text}", "s,v,~{{memory}}"({row}, ptr addrspace(1) {source})')
        return self.lines.append(f'call void asm sideeffect "s_waitcnt vmcnt({self.random.randrange(3)})", ""()')

    def side(self, condition, kind, old, make_new, weights=""):
        """Returns what make_new() gives if the condition holds, and else old."""
        before, then, join = self.block, f"then{self.count}", f"join{self.count}"
        self.count += 1
        self.lines += [f"br i1 {condition}, label %{then}, label %{join}{weights}", f"{then}:"]
        self.block = then
        new = make_new()
        self.lines += [f"br label %{join}", f"{join}:"]
        merged = self.value(f"phi {kind} [{old}, %{before}], [{new}, %{self.block}]")
        self.block = join
        return merged

    def guarded_load(self):
        defined_if = []

        def guard(depth):
            if depth == 0:
                return self.value(f"load {self.factor}, {self.address()}")
            tests = ["icmp ult i32 %index, %n", "icmp ult i32 %lane, 9", "icmp ne i32 %i, 5"]
            condition = self.value(test := self.random.choice(tests))
            old = self.random.choice(["zeroinitializer", "poison", self.factors[-1]])
            if old == "poison" and self.executable:
                defined_if.append(test)
            return self.side(condition, self.factor, old, lambda: guard(depth - 1))

        factor = guard(self.random.choice([1, 1, 2]))
        if defined_if:
            self.multiply_undefined(factor)
        for test in defined_if:
            factor = self.value(f"select i1 {self.value(test)}, {self.factor} {factor}, {self.factor} zeroinitializer")
        self.factors.append(factor)
        self.multiply(factor)

    def rescale(self):
        def scaled():
            ratio = self.value(f"load {self.sum}, {self.address()}")
            return self.value(f"fmul {self.sum} {self.sums[0]}, {ratio}")

        rarely = ', !prof !{!"branch_weights", i32 1, i32 2000}'
        self.sums[0] = self.side(self.value("icmp eq i32 %i, 7"), self.sum, self.sums[0], scaled, rarely)

    def inner_loop(self):
        name, step, trips = f"inner{self.count}", self.random.choice([1, 4, -2]), self.random.randint(2, 5)
        self.lines += [f"br label %{name}", f"{name}:"]
        self.lines.append(f"%{name}.k = phi i32 [8, %{self.block}], [%{name}.next, %{name}]")
        self.lines.append(f"%{name}.sum = phi {self.sum} [{self.sums[0]}, %{self.block}], [%{name}.new, %{name}]")
        place = self.value(f"getelementptr {self.factor}, {self.address()}, i32 %{name}.k")
        space = "3" if "addrspace(3)" in self.lines[-1] else "1"
        factor = f"{self.factor} {self.value(f'load {self.factor}, ptr addrspace({space}) {place}')}"
        product = self.product.format(a=factor, b=factor, c=f"{self.sum} %{name}.sum")
        self.lines.append(f"%{name}.new = call {self.sum} @llvm.amdgcn.{product}")
        if self.random.random() < 0.3:
            self.store()
        self.lines.append(f"%{name}.next = add i32 %{name}.k, {step}")
        done = self.value(f"icmp eq i32 %{name}.next, {8 + step * trips}")
        self.lines += [f"br i1 {done}, label %{name}.done, label %{name}", f"{name}.done:"]
        self.sums[0], self.block = f"%{name}.new", f"{name}.done"

    def call(self):
        self.scalars.append(self.value(f"call float @callee(float {self.scalar()})"))

    def call_with_products(self):
        product = self.product.format(a=f"{self.factor} %a", b=f"{self.factor} %a", c=f"{self.sum} %c")
        self.helper = "\n".join([
            f"define internal {self.sum} @callee.{self.name}(ptr addrspace(1) %from, {self.sum} %c) noinline {{",
            f"%a = load {self.factor}, ptr addrspace(1) %from", f"%d = call {self.sum} @llvm.amdgcn.{product}",
            "call void @llvm.amdgcn.s.barrier()", f"%e = fmul {self.sum} %d, %c", f"ret {self.sum} %e", "}",
        ])  # fmt: skip
        self.sums[0] = self.value(
            f"call {self.sum} @callee.{self.name}(ptr addrspace(1) %own, {self.sum} {self.sums[0]})"
        )

    def resource(self, base):
        return self.value(
            f"call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(ptr addrspace(1) {base}, i16 0, i64 65536, i32 0)"
        )

    def copy_to_lds(self):
        if self.gpu in ("gfx1100", "gfx1201"):
            return self.load()
        source = self.value("getelementptr <4 x i32>, ptr addrspace(1) %in, i32 %index")
        base = self.random.choice(["@tile", "@other"])
        row = self.value(f"getelementptr <8 x i32>, ptr addrspace(3) {base}, i32 {64 * self.random.randrange(4)}")
        operands = f"ptr addrspace(1) {source}, ptr addrspace(3) {row}"
        if self.gpu == "gfx1250":
            call = f"global.load.async.to.lds.b128({operands}, i32 0, i32 0)"
        elif self.random.random() < 0.5:
            call = f"global.load.lds({operands}, i32 4, i32 0, i32 0)"
        else:
            operands = f"ptr addrspace(8) {self.resource('%in')}, ptr addrspace(3) {row}"
            call = f"raw.ptr.buffer.load.lds({operands}, i32 4, i32 %index, i32 %i, i32 0, i32 0)"
        return self.lines.append(f"call void @llvm.amdgcn.{call}")

    def wide_store(self):
        chain = f"{self.sum} {self.random.choice(self.sums)}"
        part = self.value(f"shufflevector {chain}, {self.sum} poison, <4 x i32> <i32 0, i32 1, i32 2, i32 3>")
        data = self.value(f"fmul <4 x float> {part}, {part}")
        self.lines.append(
            f"call void @llvm.amdgcn.raw.ptr.buffer.store(<4 x float> {data}, ptr addrspace(8) {self.resource('%out')},"
            f" i32 %index, i32 {self.random.choice(['%i', '0'])}, i32 0)"
        )

    def lone_fence(self):
        scope = self.random.choice(["workgroup", "agent"])
        self.lines.append(f'fence syncscope("{scope}") {self.random.choice(["acquire", "release", "acq_rel"])}')

    def flag(self):
        place, scope = self.random.choice([("ptr addrspace(3) @flag", "workgroup"), ("ptr addrspace(1) %out", "agent")])
        if self.random.random() < 0.5:
            self.lines.append(f'store atomic i32 %i, {place} syncscope("{scope}") release, align 4')
            return
        spin, done = f"spin{self.count}", f"done{self.count}"
        self.lines += [f"br label %{spin}", f"{spin}:"]
        least = "%i"
        if self.executable:
            # The bar falls to the lowest integer, so the wait ends even if no wave sets the flag.
            least = f"%{spin}.least"
            self.lines.append(f"{least} = phi i32 [%i, %{self.block}], [{least}.next, %{spin}]")
            self.lines.append(f"{least}.next = call i32 @llvm.ssub.sat.i32(i32 {least}, i32 {1 << 30})")
        seen = self.value(f'load atomic i32, {place} syncscope("{scope}") acquire, align 4')
        self.lines += [f"br i1 {self.value(f'icmp slt i32 {seen}, {least}')}, label %{spin}, label %{done}", f"{done}:"]
        self.block = done

    def trap(self):
        failed = self.value(self.random.choice([f"fcmp uno float {self.scalar()}, 0.0", "icmp eq i32 %i, 99"]))
        stop, rest = f"stop{self.count}", f"rest{self.count}"
        self.lines += [f"br i1 {failed}, label %{stop}, label %{rest}", f"{stop}:"]
        self.lines += ["call void @llvm.trap()", "unreachable", f"{rest}:"]
        self.block = rest

    def whole_wave(self):
        bits = self.value(f"bitcast float {self.scalar()} to i32")
        filled = self.value(f"call i32 @llvm.amdgcn.set.inactive.i32(i32 {bits}, i32 0)")
        moved = self.value(f"call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 {filled}, i32 273, i32 15, i32 15, i1 0)")
        whole = self.value(f"call i32 @llvm.amdgcn.strict.wwm.i32(i32 {moved})")
        self.scalars.append(self.value(f"bitcast i32 {whole} to float"))

    def branch(self):
        divergent = f"fcmp olt float {self.scalar()}, 1.0"
        condition = self.value(self.random.choice([divergent, "icmp eq i32 %i, 3"]))
        before, then, join, old = self.block, f"then{self.count}", f"join{self.count}", self.scalar()
        self.lines += [f"br i1 {condition}, label %{then}, label %{join}", f"{then}:"]
        new = self.value(f"load float, {self.address()}")
        self.store()
        self.lines += [f"br label %{join}", f"{join}:"]
        self.scalars.append(self.value(f"phi float [{old}, %{before}], [{new}, %{then}]"))
        self.block = join

    def store_result(self, _number, value):
        return f"store volatile {value}, ptr addrspace(1) %own"

    def text(self):
        self.multiply()
        for _ in range(self.random.randint(5, 20 if self.streams else 70)):
            self.random.choice(self.moves)()
        waves = self.waves or self.random.choice([1, 2, 4])
        source = "noalias readonly %in" if self.stores_only_to_lds and self.random.random() < 0.5 else "%in"
        if self.executable and any("atomicrmw xchg ptr addrspace(1)" in line for line in self.lines):
            source = source.replace("readonly ", "")
        if self.executable and any("load.lds(" in line for line in self.lines):
            # The compiler's own copies need M0, so the assembly must say that it writes that.
            self.lines = [line.replace('"s,v,~{memory}"', '"s,v,~{memory},~{m0}"') for line in self.lines]
        parameters = f"ptr addrspace(1) {source}, ptr addrspace(1) noalias %out, i32 %n"
        parameters += ", ptr addrspace(1) noalias %undefined" if self.executable else ""
        results = [self.store_result(number, f"{self.sum} {s}") for number, s in enumerate(self.sums)]
        others = enumerate([*self.last_values, f"float {self.scalars[-1]}"], len(self.sums))
        if last := self.undefined_sum:
            self.phis.append(f"%undefined.sum = phi {self.sum} [zeroinitializer, %entry], [{last}, %{{latch}}]")
            results.append(f"store volatile {self.sum} {last}, ptr addrspace(1) %undefined")
        return "\n".join([
            f"define amdgpu_kernel void @{self.name}({parameters})"
            f' "amdgpu-flat-work-group-size"="256,256" "amdgpu-waves-per-eu"="{waves}" {{',
            "entry:", "%lane = call i32 @llvm.amdgcn.workitem.id.x()",
            f"%own = getelementptr {self.sum}, ptr addrspace(1) %out, i32 %lane",
            f"%first = load {self.factor}, ptr addrspace(1) %own",
            *(STREAM_STARTS if self.streams else []), "br label %loop",
            "loop:", f"%i = phi i32 [0, %entry], [%next, %{self.block}]",
            *(phi.format(latch=self.block) for phi in self.phis),
            f"%carried = phi float [1.0, %entry], [{self.scalars[-1]}, %{self.block}]",
            *(f"%sum{i} = phi {self.sum} [zeroinitializer, %entry], [{s}, %{self.block}]"
              for i, s in enumerate(self.sums)),
            "%index = xor i32 %lane, %i", *self.lines,
            "%next = add i32 %i, 1", "%more = icmp slt i32 %next, %n", "br i1 %more, label %loop, label %exit",
            "exit:", *results,
            *(self.store_result(number, value) for number, value in others), "ret void", "}", self.helper,
        ])  # fmt: skip
