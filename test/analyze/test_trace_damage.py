"""A damaged or foreign trace gets one clear line."""

import json
import os
import random
import unittest

from toolchain import STRESS, analyze
from traces import Case, assembly, loads, table, write_csv, write_folder, write_wave

ISSUES = [(4 * row, 0, row) for row in range(1, 10)]


class Damage(Case):
    def test_what_is_no_trace(self):
        self.refuses("No such file", self.folder)
        self.refuses("not a thread trace by", self.directory)
        self.refuses("not a thread trace's stats", self.save("kernel_stats.csv", "Name,Calls\nk,1\n"))
        os.mkfifo(self.directory / "pipe")
        self.refuses("neither a folder nor a regular file", self.directory / "pipe")
        self.folder.mkdir()
        self.refuses("has no code.json", self.directory)

    def test_code_json(self):
        path = self.trace(loads()) / "code.json"
        whole = path.read_text()
        for text, cause in (
            (whole[:300], "code.json': "),
            ('{"name": "a package"}', 'no list "code"'),
            ('{"code": null}', "shows no wave"),
            ('{"code": [["s_nop 0", 0, 1]]}', "row 1 is not an instruction"),
            (whole.replace("4096, 4,", "4096, -4,"), "row 2 is not an instruction"),
            (whole.replace("4100", "4096"), "address 4096 twice"),
            (whole.replace("ds_read_b32", "ds_invented"), "as code for gfx942, invalid instruction.*ds_invented"),
            ("[" * 100000, "nests too deeply"),
        ):
            path.write_text(text)
            self.refuses(cause, self.folder)

    def test_a_listing_cannot_direct_the_assembler(self):
        included = self.save("more.s", "s_nop 0\n")
        for text in (".rept 9", "s_nop 0\ns_nop 0", f'a_label : .include "{included}"', "a_name = 1", ""):
            code = table(loads())
            code[1][0] = text
            self.refuses("at address 4096 is not an instruction", write_folder(self.folder, code))

    def test_the_table(self):
        path = write_csv(self.directory / "stats.csv", table(loads()))
        whole = path.read_text()
        for text, cause in (
            (whole[: whole.index("lgkmcnt")], "line 7: a quotation mark is never closed"),
            (whole[: whole.index("lgkmcnt") + 14], "line 7: it has 4 columns, but the header has 8"),
            (whole.replace("64160,64160", "6.4E4,64160"), "line 5: Latency is '6.4E4'"),
            (whole.replace("64160,64160", "64,160,64160"), "line 5: it has 9 columns"),
            (whole.replace('"Idle"', '"Other"'), "one column Idle"),
            (whole.splitlines()[0], "shows no wave"),
        ):
            path.write_text(text)
            self.refuses(cause, path)

    def test_wave_files(self):
        path = write_wave(self.trace(loads()), 0, ISSUES)
        whole = path.read_text()
        self.output(self.folder)
        for text in ("", whole[:70], whole[:-9], whole.replace("[8, 1", '["8", 1'), whole.replace("], [8", "] [8")):
            path.write_text(text)
            self.refuses("wv0.json': it is damaged", self.folder)
        write_wave(self.folder, 0, [(0, 0, 500)])
        self.refuses("from another trace", self.folder)
        path.unlink()
        (self.folder / "filenames.json").write_text(json.dumps({"wave_filenames": {"0": 1}}))
        self.refuses("filenames.json': it does not list waves", self.folder)

    def test_limits(self):
        stats = self.save("stats.csv", "")
        os.truncate(stats, 257 << 20)
        self.refuses("limit of 256 MiB", stats)
        for name, limit in (("se0_sm0_sl0_wv0.json", 2048), ("filenames.json", 64), ("code.json", 256)):
            write_wave(self.trace(loads()), 0, ISSUES)
            os.truncate(self.folder / name, (limit << 20) + 1)
            self.refuses(f"{name}': it is larger than the limit of {limit} MiB", self.folder)

    def test_options_that_do_not_go_with_it(self):
        code = self.save("k.s", assembly(loads()))
        self.refuses("one file at most", self.trace(loads()), code, code)
        self.refuses("not with --verify", self.folder, "--verify")

    def test_any_number_in_any_place(self):
        chance = random.Random(1)
        for _ in range(1000 if STRESS else 40):
            code = table(loads())
            for _ in range(3):
                chance.choice(code)[chance.choice([2, 4, 5, 6, 7, 8, 9])] = chance.choice(
                    [0, 1, 4098, 2**63, 2**64 - 1]
                )
            write_wave(write_folder(self.folder, code), 0, ISSUES)
            result = analyze(f"--measured={self.folder}", "--mcpu=gfx942", "--json")
            self.assertIn((result.returncode, result.stderr.count("\n")), [(0, 0), (1, 1)], code)
            if result.returncode == 0:
                json.loads(result.stdout)


if __name__ == "__main__":
    unittest.main()
