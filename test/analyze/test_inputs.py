"""What users have, in every form, and what cannot be timed in it."""

import json
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

from toolchain import LLVM, MEMORY_CAP, analyze, llc

SOURCE = (Path(__file__).parent.parent / "lit/Inputs/loop.ll").read_text()
MFMA = "v_mfma_f32_16x16x16_f16 a[0:3], v[4:5], v[6:7], a[0:3]\n"
WMMA = "v_wmma_f32_16x16x32_f16 v[0:7], v[8:15], v[16:23], v[0:7]\n"


class Case(unittest.TestCase):
    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def tool(self, name, *arguments, text=None):
        return subprocess.check_output([LLVM / name, *arguments], input=text, cwd=self.directory, text=True)

    def report(self, *arguments, text=None):
        result = analyze("--json", *arguments, text=text)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return json.loads(result.stdout)

    def kernel(self, *arguments, text=None):
        (kernel,) = self.report(*arguments, text=text)["kernels"]
        return kernel

    def refuses(self, cause, *arguments, text=None):
        result = analyze(*arguments, text=text, under=MEMORY_CAP)
        self.assertEqual((result.returncode, result.stderr.count("\n")), (1, 1), result.stderr)
        self.assertRegex(result.stderr, cause)

    def code_object(self, name, gpu, source=SOURCE, *flags):
        self.assertEqual(llc(gpu, ["-filetype=obj", f"-o={self.directory / name}", *flags], source).stderr, "")
        return self.directory / name

    def bundle(self, name, entries):
        """The bytes of each entry, by its ID."""
        header, data = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(entries)), b""
        for target, content in entries.items():
            header += struct.pack("<3Q", 4096 + len(data), len(content), len(target)) + target.encode()
            data += content
        (self.directory / name).write_bytes(header.ljust(4096, b"\0") + data)
        return self.directory / name


class Forms(Case):
    def setUp(self):
        super().setUp()
        self.object = self.code_object("k.o", "gfx950")
        self.loops = self.kernel(self.object, "--waves=1")["loops"]
        self.assembly = llc("gfx950", [], SOURCE).stdout

    def assert_same_loops(self, *arguments, text=None):
        kernel = self.kernel("--waves=1", *arguments, text=text)
        self.assertEqual(kernel["loops"], self.loops)
        return kernel

    def test_listings(self):
        for flags in ([], ["--demangle", "--reloc"], ["--symbolize-operands"], ["-D", "--no-leading-addr"]):
            listing = self.tool("llvm-objdump", "-d", *flags, "k.o")
            self.assertEqual(self.assert_same_loops("--mcpu=gfx950", text=listing)["name"], "kernel")
        lines = self.tool("llvm-objdump", "-d", "k.o").splitlines(keepends=True)
        self.refuses("line 10: its address does not follow", "--mcpu=gfx950", text="".join(lines[:9] + lines[10:]))
        self.refuses("line 10: .* needs its '// ADDRESS", "--mcpu=gfx950", text="".join([*lines[:9], MFMA, *lines[9:]]))

    def test_a_demangled_listing_takes_the_usual_names(self):
        self.code_object("k.o", "gfx950", SOURCE.replace("@kernel", "@_ZN2ck4gemmILi4EEEvPFviE"))
        listing = self.tool("llvm-objdump", "-dC", "k.o")
        for name in ("gemm", "gemm<4>", "ck::gemm<4>(void (*)(int))"):
            self.assert_same_loops("--mcpu=gfx950", f"--kernel={name}", text=listing)

    def test_namesakes_are_compared_in_order(self):
        self.code_object("other.o", "gfx950", "define amdgpu_kernel void @kernel() { ret void }", "-mattr=-xnack")
        self.tool("llvm-ar", "rc", "both.a", "k.o", "other.o")
        both = self.directory / "both.a"
        self.assertEqual([kernel["target"] for kernel in self.report(both)["kernels"]], ["gfx950", "gfx950:xnack-"])
        self.assertRegex(
            analyze(both, both).stdout, r"(?s)on gfx950\n.*loops +1 +1\n.*on gfx950:xnack-\n.*loops +0 +0\n"
        )

    def test_code_that_the_link_has_yet_to_generate_is_never_passed_over(self):
        hip = ["-xhip", "-nogpuinc", "-nogpulib", "--offload-arch=gfx950", "-fgpu-rdc", "-c", "-ordc.o", "rdc.hip"]
        (self.directory / "rdc.hip").write_text("__attribute__((device)) int Count;")
        for driver in ("--no-offload-new-driver", "--offload-new-driver"):
            self.tool("clang", *hip, driver)
            self.refuses("with -fgpu-rdc, analyse the linked program", self.directory / "rdc.o")
            self.tool("llvm-ar", "rc", "mixed.a", "rdc.o", "k.o")
            self.assertIn("is bitcode", self.report(self.directory / "mixed.a")["skipped"][0]["reason"])
            self.refuses("is bitcode", "--verify", self.directory / "mixed.a")

    def test_more_than_the_gpu_has_is_a_caveat(self):
        for flag in ("--waves=9", "--lds=999999"):
            self.assertIn(
                "gfx950 has 163840 bytes of LDS, and up to 8 waves", self.kernel(self.object, flag)["caveats"][0]
            )

    def test_archives(self):
        self.tool("clang", "-xc", "-c", "-ohost.o", "-", text="int host;")
        for name, mode in (("whole.a", "rc"), ("thin.a", "rcT")):
            self.tool("llvm-ar", mode, name, "host.o", "k.o")
            self.assert_same_loops(self.directory / name)

    def test_a_newer_llvms_assembly(self):
        newer = self.assembly.replace("amdgcn-amd-amdhsa--", "amdgpu9.50-amd-amdhsa-unknown-")
        newer = newer.replace(".end_amdhsa_kernel", ".amdhsa_newer size(kernel)\n.end_amdhsa_kernel\n.amdgpu_newer 1")
        self.assertEqual(self.assert_same_loops(text=newer)["caveats"], [])
        kernel = self.kernel(text=newer.replace("\tv_mfma", "\tv_newer_f32 v0, v1 ; a comment\n\tv_mfma", 1))
        self.assertRegex(kernel["loops"][0]["caveats"][0], "^'v_newer_f32 v0, v1' at .* is unknown")

    def test_each_llvms_bundle_ids(self):
        for arch in ("amdgcn", "amdgpu", "amdgpu9.50"):
            for rest in ("amd-amdhsa--gfx950", "amd-amdhsa-unknown-gfx950:xnack-"):
                entries = {"host-x86_64-unknown-linux-gnu-": b"", f"hipv4-{arch}-{rest}": self.object.read_bytes()}
                self.assert_same_loops(self.bundle("k.bundle", entries))
        self.refuses(
            "no AMD GPU", self.bundle("k.bundle", {"hip-amdgpus-amd-amdhsa--gfx950": self.object.read_bytes()})
        )

    def test_verify_fails_for_any_entry_of_a_bundle_that_it_cannot_read(self):
        old = self.code_object("old.o", "gfx908", "define amdgpu_kernel void @old() { ret void }").read_bytes()
        ours = {"hipv4-amdgcn-amd-amdhsa--gfx950": self.object.read_bytes()}
        self.assertEqual(analyze("--verify", self.bundle("k.bundle", ours)).returncode, 0)
        for target, content, cause in (
            ("hipv4-amdgcn-amd-amdhsa--gfx908", old, "gfx908: there is no model of it; --mcpu"),
            ("hipv4-amdgpu9.08-amd-amdhsa--gfx908", old, "gfx908: there is no model of it; --mcpu"),
            ("hip-spirv64-amd-amdhsa--amdgcnspirv", b"\x03\x02\x23\x07", "amdgcnspirv: .*; --mcpu"),
            ("hip-amdgcn-amd-amdhsa--gfx942", b"BC\xc0\xde", "is bitcode"),
        ):
            with self.subTest(target):
                bundle = self.bundle("k.bundle", ours | {target: content})
                for view in ([], ["--json"]):
                    self.refuses(cause, "--verify", *view, bundle)
                self.assertEqual(analyze("--verify", "--mcpu=gfx950", bundle).returncode, 0)

    def test_mcpu_decides_where_the_file_names_no_modelled_gpu(self):
        source = SOURCE.replace("#0 = {", '#0 = { "target-cpu"="gfx950"')
        for triple in ("amdgcn-amd-amdhsa", "amdgcn"):
            for kind in ("asm", "obj"):
                self.tool("llc", f"-mtriple={triple}", f"-filetype={kind}", "-o=output", text=source)
                kernel = self.kernel("--mcpu=gfx950", self.directory / "output")
                self.assertIn("not marked as code for gfx950", kernel["caveats"][0])
                self.assertEqual(kernel["loops"][0]["matrix_cycles"], self.loops[0]["matrix_cycles"])
        generic = f'.amdgcn_target "amdgcn-amd-amdhsa--gfx12-5-generic"\n{WMMA}'
        self.assertEqual(self.kernel(text=generic)["gpu"], "gfx1250")

    def test_target_ids(self):
        self.code_object("on.o", "gfx950", SOURCE, "-mattr=+xnack")
        self.code_object("off.o", "gfx950", SOURCE.replace("@kernel", "@off"), "-mattr=-xnack")
        self.tool("llvm-ar", "rc", "both.a", "on.o", "off.o")
        self.assertEqual(self.kernel("--mcpu=GFX950:xnack-:sramecc+", self.directory / "both.a")["name"], "off")
        self.assertEqual(len(self.report("--mcpu=gfx950", self.directory / "both.a")["kernels"]), 2)
        self.refuses("'MI300' names no GPU", "--mcpu=MI300", self.object)

    def test_what_has_no_model_costs_nothing_else(self):
        empty = "define amdgpu_kernel void @wide() { ret void }"
        self.code_object("wide.o", "gfx1100", empty, "-mattr=+wavefrontsize64")
        self.code_object("old.o", "gfx908", empty)
        self.tool("llvm-ar", "rc", "mixed.a", "wide.o", "old.o", "k.o")
        report = self.report(self.directory / "mixed.a")
        self.assertEqual([kernel["name"] for kernel in report["kernels"]], ["kernel"])
        self.assertRegex(str(report["skipped"]), "wide: there is no model of gfx1100 in wave64 mode.*another GPU")
        self.assertIn("Not read from", analyze(self.directory / "mixed.a").stdout)
        self.refuses("wave64", "--verify", self.directory / "mixed.a")
        self.refuses("wave64", self.directory / "wide.o")


class Encodings(Case):
    def test_unused_fields_may_hold_anything(self):
        for words, text in (
            ("0xd0310000, 0, 0x7c7c4844", "tensor_load_to_lds s[68:71], s[72:79]"),
            ("0xd0314000, 0x500000, 0x7c7c4844", "tensor_store_from_lds s[68:71], s[72:79] th:TH_STORE_RT_NT"),
            (
                "0xcc350000, 0x389c8, 0xcc880064, 0x1a021108",
                "v_wmma_scale_f32_32x16x128_f4 v[100:115], v[8:23], v[8:15], 0, v200, v196",
            ),
        ):
            ours, theirs = (self.kernel("--mcpu=gfx1250", text=f"{line}\n{WMMA}") for line in (f".long {words}", text))
            self.assertEqual(
                [ours["loops"][0][field] for field in ("start", "stalls", "caveats")],
                [theirs["loops"][0][field] for field in ("start", "stalls", "caveats")],
            )

    def test_an_unknown_word_is_a_caveat_on_its_loop(self):
        text = f"a:\n.long 0xd03fc000, 0xbf800000, 0xbf800000\n{WMMA}s_cbranch_scc1 a\nb:\ns_nop 0\ns_cbranch_scc1 b\n"
        kernel = self.kernel("--mcpu=gfx1250", text=text)
        self.assertEqual([(loop["instructions"], len(loop["caveats"])) for loop in kernel["loops"]], [(3, 1), (2, 0)])
        self.assertEqual((kernel["untimed_instructions"], kernel["caveats"]), (1, kernel["loops"][0]["caveats"]))
        self.assertIn("Note: '.long 0xd03fc000, 0xbf800000, 0xbf800000'", analyze("--mcpu=gfx1250", text=text).stdout)
        self.refuses("is no instruction that the model", "--verify", "--mcpu=gfx1250", text=text)
        self.refuses("100 of its 100 instructions are not those of", "--mcpu=gfx942", text=".fill 100, 4, 0xffffffff")

    def test_a_pasted_loop_may_branch_to_any_label(self):
        kernel = self.kernel("--mcpu=gfx942", text=f"{MFMA}s_cbranch_scc0 label_0993\nv_add_f32 v1, 1.0, v1\n")
        self.assertEqual(kernel["loops"][0]["instructions"], 3)

    def test_a_nest_that_is_entered_at_its_inner_loops_keeps_them(self):
        inner = "".join(
            f"{name}:\n{MFMA}s_cbranch_scc1 {name}\ns_branch done\n{name}_again:\ns_branch {name}\n" for name in "ab"
        )
        text = f"s_cbranch_vccz b\n{inner}done:\ns_nop 9\ns_cbranch_vccz a_again\ns_cbranch_scc1 b_again\ns_endpgm\n"
        self.assertEqual([loop["instructions"] for loop in self.kernel("--mcpu=gfx942", text=text)["loops"]], [2, 2])


class Limits(Case):
    def test_no_directive_leads_past_them(self):
        doubling = ".macro m0\ns_nop 0\n.endm\n" + "".join(
            f".macro m{n + 1}\n{f'm{n}{chr(10)}' * 9}.endm\n" for n in range(15)
        )
        cases = [
            (".rept 10000\n.rept 10000\ns_nop 0\n.endr\n.endr", "more instructions than the limit"),
            (doubling + "m15", "than the limit"),
            ("s_nop 0\n.p2align 24\ns_nop 0", "more instructions than the limit"),
        ]
        if MEMORY_CAP:
            cases += [
                (".set N, 400000000\n.rept N\ns_nop 0\n.endr", "more memory than the limit"),
                (".set N, 0x7fffffff\ns_nop 0\n.fill N, 4, 0", "more memory than the limit"),
                ("s_nop 0\n.p2align 31\ns_nop 0", "more memory than the limit"),
                ('.incbin "/dev/zero"', "more memory than the limit"),
            ]
        for text, cause in cases:
            with self.subTest(text[:40]):
                self.refuses(cause, "--mcpu=gfx942", text=text)

    def test_an_endless_input_is_refused(self):
        self.refuses("larger than the limit of 64 MiB", "/dev/zero")

    def test_a_long_pipe_is_read_whole(self):
        whole = self.code_object("k.o", "gfx950").read_bytes() + bytes(65 << 20)
        result = subprocess.run([*analyze("--version").args[:1], "--json"], input=whole, capture_output=True)
        self.assertEqual(json.loads(result.stdout), self.report(self.directory / "k.o"))

    def test_of_a_very_deep_nest_the_innermost_loop_is_timed(self):
        text = "".join(f"l{n}:\ns_nop 0\n" for n in range(200)) + MFMA
        text += "".join(f"s_cbranch_scc1 l{n}\n" for n in reversed(range(200)))
        kernel = self.kernel("--mcpu=gfx942", text=text)
        self.assertEqual([loop["instructions"] for loop in kernel["loops"]], [3])
        self.assertIn("nest more than 32 deep", kernel["caveats"][0])

    def test_a_full_disk_leaves_the_old_page_whole(self):
        page = self.directory / "page.html"
        page.write_text("old")
        result = analyze("--mcpu=gfx942", f"--html={page}", text=MFMA, under=["prlimit", "--fsize=100"])
        self.assertEqual((result.returncode, result.stderr.count("\n"), page.read_text()), (1, 1, "old"))


if __name__ == "__main__":
    unittest.main()
