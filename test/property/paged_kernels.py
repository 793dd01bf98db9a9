"""Random kernels that load as production kernels do: through tables, under guards, past stores and between barriers."""

from random_kernels import Kernel

GLOBAL = "ptr addrspace(1)"
LDS_ONLY = ', !mmra !{!"amdgpu-synchronize-as", !"local"}'


class PagedKernel(Kernel):
    def choose_moves(self, _seed):
        self.streams = True
        self.stores_only_to_lds = self.random.random() < 0.7
        self.counter = self.recurrence("i32", 3, lambda old: f"add i32 {old}, 2")
        self.fence_suffix = self.random.choice(["", LDS_ONLY])
        if self.gpu.startswith("gfx9") and self.lanes == 16 and self.random.random() < 0.3:
            # They overflow the VGPRs.
            self.sums, self.waves = [f"%sum{i}" for i in range(self.random.randint(15, 24))], 1
            for chain in range(len(self.sums)):
                self.multiply(chain=chain)
        some = [self.guarded_row, self.guarded_copy, self.guarded_product, self.late_mask, self.full_wait]
        some += [self.store, self.exchange, self.pointer_stream, self.buffer_stream, self.copy_to_lds, self.lane]
        return [self.multiply, self.arithmetic, self.row, self.staged_row, *self.random.sample(some, 3)]

    def store_result(self, number, value):
        place = f"getelementptr i8, {GLOBAL} %own, i32 {(number + 1) << 14}"
        return f"%result{number} = {place}\nstore {value}, {GLOBAL} %result{number}"

    def trip(self):
        return self.random.choice(["%i", self.counter])

    def index(self):
        """A row's number, from one table or through two. It may be the same in all lanes."""
        number = self.trip()
        if self.random.random() < 0.5:
            number = self.value(f"add i32 {number}, %lane")
        for _ in range(self.random.choice([1, 1, 2])):
            entry = self.value(f"getelementptr i32, {GLOBAL} %in, i32 {number}")
            number = self.value(f"and i32 {self.value(f'load i32, {GLOBAL} {entry}')}, 255")
        return number

    def load_row(self, number):
        place = self.value(f"getelementptr {self.factor}, {GLOBAL} %row, i32 {number}")
        return self.value(f"load {self.factor}, {GLOBAL} {place}")

    def in_range(self):
        return self.value(f"icmp ult i32 {self.value(f'add i32 {self.trip()}, %lane')}, {self.random.choice([9, 99])}")

    def row(self):
        number = self.index()
        for _ in range(self.random.choice([1, 2])):
            self.take_factor(self.load_row(number))
            number = self.value(f"xor i32 {number}, 5")

    def guarded_row(self):
        number = self.random.choice([self.index, None])
        early = number and number()
        row = self.side(self.in_range(), self.factor, "zeroinitializer", lambda: self.load_row(early or self.index()))
        self.take_factor(row)

    def barrier(self):
        self.lines.append(f'fence syncscope("workgroup") release{self.fence_suffix}')
        self.lines.append("call void @llvm.amdgcn.s.barrier()")
        self.lines.append(f'fence syncscope("workgroup") acquire{self.fence_suffix}')

    def slot(self, space, base, flip):
        lane = self.value(f"xor i32 %lane, {flip}")
        return f"{space} {self.value(f'getelementptr {self.factor}, {space} {base}, i32 {lane}')}"

    def pass_through(self, space, base, write):
        """Each lane reads what a lane of another wave has written."""
        self.barrier()
        write(self.slot(space, base, 0))
        for _ in range(self.random.choice([1, 1, 2, 3])):
            self.barrier()
        self.take_factor(self.value(f"load {self.factor}, {self.slot(space, base, 65)}"))

    def staged_row(self):
        row = self.load_row(self.random.choice([self.index, self.trip])())
        self.pass_through("ptr addrspace(3)", "@tile", lambda to: self.lines.append(f"store {self.factor} {row}, {to}"))

    def guarded_copy(self):
        def copy(to):
            self.lines.append(f"store {self.factor} {self.load_row(self.trip())}, {to}")
            return "1"

        self.pass_through(
            "ptr addrspace(3)", "@other", lambda to: self.side(self.in_range(), "i32", 0, lambda: copy(to))
        )

    def exchange(self):
        self.fence_suffix = ""
        self.pass_through(GLOBAL, "%out", lambda to: self.lines.append(f"store {self.factor} {self.factors[-1]}, {to}"))

    def guarded_product(self):
        """LLVM cannot see that all lanes of a wave agree."""
        self.lines.append("; A product under EXEC")
        wave = self.value("lshr i32 %lane, 6")
        condition = self.value(self.random.choice([f"icmp ule i32 {wave}, %i", "icmp ne i32 %i, 2"]))

        def product():
            self.multiply(chain=0)
            return self.sums[0]

        self.sums[0] = self.side(condition, self.sum, self.sums[0], product)

    def late_mask(self):
        self.lane()
        self.scalars.append(self.value(f"select i1 {self.in_range()}, float {self.scalar()}, float 4.0"))

    def full_wait(self):
        """After it, LLVM no longer makes scalar loads."""
        self.lines.append(f'call void asm sideeffect "{self.lds_wait(0)}", "~{{memory}}"()')
