"""--measured sets a thread trace beside the model."""

import html
import json
import re
import subprocess
import unittest

from toolchain import analyze
from traces import DISPATCH, MFMA, Case, Row, assembly, column, loads, table, wait, write_csv, write_folder, write_wave

WMMA = "v_wmma_f32_16x16x32_f16 v[16:23], v[0:7], v[8:15], v[16:23]"
HOSTILE = "</script><img src=x onerror=document.title='owned'>\x1b[2J"

# An outer loop of 5 trips. Its inner loop makes 6, and runs a block in a quarter of them.
NEST = [
    Row("s_mov_b32 s4, 0", 4),
    Row("outer:"),
    Row("v_mov_b32_e32 v1, 0", 20),
    Row("inner:"),
    Row(MFMA, 120),
    Row("s_cbranch_vccz skip", 120),
    Row("v_add_f32_e32 v1, v1, v1", 30),
    Row("skip:"),
    Row("s_cmp_lt_u32 s6, s5", 120),
    Row("s_cbranch_scc1 inner", 120),
    Row("s_cmp_lt_u32 s7, s8", 20),
    Row("s_cbranch_scc1 outer", 20),
    Row("s_endpgm", 4),
]

# The load issues under the WMMA, and the wait gets no hits.
OVERLAPPING = [
    Row("s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), 2", 1, busy=1),
    Row("s_cbranch_scc1 again", 1, busy=1),
    *[Row("v_mov_b32_e32 v30, 0")] * 8,
    Row("again:"),
    Row(WMMA, 3000, busy=9, idle=12),
    Row("ds_load_b32 v24, v25", 3000, busy=1),
    Row("s_wait_alu depctr_va_vdst(0)"),
    Row("ds_store_b32 v25, v16", 3000, busy=1, idle=22),
    Row("s_cbranch_scc1 again", 3000, busy=1),
    Row("s_endpgm", 1, busy=1),
]


class Figures(Case):
    def test_both_stalls_mean_the_same(self):
        # These are the model's own times on gfx942, written as a trace has them.
        loop = self.loop(self.trace(loads(memory=836, lds=48)))
        self.assertEqual(column(loop, "measured_stall_clocks"), [16, 836, 0, 48, 0, 12, 0, 4])
        self.assertEqual(column(loop, "modelled_stall_clocks"), column(loop, "measured_stall_clocks"))
        self.assertEqual((loop["measured"]["clocks"], loop["measured"]["iterations"]), (948, 40))
        self.assertEqual(loop["clocks"], 948)

    def test_the_terminal_labels_every_figure(self):
        text = self.output(self.trace(loads()))
        self.assertNotIn("All figures are modelled", text)
        self.assertIn("Clocks per iteration: 1712.0 measured, 948.0 modelled (44.6% too few)", text)
        self.assertRegex(
            text, r"measured modelled .*\n +16.0 +16.0 +1.00 +k.hip:30 \(in inner.h:7\) .*\n +1600.0 +836.0 .*vmcnt"
        )
        plain = analyze("--mcpu=gfx942", text=assembly(loads())).stdout
        self.assertIn("All figures are modelled, not measured", plain)

    def test_odds_and_trips_come_from_the_hits(self):
        def runs(*flags):
            return column(self.kernel(self.trace(NEST), *flags)["nests"][0], "modelled_runs")

        self.assertEqual(runs(), [1, 6, 6, 1.5, 6, 6, 1, 1])
        self.assertEqual(runs("--trips=8"), [1, 8, 8, 2, 8, 8, 1, 1])
        self.assertEqual(runs("--taken=+0x10=0"), [1, 6, 6, 6, 6, 6, 1, 1])
        self.assertIn("do not compare", self.output(self.folder, "--trips=8"))
        self.assertNotIn("do not compare", self.output(self.folder))

    def test_a_loop_that_never_ran_has_no_measurement(self):
        rows = [Row("s_cbranch_scc0 out", 4), *loads(trips=0)[1:-1], Row("out:"), Row("s_endpgm", 4)]
        self.assertIsNone(self.loop(self.trace(rows))["measured"])
        self.refuses("nothing to fit", self.folder, f"--fit={self.directory / 'model.json'}")

    def test_gfx1250_is_timed_by_its_stamps(self):
        code = table(OVERLAPPING, "gfx1250", only_hit=True)
        write_folder(self.folder, code, generation=12)
        bounds = self.loop(self.folder, gpu=None)["measured"]
        self.assertEqual((bounds["clocks"], bounds["clocks_range"]), (None, [38, 46]))

        issues = [(0, 0, 1), (1, 0, 2)]
        issues += [(20 + 45 * trip + at, 0, row) for trip in range(3000) for row, at in enumerate((0, 2, 31, 32), 3)]
        for style in ({"separators": (",", ":")}, {"indent": 1}):
            write_wave(self.folder, 0, issues, **style)
            kernel = self.kernel(self.folder, gpu=None)
            (loop,) = kernel["loops"]
            self.assertAlmostEqual(loop["measured"]["clocks"], 45, places=1)
            self.assertEqual([round(stall) for stall in column(loop, "measured_stall_clocks")], [12, 1, 28, 0])
        self.assertEqual((kernel["gpu"], loop["expert_mode"], loop["start"]["offset"]), ("gfx1250", True, 44))
        self.assertIn("give the code file too", " ".join(kernel["trace"]["notes"]))

        # With the code, the model charges the wait to the store, as the trace does.
        whole = self.loop(self.folder, self.save("k.s", assembly(OVERLAPPING)), gpu="gfx1250")
        self.assertEqual(column(whole, "measured_stall_clocks")[2:4], [None, 28])
        stalls = column(whole, "modelled_stall_clocks")
        self.assertIsNone(stalls[2])
        self.assertGreater(stalls[3], 20)
        self.assertAlmostEqual(sum(stall + 1 for stall in stalls if stall is not None), whole["clocks"], delta=0.1)


class Waves(Case):
    def test_waves_are_those_that_ran_together(self):
        alone = self.kernel(self.trace(loads(), spans=[(0, 100), (100, 200), (190, 300)]))
        together = self.kernel(self.trace(loads(), spans=[(0, 100), (5, 105), (10, 110)]))
        self.assertEqual((alone["waves"], together["waves"]), (1, 3))
        self.assertEqual(together["loops"][0]["measured"]["clocks"], 1712 / 3)
        given = self.kernel(self.folder, "--waves=2")
        self.assertEqual((given["waves"], given["loops"][0]["measured"]["clocks"]), (2, 1712 / 3))

    def test_a_table_alone_says_what_it_assumes(self):
        def kernel(rows):
            return self.kernel(write_csv(self.directory / "stats.csv", table(rows)))

        self.assertEqual(kernel(loads(waves=8))["waves"], 2)
        self.assertEqual(kernel(loads(waves=400))["waves"], 8)
        # Five waves' matrix work would not fit in the time of an iteration.
        quick = kernel(loads(memory=0, lds=56, waves=400))
        self.assertEqual(quick["waves"], 4)
        self.assertIn("4 waves per SIMD, assumed", " ".join(quick["trace"]["notes"]))

    def test_barriers_show_which_waves_are_one_workgroup(self):
        rows = [Row("again:"), wait("s_barrier", 16, 40), Row("s_cbranch_scc1 again", 16), Row("s_endpgm", 2)]
        self.trace(rows, spans=[(0, 900), (0, 900)])
        write_wave(self.folder, 0, [(100 * trip, 60, 1) for trip in range(8)])
        self.assertIn("a workgroup has 1 of them, assumed", self.output(self.folder))
        for arrival, stall, count in ((50, 10, 2), (80, 10, 1)):
            write_wave(self.folder, 1, [(100 * trip + arrival, stall, 1) for trip in range(8)])
            self.assertIn(f"a workgroup has {count} of them, as measured", self.output(self.folder))


class Finding(Case):
    def test_every_way_to_name_a_trace(self):
        folder = write_folder(self.directory / "host/1" / DISPATCH, table(loads()), spans=[(0, 9)] * 3)
        stats = write_csv(folder.with_name(f"stats_{DISPATCH}.csv"), table(loads()))
        expected = self.loop(folder)
        for path in (self.directory, f"{folder}/", folder / "code.json", stats):
            self.assertEqual(self.loop(path), expected)
        (folder / "code.json").unlink()
        self.assertEqual(self.loop(folder), expected)
        write_folder(folder.with_name("ui_output_agent_7_dispatch_2"), table(loads()))
        self.refuses(f"2 traces, so name one: host/1/{DISPATCH}, host/1/ui_output_agent_7_dispatch_2", self.directory)

    def test_a_table_that_a_spreadsheet_saved(self):
        stats = write_csv(self.directory / "stats.csv", table(loads()))
        expected = self.loop(stats)
        lines = [";".join(map(str, [row[0], *row[3:]])) for row in table(loads())[1:]]
        lines = ["My trace", "instruction;source;codeobj;vaddr;hitcount;latency;stall;idle", *lines[::-1], ";;;;;;;"]
        stats.write_text("\r\n".join(lines), encoding="utf-16")
        self.assertEqual(self.loop(stats), expected)

    def test_the_gpu(self):
        self.trace(loads())
        self.refuses("pass --mcpu=gfx942 or --mcpu=gfx950", self.folder, gpu=None)
        self.refuses("generation 9, not gfx1250", self.folder, gpu="gfx1250")
        self.save("7_gfx950_code_object_id_2.out", "")
        self.save("8_gfx90a_code_object_id_1.out", "")
        self.assertEqual(self.kernel(self.folder, gpu=None)["gpu"], "gfx950")
        self.refuses("from gfx950, not gfx942", self.folder)

    def test_the_first_of_relatives_stands_in_until_the_trace_names_one(self):
        rows = [Row("top:"), Row("v_mov_b32_e32 v1, 0", 20), Row("s_cbranch_scc1 top", 20), Row("s_endpgm", 1)]
        write_folder(self.folder, table(rows, "gfx1100"), generation=11)
        self.assertEqual(self.kernel(self.folder, gpu=None)["gpu"], "gfx1100")
        self.save("7_gfx1151_code_object_id_2.out", "")
        self.assertEqual(self.kernel(self.folder, gpu=None)["gpu"], "gfx1151")
        self.assertEqual(self.kernel(self.folder, gpu="gfx11-generic")["gpu"], "gfx11-generic")
        self.refuses("from gfx1151, not gfx12-generic", self.folder, gpu="gfx12-generic")

    def test_several_kernels_and_code_objects(self):
        code = table(loads(), name="_Z3onev") + table(loads(memory=400), name="two", code_object=3, first=20)
        write_folder(self.folder, code + table(loads(waves=0), name="idle", start=8192, first=40))
        clocks = {k["name"]: k["loops"][0]["measured"]["clocks"] for k in self.report(self.folder)["kernels"]}
        self.assertEqual(clocks, {"_Z3onev": 1712, "two": 512})
        self.assertEqual(self.kernel(self.folder, "--kernel=one")["name"], "_Z3onev")
        self.refuses("no kernel 'three'", self.folder, "--kernel=three")
        file = self.save("k.s", assembly(NEST, "other") + assembly(loads(), "two"))
        self.assertEqual(self.loop(self.folder, file)["measured"]["clocks"], 512)

    def test_a_trace_of_other_code(self):
        self.trace(loads())
        same = assembly(loads())
        for other in (same.replace("vmcnt(0)", "vmcnt(1)"), same.replace("v2, v1", "v3, v1"), assembly(NEST)):
            self.refuses(r"of other code: at \+0x\w+ of k it has", self.folder, self.save("k.s", other))
        self.refuses("of other code: this file has no 'k'", self.folder, self.save("k.s", assembly(loads(), "j")))


class Text(Case):
    def test_it_stays_text_in_the_terminal_and_the_page(self):
        rows = loads()
        rows[3].source = "<b>\x1b[2J.hip:3"
        folder = write_folder(self.directory / "<b>\x1b", table(rows, name=HOSTILE))
        page = self.directory / "page.html"
        self.assertNotIn("\x1b", self.output(folder, f"--html={page}", f"--fit={self.directory / 'model.json'}"))
        probe = """<script>const texts = (query) => [...document.querySelectorAll(query)].map((e) => e.textContent);
        document.title = JSON.stringify(["img, b", "#basis", ".measurement", "th", ".differs", ".differs + td",
                                         "option"].map(texts));</script>"""
        page.write_text(page.read_text() + probe)
        browser = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
        browser += [f"--user-data-dir={self.directory / 'profile'}", "--dump-dom", page.as_uri()]
        dom = subprocess.run(browser, capture_output=True, text=True, check=True, timeout=120).stdout
        seen = json.loads(html.unescape(re.search("<title>(.*)</title>", dom)[1]))
        injected, basis, (summary,), headings, measured, modelled, (option,) = seen
        self.assertEqual((injected, basis), ([], ["Modelled, unless called measured."]))
        self.assertIn("1712.0 measured, 948.0 modelled", summary)
        self.assertEqual(headings[:2], ["measured stall, clocks", "modelled stall, clocks"])
        self.assertEqual((measured, modelled), (["1600.0"], ["836.0"]))
        self.assertIn("<img src=x", option)


class OlderRocprof(Case):
    """Its rows end with the latency."""

    def setUp(self):
        super().setUp()
        rows = [row for row in loads(waves=1) if not row.text.endswith(":")]
        order = [0, *list(range(1, len(rows) - 1)) * 10, len(rows) - 1]
        self.issues, time = [], 0
        for index in order:
            row = rows[index]
            self.issues.append([time + row.idle, 1, row.stall, row.stall + row.busy, index + 1])
            time += row.idle + row.stall + row.busy
        self.code = table(loads())
        write_folder(self.folder, [row[:8] for row in self.code])

    def write_wave(self, issues):
        (self.folder / "se0_sm0_sl0_wv0.json").write_text(json.dumps({"wave": {"instructions": issues}}))

    def test_one_wave_file_gives_what_a_newer_table_has(self):
        self.write_wave(self.issues)
        kernel = self.kernel(self.folder)
        newer = self.loop(write_folder(self.directory / "newer", self.code))
        self.assertEqual(kernel["loops"][0]["measured"], newer["measured"])
        self.assertRegex(kernel["trace"]["notes"][-1], "older rocprofv3.* from 1 wave file$")

    def test_what_no_wave_file_shows_is_named(self):
        self.write_wave(self.issues[:5])
        self.assertIn("none for the 50.0% of hits", self.kernel(self.folder)["trace"]["notes"][-1])

    def test_without_one_it_is_refused_as_older(self):
        self.refuses("an older rocprofv3 wrote it.*wave files", self.folder)
        stats = self.save("stats_old.csv", "CodeObj,Vaddr,Instruction,Hitcount,Latency,Source\n2,0,s_endpgm,1,4,\n")
        self.refuses("an older rocprofv3's table", stats)
        self.refuses("row 2 is not an instruction", write_folder(self.folder, [self.code[0], self.code[1][:8]]))


if __name__ == "__main__":
    unittest.main()
