"""Code from a newer LLVM, which spells triples anew and knows more GPUs than ours."""

import struct
import tempfile
import unittest
from pathlib import Path

from toolchain import analyze, llc

ELF_FLAGS = 48


class NewerTargets(unittest.TestCase):
    def test_code_names_a_gpu_that_llvm_may_lack(self):
        code = "v_exp_f32 v0, v1\nv_mov_b32 v2, v0\ns_endpgm\n"
        targets = {
            "amdgpu12.50s-amd-amdhsa-unknown-gfx1250-strict": ([], 2, "gfx1250-strict"),
            "amdgpu11.54-amd-amdhsa-unknown-gfx1154": ([], 0, "gfx1154"),
            "amdgcn-amd-amdhsa--gfx11-generic": (["--mcpu=gfx1154"], 2, "gfx11-generic"),
            "amdgcn-amd-amdhsa--gfx1250": (["--mcpu=gfx1250-strict"], 2, "gfx1250-strict"),
        }
        for target, (flags, status, read_as) in targets.items():
            result = analyze("--verify", *flags, text=f'.amdgcn_target "{target}"\n{code}')
            self.assertEqual((result.returncode, result.stderr), (status, ""), target)
            self.assertIn(f" on {read_as}: ", result.stdout)

    def test_a_bundle_does_so_too(self):
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, "kernel")
            for built_for, machine, triple, gpu in (
                ("gfx1153", 0x57, "amdgpu11.54", "gfx1154"),
                ("gfx1250", 0xEB, "amdgpu12.50s", "gfx1250-strict"),
            ):
                llc(built_for, ["-filetype=obj", f"-o={path}"], "define amdgpu_kernel void @k() { ret void }")
                code = bytearray(path.read_bytes())
                code[ELF_FLAGS] = machine
                name = f"hipv4-{triple}-amd-amdhsa--{gpu}".encode()
                header = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<4Q", 1, 128, len(code), len(name)) + name
                path.write_bytes(header.ljust(128, b"\0") + code)
                result = analyze("--verify", path)
                self.assertEqual(result.stdout, f"{path}: k on {gpu}: no violations\n", result.stderr)


if __name__ == "__main__":
    unittest.main()
