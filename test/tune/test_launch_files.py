"""Launch files mean the same however they were saved, and mistakes are placed."""

import json
import os
import struct
import unittest

from toolchain import MEMORY_CAP
from tuning import LAUNCH, Case

RUN = ["run", "kernels", "--candidate=stock"]


class LaunchFiles(Case):
    def setUp(self):
        super().setUp()
        self.plug_in()
        self.file = self.directory / "kernels/twice.yaml"

    def test_ordinary_differences_change_nothing(self):
        self.tune(*RUN)
        for name, content in {
            "CRLF": LAUNCH.replace("\n", "\r\n").encode(),
            "CR": LAUNCH.replace("\n", "\r").encode(),
            "BOM": LAUNCH.encode("utf-8-sig"),
            "UTF-16": LAUNCH.encode("utf-16"),
            "Latin-1 comment": f"# Größe\n{LAUNCH}".encode("latin-1"),
            "no last newline": LAUNCH.rstrip().encode(),
            "trailing blanks": LAUNCH.replace("\n", " \t\n\n").encode(),
            "no-break spaces": LAUNCH.replace(" ", "\xa0").encode(),
            "document marks": f"---\n{LAUNCH}...\n".encode(),
            "quotes": LAUNCH.replace("N: 100", "'N': \"1e2\"").encode(),
        }.items():
            with self.subTest(name):
                self.file.write_bytes(content)
                self.tune(*RUN, "--require-cached")

    def test_mistakes_name_the_line_and_field(self):
        for old, new, complaint in [
            ("version: 1", "version: 2", "1: version: this release reads only version 1"),
            ("block:", "blok:", "6: blok: unknown field"),
            ("block: wave", "", "1: the field 'block' is missing"),
            ("block: wave", "block: wave\nblock: 1", "7: block: it is given twice"),
            ("block: wave", "block: 512", "1: block: it has 512 work-items, but the kernel allows 256"),
            ("ceil(N / wave)", "N / wave", "5: grid: 'N / wave' is 1.5625, but must be a whole number"),
            ("count: N\n", "count: M\n", "11: count: 'M' is not one of N, wave"),
            ("count: N\n", "count: 1e15\n", "11: count: .* must be a whole number from 0 to"),
            ("output: f32", "output: float", "10: output: 'float' is not one of"),
            ("value: N", "value: -N", "12: value: u32 cannot hold -100"),
            ("type: u32", "type: u64", "1: arguments: 'Count' does not fit parameter 3, which is 4 bytes"),
            ("  - {name: Count, type: u32, value: N}", "", "1: arguments: they do not fill parameter 3 of 3"),
            ("fill: [1, 2]", "fill: [2, 1]", r"8: fill: a random range is \[LOW, HIGH\]"),
            ("fill: [1, 2]", "file: absent.bin", "8: file: .*absent.bin.*No such file"),
            ("kernel: twice", "kernel: thrice", "1: kernel: 'thrice' names none of twice"),
            ("    output: f32", "\toutput: f32", "10: YAML is indented with spaces"),
            ("fill: [1, 2]", "file: /dev/zero", "8: file: '/dev/zero' is not a regular file"),
            ("{N: 100}", "{N: 100", "[45]: "),
            ("{N: 100}", "[" * 100000, "4: "),
        ]:
            with self.subTest(complaint):
                self.file.write_text(LAUNCH.replace(old, new))
                self.refuses(f"kernels/twice.yaml:{complaint}", *RUN)

    def test_inputs_come_from_files_whose_contents_are_in_the_key(self):
        data = self.directory / "kernels/in put.bin"
        data.write_bytes(struct.pack("100f", *range(100)))
        self.file.write_text(LAUNCH.replace("fill: [1, 2]", "file: in put.bin"))
        self.tune(*RUN)
        data.write_bytes(bytes(400))
        self.refuses("wrote no finite value", *RUN)

    def test_an_inputs_path_need_not_be_utf_8(self):
        (self.directory / "kernels/in.bin").write_bytes(struct.pack("100f", *range(100)))
        self.file.write_text(LAUNCH.replace("fill: [1, 2]", "file: in.bin"))
        folder = (self.directory / "kernels").rename(self.directory / os.fsdecode(b"caf\xe9"))
        self.assertEqual(self.standings(folder, "--candidate=stock", "--rounds=12")["basis"], "measured")

    def test_limits_hold_under_a_memory_cap(self):
        self.limits = MEMORY_CAP
        with (self.directory / "kernels/huge.bin").open("wb") as huge:
            huge.truncate(3 << 30)
        self.file.write_text(LAUNCH.replace("fill: [1, 2]", "file: huge.bin"))
        self.refuses("it has 3221225472 bytes, but the buffer has 400", *RUN)
        sizes = "".join(f"  - {{N: {size + 1}}}\n" for size in range(256))
        arguments = "arguments:\n" + "  - {name: A, type: u8, value: 0}\n" * 28000
        self.file.write_text(LAUNCH.replace("  - {N: 100}\n", sizes).replace("arguments:\n", arguments))
        self.refuses("written out for each size, it is larger than the limit of 16 MiB", *RUN)

    def test_each_size_is_timed(self):
        self.file.write_text(LAUNCH.replace("  - {N: 100}", "  - {N: 100}\n  - {N: 7}"))
        (stock,) = json.loads(self.tune(*RUN, "--json"))["kernels"][0]["candidates"]
        self.assertEqual([timing["size"] for timing in stock["timings"]], ["N=100", "N=7"])


if __name__ == "__main__":
    unittest.main()
