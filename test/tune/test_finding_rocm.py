"""Where HIP and rocprofv3 are looked for, and what a profiler that is too old is told."""

import shutil
import unittest

from tuning import DOUBLE, TUNE, Case


class Finding(Case):
    def setUp(self):
        super().setUp()
        self.plug_in()
        for name in ("COEXEC_HIP_LIBRARY", "ROCM_PATH", "HIP_PATH", "VIRTUAL_ENV", "CONDA_PREFIX"):
            self.environment.pop(name, None)

    def install(self, package, name="libamdhip64.so.7"):
        folder = self.directory / package / "lib"
        folder.mkdir(parents=True)
        (folder / name).symlink_to(DOUBLE)
        return folder.parent

    def test_in_the_active_environment(self):
        self.install("venv/lib/python3.12/site-packages/_rocm_sdk_core")
        self.assertNotIn("Test double", self.tune("devices"))
        for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
            self.environment[variable] = str(self.directory / "venv")
            self.assertIn("Test double", self.tune("devices"))
            del self.environment[variable]

    def test_in_the_environment_that_holds_the_tuner(self):
        self.install("local/lib/python3.13/dist-packages/_rocm_sdk_core")
        (self.directory / "local/bin").mkdir()
        self.program = shutil.copy(TUNE, self.directory / "local/bin")
        shutil.copy(TUNE.with_name("coexec-tune-worker"), self.directory / "local/bin")
        self.assertIn("Test double", self.tune("devices"))

    def test_in_pytorch_as_a_last_resort(self):
        """The system has HIP, but no profiler's library, which is looked for in the same places."""
        self.install_profiler()
        del self.environment["ROCM_PATH"]
        self.environment |= {"COEXEC_HIP_LIBRARY": str(DOUBLE), "VIRTUAL_ENV": str(self.directory / "venv")}
        profile = ["profile", "kernels/twice.hip", "--rounds=12", "--candidate=stock"]
        self.refuses("cannot load librocprofiler-sdk-roctx", *profile)
        self.install("venv/lib64/python3.12/site-packages/torch", "librocprofiler-sdk-roctx.so")
        self.assertIn("traced one launch", self.tune(*profile))

    @unittest.skipIf(shutil.which("rocprofv3"), "this machine has a profiler")
    def test_profile_says_which_profiler_it_needs(self):
        self.environment["VIRTUAL_ENV"] = str(self.directory / "venv")
        profiler = self.install("venv/lib/python3.12/site-packages/_rocm_sdk_core") / "bin/rocprofv3"
        profile = ["profile", "kernels/twice.hip", "--candidate=stock"]
        self.refuses("rocprofv3 is not in PATH.*ROCm 7.0 or later", *profile)

        profiler.parent.mkdir()
        profiler.write_text(
            "#!/usr/bin/env python3\nimport argparse, sys\nparser = argparse.ArgumentParser()\n"
            "parser.add_argument('-d')\nparser.parse_args(sys.argv[1 : sys.argv.index('--')])\n"
        )
        profiler.chmod(0o755)
        self.refuses("_rocm_sdk_core/bin/rocprofv3' lacks --selected-regions.*ROCm 7.0 or later", *profile)
        self.assertEqual(self.errors.count("\n"), 1)


if __name__ == "__main__":
    unittest.main()
