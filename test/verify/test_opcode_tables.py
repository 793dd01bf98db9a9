"""Only the two tables name opcodes, and the judges of a change do not read the table that made it."""

import ast
import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

TABLES = {"include/coexec/Model/Opcodes.def", "include/coexec/Verify/Opcodes.def"}
# These tell the user of an instruction, in a sentence.
MESSAGES = {
    "lib/Analyze/Trace/Rebuild.cpp",
    "lib/Verify/Rules/OperandChoices.cpp",
    "lib/Verify/Rules/SgprReads.cpp",
}
# These read other compilers' assembly, which our LLVM need not understand.
AUDIT = {
    "python/coexec_triton/producers.py",
    "tools/coexec-measure/Effects.cpp",
    "tools/scripts/benchmarks/capture.py",
    *(f"tools/scripts/auditing/{name}.py" for name in ("assembly", "differences", "forms", "guards", "waits")),
}
# These write the assembly with which a GPU checks the tables.
MICROBENCHMARKS = {f"tools/coexec-tune/Selftest/{name}.cpp" for name in ("BenchmarkKernel", "Benchmarks")}

UNITS = "S|V|AV|SI|DS|T?BUFFER|GLOBAL|FLAT|SCRATCH|TENSOR|IMAGE|SCHED|IGLP|ATOMIC"
# Registers such as FLAT_SCR and VCC_LO are no opcodes.
OPCODE = re.compile(
    rf"\b({UNITS})_(?!SCR)[A-Z{{*]|^(S|V|DS)_$|^_(?!(HI|LO)(16)?$)[A-Z]{{2}}|^_(e32|e64|dpp|sdwa|soft|term)"
    r"|(?<![\w.-])(s|v|ds)_[a-z(]|\b(buffer|global|flat|scratch|tensor)_(load|store|atomic|prefetch|inv|wb)"
)
# A part such as "LANE" shows only in what it is compared with.
COMPARISON = re.compile(r'(Opcode|\.name\(\))\s*(\.(contains|starts_with|ends_with)\(|[=!]=)\s*"(?!COPY")')
CPP_TOKEN = re.compile(r"""//.*|'(?:\\.|[^'\\])'|"((?:\\.|[^"\\\n])*)\"""")


def names_opcode(name, text):
    if name.endswith(".py"):
        nodes = list(ast.walk(ast.parse(text)))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        literals = [node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
    else:
        literals = CPP_TOKEN.findall(text)
    return bool(COMPARISON.search(text)) or any(isinstance(one, str) and OPCODE.search(one) for one in literals)


def sources(*folders):
    files = (file for folder in folders for file in (ROOT / folder).rglob("*"))
    return {str(f.relative_to(ROOT)): f.read_text() for f in files if f.suffix in (".cpp", ".h", ".def", ".py")}


class OpcodeTables(unittest.TestCase):
    def test_no_other_file_names_an_opcode(self):
        everything = sources("lib", "include", "tools", "python")
        self.assertEqual(
            {name for name in everything if names_opcode(name, everything[name])},
            TABLES | MESSAGES | AUDIT | MICROBENCHMARKS,
        )

    def test_each_way_of_naming_one_is_seen(self):
        for text in ('f("S_NOP")', 'f("V_")', 'f("_LOAD")', 'f("s_branch")', 'I.Opcode.contains("LANE")'):
            self.assertTrue(names_opcode("a.cpp", text), text)
        self.assertTrue(names_opcode("a.py", "f('global_load_dword')"))
        self.assertFalse(names_opcode("a.cpp", 'f("scratch_bytes"); // as "S_NOP" does'))

    def test_the_checker_and_the_verifier_keep_to_their_own_table(self):
        judges = sources("lib/Check", "lib/Verify", "include/coexec/Check", "include/coexec/Verify")
        uses = re.compile(r"OpcodeTrait|ScalarFunction|Kind::|opcodes::|InModel(\.|->)|\.Opcode\.is\(")
        self.assertEqual([name for name, text in judges.items() if uses.search(text)], [])


if __name__ == "__main__":
    unittest.main()
