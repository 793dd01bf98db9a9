"""Reads the functions of a linked code object, apart from where they lie.

As a program, it says which functions of a second code object differ from those of a first, and which symbols each
reaches. It fails if a kernel's descriptor does not lead to the kernel's code.
"""

import re
import subprocess
import sys

from toolchain import LLVM

# Code finds a symbol by adding a constant to the address that s_getpc_b64 gives, which is that of the addition.
RELATIVE = re.compile(r"(s_getpc_b64.*\n\s*s_add_u32 \S+ \S+ )(\S+)(\s*// (\w+):.*\n\s*s_addc_u32 \S+ \S+ )\S+")


def output_of(program, *arguments):
    return subprocess.check_output([LLVM / program, *arguments], text=True)


class CodeObject:
    def __init__(self, path):
        self.path = path
        rows = [line.split() for line in output_of("llvm-nm", "-S", "--defined-only", path).splitlines()]
        self.symbols = {row[3]: (int(row[0], 16), int(row[1], 16), row[2]) for row in rows if len(row) == 4}
        self.bytes = {}
        for line in output_of("llvm-objdump", "-s", "-j", ".rodata", path).splitlines():
            if row := re.match(r" (\w+) (.{35})", line):
                self.bytes |= enumerate(bytes.fromhex(row[2]), int(row[1], 16))
        relocations = re.findall(r"^(\w+) .*R_AMDGPU_ABS64 +\w+ (\S+)", output_of("llvm-readelf", "-r", path), re.M)
        self.slots = {int(address, 16): name for address, name in relocations}

    def name_at(self, address):
        inside = (name for name, (start, size, _) in self.symbols.items() if start <= address < start + size)
        return self.slots.get(address) or next(inside)

    def entry_of(self, kernel):
        descriptor = self.symbols[kernel + ".kd"][0]
        offset = bytes(self.bytes[descriptor + 16 + at] for at in range(8))
        return descriptor + int.from_bytes(offset, "little", signed=True)

    def read(self, function):
        """Its instructions without their addresses, and the symbols that they name."""
        start, size, _ = self.symbols[function]
        text = output_of("llvm-objdump", "-d", f"--start-address={start}", f"--stop-address={start + size}", self.path)
        reached = set()

        def name_target(found):
            offset = (int(found[2], 0) + 2**31) % 2**32 - 2**31
            target = self.name_at(int(found[4], 16) + offset)
            reached.add(target)
            return found[1] + target + found[3]

        return re.findall(r"^\t(.*?) *//", RELATIVE.sub(name_target, text), re.M), sorted(reached)

    def functions(self):
        return sorted(name for name, (_, _, kind) in self.symbols.items() if kind in "TtWw")

    def instructions(self):
        return {function: self.read(function)[0] for function in self.functions()}


def compare(theirs, ours):
    for function in ours.functions():
        if function + ".kd" in ours.symbols and ours.entry_of(function) != ours.symbols[function][0]:
            sys.exit(f"the descriptor of {function} leads elsewhere")
        code, reached = ours.read(function)
        is_same = function in theirs.symbols and theirs.read(function)[0] == code
        print(f"{function}: {'same' if is_same else 'changed'}, reaches {' '.join(reached) or 'nothing'}")


if __name__ == "__main__":
    compare(*map(CodeObject, sys.argv[1:]))
