"""Writes test/data/0.1.0. COEXEC_BUILD must be a build of that release, with the tests' double of HIP in its lib."""

import json
import shutil

from manual import BUILD, GEMM, NAMES, SELECT, STORED, TEST, Case, generate, report, run, write_trace


def record_the_tuner(user):
    user.plug_in()
    shutil.copy(GEMM.with_name("coexec_device.h"), user.directory)
    shutil.copy(GEMM.with_name("coexec_product.h"), user.directory)
    shutil.copy(GEMM, user.directory)
    user.tune("init", "gemm.hip", "--arch=gfx950", f"--output={STORED}/gemm.yaml")
    user.tune("run", "gemm.hip", "--arch=gfx950", "--backend=model", "--name=modelled", "--toolchain=release")
    for name, speed in (("monday", 1.5), ("tuesday", 1.2)):
        flags = user.script({"max-ilp": f"speed={speed}", "iterative-ilp": "fault=compile"})
        flags += [f"--name={name}", "--toolchain=release", "--match=none", "--rounds=12", f"--save-jobs={name}"]
        user.tune("run", "kernels", *flags)
    shutil.copy(next(user.directory.glob("monday/*max-ilp*")), STORED / "job.json")
    user.tune("dump", STORED / "dump.json")
    user.tune("dump", STORED / "dump.msgpack")
    user.tune("export", STORED / "tuned.json")
    (STORED / "comparison.json").write_text(user.tune("compare", "monday", "tuesday", "--json", status=2))
    shutil.copy(user.store, STORED / "store.db")


def main():
    assert "0.1.0" in run(BUILD / "bin/coexec-tune", "--version").stdout
    shutil.rmtree(STORED, ignore_errors=True)
    STORED.mkdir()
    user = Case()
    user.setUp()
    names = {}
    for find in NAMES:
        (folder := user.directory / find.__name__).mkdir()
        names[find.__name__] = sorted(find(folder))
    (STORED / "names.json").write_text(json.dumps(names, indent=1) + "\n")

    report("--mcpu=gfx942", f"--measured={write_trace(user.directory)}", f"--fit={STORED}/model.json", text="")
    loop = (TEST.parent / "examples/walkthrough/loop.ll").read_text()
    generate(loop, "gfx950", SELECT, f"-coexec-dump-regions={user.directory}/walkthrough")
    for stage in ("pre-ra", "post-ra"):
        saved = (user.directory / "walkthrough").glob(f"*.{stage}.json")
        shutil.copy(next(path for path in saved if json.loads(path.read_text())["loop"]), STORED / f"{stage}.json")
    record_the_tuner(user)
    user.doCleanups()


if __name__ == "__main__":
    main()
