"""Nothing that was stored is lost: to a kill, a second run, a dump, or a later release."""

import json
import random
import re
import shutil
import sqlite3
import time
import unittest
from contextlib import closing

from tuning import HERE, LAUNCH, ROOT, Case

DATA = ROOT / "test/data"


def with_sizes(count):
    return LAUNCH.replace("  - {N: 100}\n", "".join(f"  - {{N: {size + 1}}}\n" for size in range(count)))


class Store(Case):
    def timed(self):
        results = json.loads(self.tune("dump"))["results"]
        return [(result["candidate"], result["size"]) for result in results if result["basis"] == "measured"]

    def test_fifty_kills_lose_no_finished_result(self):
        self.plug_in()
        del self.environment["HIP_DOUBLE_LOG"]
        self.add_kernel("twice", with_sizes(250))
        run = ["run", "kernels", "--rounds=12", *self.script({"max-ilp": "a", "iterative-ilp": "b"})]
        dice, reported = random.Random(1), []
        for _ in range(50):
            with self.start(*run) as process:
                said = "".join(process.stderr.readline() for _ in range(dice.randrange(4)))
                time.sleep(dice.random() * (0.01 if said else 0.2))
                process.kill()
                reported += re.findall(r"(\S+) at (N=\d+): measured", said + process.stderr.read())
        self.assertGreater(len(reported), 50)
        self.assertLessEqual(set(reported), set(self.timed()))
        self.tune(*run)
        self.assertEqual(len(self.timed()), 3 * 250)  # So none was timed twice.

    def test_runs_share_a_store(self):
        self.plug_in()
        for name in "abc":
            self.add_kernel(name, with_sizes(30))
        flags = self.script({"max-ilp": "a"})
        runs = [self.start("run", f"kernels/{name}.hip", "--match=none", "--quiet", *flags) for name in "abc"]
        self.assertEqual([(run.communicate()[1], run.returncode) for run in runs], [("", 0)] * 3)
        self.assertEqual(len(self.timed()), 3 * 2 * 30)

    def test_version_1_of_each_format_holds_the_same(self):
        wanted = (DATA / "results-v1.json").read_text()
        for name in ("results-v1.json", "results-v1.msgpack", "store-v1.db"):
            self.tune("load", f"--store={name}.db", shutil.copy(DATA / name, self.directory))
            self.assertEqual(self.tune("dump", f"--store={name}.db"), wanted)
        self.assertIn("max-ilp", self.tune("export", "--store=store-v1.db"))
        self.tune("dump", "--store=store-v1.db", "again.msgpack")
        self.assertEqual((self.directory / "again.msgpack").read_bytes(), (DATA / "results-v1.msgpack").read_bytes())

    def test_results_from_before_the_judge_keep_their_winners(self):
        """They have the verifier's findings, and no verdict."""
        self.tune("load", DATA / "checked-results-v1.json")
        entries = json.loads(self.tune("export"))["kernels"]
        self.assertEqual(
            {entry["name"]: entry["attributes"]["amdgpu-sched-strategy"] for entry in entries if entry["code"]},
            {"overwritten_c": "iterative-minreg", "rows": "iterative-minreg", "staged": "default"},
        )
        self.assertEqual(self.tune("dump"), (DATA / "checked-results-v1.json").read_text())

        shutil.copy(HERE / "rows.hip", self.directory)
        run = ["rows.hip", "--arch=gfx1250", "--backend=model", "--candidate=iterative-minreg", "--match=loose"]
        for flags, is_new in ((["--require-cached"], False), ([], True)):
            found = self.standings(*run, *flags)
            self.assertEqual(found["winner"], "iterative-minreg")
            self.assertEqual("kernel_cycles" in found["candidates"]["stock"]["modelled"], is_new)

    def test_loading_merges_in_any_order(self):
        self.tune("run", "kernels", "--arch=gfx942", "--candidate=max-ilp", "--store=own.db")
        self.tune("load", "own.db", DATA / "results-v1.json", "own.db")
        self.tune("load", "--store=own.db", DATA / "results-v1.msgpack")
        self.assertEqual(self.tune("dump"), self.tune("dump", "--store=own.db"))
        self.assertGreater(len(self.tune("dump")), (DATA / "results-v1.json").stat().st_size)

    def test_bad_stores_are_refused_and_untouched(self):
        good = (DATA / "store-v1.db").read_bytes()

        def after(sql):
            self.store.write_bytes(good)
            with closing(sqlite3.connect(self.store)) as database:
                database.execute(sql)
            return self.store.read_bytes()

        for cause, content in [
            ("newer release", after("PRAGMA user_version = 2")),
            ("another program's", after("PRAGMA application_id = 7")),
            ("damaged", good[: len(good) // 2]),
            ("damaged", good.replace(b"max-ilp", b"max-ILP", 1)),
            ("damaged", b"My notes.\n"),
            ("damaged", b"\n"),
        ]:
            self.store.write_bytes(content)
            for command in (["run", "kernels", "--arch=gfx950"], ["load", DATA / "results-v1.json"], ["dump"]):
                self.refuses(cause, *command)
                self.assertEqual(self.store.read_bytes(), content)

    def test_bad_dumps_add_nothing(self):
        text, packed = ((DATA / f"results-v1.{suffix}").read_bytes() for suffix in ("json", "msgpack"))
        for cause, content in [
            ("newer release", text.replace(b'"version":1', b'"version":2')),
            ("missing or has changed", text.replace(b"max-ilp", b"max-ILP", 1)),
            ("unknown field", text.replace(b'"gpu"', b'"extra":1,"gpu"', 1)),
            ("bad.dump", text[:-100]),
            ("cut short", packed[:-100]),
        ]:
            (self.directory / "bad.dump").write_bytes(content)
            self.refuses(cause, "load", DATA / "results-v1.json", "bad.dump")
            self.assertFalse(self.store.exists())

    def test_a_full_disk_leaves_the_old_output_whole(self):
        shutil.copy(DATA / "store-v1.db", self.store)
        output = self.directory / "output"
        for command in (["dump"], ["export"], ["compare", "last", "last", "--html"]):
            self.limits = []
            output.unlink(missing_ok=True)
            self.tune(*command, "output")
            old = output.read_text() + "\n"
            output.write_text(old)
            self.limits = ["prlimit", "--fsize=100"]
            self.refuses("^coexec-tune: error: 'output': File too large\n$", *command, "output")
            self.assertEqual(output.read_text(), old)
            self.assertEqual(list(self.directory.glob(".*")), [])
        self.refuses("No space left", "dump", "/dev/full")

    def test_an_output_keeps_its_link_and_its_permissions(self):
        shutil.copy(DATA / "store-v1.db", self.store)
        (self.directory / "real").touch(0o600)
        (self.directory / "link").symlink_to("real")
        self.tune("dump", "link")
        self.assertEqual((self.directory / "real").read_text(), self.tune("dump"))
        self.assertEqual((self.directory / "real").stat().st_mode & 0o777, 0o600)

    def test_an_output_may_be_a_dangling_link_or_an_open_log(self):
        shutil.copy(DATA / "store-v1.db", self.store)
        (self.directory / "link").symlink_to("new")
        self.tune("dump", "link")
        self.assertEqual((self.directory / "new").read_text(), self.tune("dump"))
        exported = self.tune("export")
        self.log.write_text("old\n")
        self.limits = ["sh", "-c", '"$@" >> log', "sh"]
        self.tune("export", "/dev/stdout")
        self.assertEqual(self.log.read_text(), "old\n" + exported)

    def test_an_empty_shard_costs_no_other_shard(self):
        (self.directory / "empty.db").touch()
        self.tune("load", "empty.db", DATA / "results-v1.json")
        self.assertIn("'empty.db' is empty", self.errors)
        self.assertEqual(self.tune("dump"), (DATA / "results-v1.json").read_text())

    def test_a_dump_loads_however_it_is_laid_out(self):
        dump = json.loads((DATA / "results-v1.json").read_text())
        (self.directory / "edited.json").write_text(json.dumps(dict(reversed(dump.items())), indent=2), "utf-16")
        self.tune("load", "edited.json")
        self.assertEqual(self.tune("dump"), (DATA / "results-v1.json").read_text())

    def test_no_output_overwrites_a_store(self):
        shutil.copy(DATA / "store-v1.db", self.store)
        for command in (["dump"], ["export"], ["compare", "last", "last", "--html"]):
            self.refuses("is a store, and would be overwritten", *command, self.store)

    def test_an_output_replaces_only_its_own_kind(self):
        shutil.copy(DATA / "store-v1.db", self.store)
        commands = {"dump.bin": ["dump"], "tuned.json": ["export"], "page": ["compare", "last", "last", "--html"]}
        for name, command in commands.items():
            self.tune(*command, name)
        for own, command in commands.items():
            self.tune(*command, own)
            for name in {*commands, "kernels/twice.hip"} - {own}:
                before = (self.directory / name).read_bytes()
                self.refuses(f"'{name}' is not .*, and would be overwritten", *command, name)
                self.assertEqual((self.directory / name).read_bytes(), before)

    def test_export_tells_of_a_run_that_failed_or_was_killed(self):
        run = ["run", "kernels", "--arch=gfx950", "--backend=model", "--candidate=max-ilp"]
        source = self.directory / "kernels/twice.hip"
        text = source.read_text()
        self.tune(*run)
        exported = self.tune("export")
        self.assertEqual(self.errors, "")

        source.write_text("int broken(")
        self.tune(*run, "--name=broken", status=1)
        self.assertEqual(self.tune("export"), exported)
        self.assertIn("in the run 'broken/default', stock failed for 'kernels/twice.hip' on gfx950", self.errors)
        self.refuses("(?s)stock failed.*no finished run with a winner", "export", "--run=broken")
        source.write_text(text)
        self.tune(*run)
        self.tune("export")
        self.assertEqual(self.errors, "")

        kill = "case $entries in *iterative-ilp*) kill -KILL $PPID; exit ;; esac\nenv "
        self.compiler.write_text(self.compiler.read_text().replace("env ", kill))
        self.tune(*run, "--candidate=iterative-ilp", "--jobs=1", status=-9)
        self.tune("export")
        self.assertIn("the newest run has not finished", self.errors)


if __name__ == "__main__":
    unittest.main()
