"""Rewrites test inputs from LLVM 22's spelling to that of the LLVM under test. As a script, it is a filter."""

import os
import re
import sys

CHANGES_IN_23 = [
    (r"(V_WMMA_F32_16X16X32_F16\w+) 8, ([^,]+), 8, ", r"\1 \2, "),
    (r"(wmma\.f32\.16x16x32\.f16\()i1 0, ([^,]+), i1 0, ", r"\1\2, "),
    (
        r"(call void @llvm\.amdgcn\.tensor\.\w+\.\w+\.lds)\.d2\(([^,]+, [^,]+), ",
        r"\1(\2, <4 x i32> zeroinitializer, <4 x i32> zeroinitializer, <8 x i32> zeroinitializer, ",
    ),
    (r"declare void @llvm\.amdgcn\.tensor\.\w+\.\w+\.lds\.d2.*", ""),
    ("TENSOR_LOAD_TO_LDS_D2", "TENSOR_LOAD_TO_LDS_d2"),
]


def translate(source):
    for old, new in CHANGES_IN_23 if int(os.environ["COEXEC_LLVM_MAJOR"]) >= 23 else []:
        source = re.sub(old, new, source)
    return source


if __name__ == "__main__":
    sys.stdout.write(translate(sys.stdin.read()))
