"""A job array and its merge, on a real Slurm of one node that listens on loopback."""

import getpass
import json
import os
import re
import socket
import subprocess
import tempfile
import unittest
from pathlib import Path

from tuning import LAUNCH, ROOT, TUNE, Case

SUBMIT = ROOT / "examples/slurm/submit.sh"
CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={home}/munge
StateSaveLocation={home}
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
NodeName={host} NodeAddr=127.0.0.1 CPUs=6
PartitionName=all Nodes=ALL Default=YES
PartitionName=shards Nodes=ALL
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Slurm(Case):
    def call(self, *command):
        return subprocess.run(command, cwd=self.directory, env=self.environment, capture_output=True, text=True)

    def daemon(self, *command):
        process = self.enterContext(subprocess.Popen(command, env=self.environment))
        self.addCleanup(process.terminate)

    def start_cluster(self):
        home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        home.chmod(0o755)
        self.environment |= {"SLURM_CONF": f"{home}/slurm.conf", "PATH": f"{os.environ['PATH']}:/usr/sbin"}
        host, ports = socket.gethostname().split(".")[0], (free_port(), free_port())
        (home / "slurm.conf").write_text(
            CONFIGURATION.format(host=host, ports=ports, user=getpass.getuser(), home=home)
        )
        # Version 2 of cgroups wants systemd, and an old Slurm cannot do without both.
        is_old = int(re.search(r"\d+", self.call("slurmd", "-V").stdout)[0]) < 24
        (home / "cgroup.conf").write_text(f"CgroupPlugin={'cgroup/v1' if is_old else 'disabled'}\n")
        (home / "spool").mkdir()
        (home / "key").touch(0o600)
        (home / "key").write_bytes(os.urandom(128))
        files = [f"--{name}-file={home}/{name}" for name in ("key", "pid", "seed")]
        self.daemon("munged", "--foreground", "--force", f"--socket={home}/munge", *files)
        self.wait_until((home / "munge").exists)
        self.daemon("slurmctld", "-D")
        self.daemon("slurmd", "-D")
        self.wait_until(lambda: "idle" in self.call("sinfo", "--noheader").stdout)

    def test_shards_merge_into_one_run(self):
        self.plug_in()
        for size in (101, 102, 103, 104):
            self.add_kernel(f"size{size}", LAUNCH.replace("N: 100", f"N: {size}"))
        self.start_cluster()
        self.environment["COEXEC_TUNE"] = str(TUNE)
        arguments = ["kernels", f"--compiler={self.compiler}", *self.script({"max-ilp": "speed=1.5"})]
        refused = self.call(SUBMIT, "--merge=--partition=absent", "3", self.store, *arguments)
        self.assertRegex(refused.stderr, "(?s)invalid partition.*would refuse the merging job")
        self.assertEqual((refused.returncode, self.call("squeue", "--noheader", "--states=all").stdout), (1, ""))
        submitted = self.call(SUBMIT, "--partition=shards", "--cpus-per-task=2", "3", self.store, *arguments)
        self.assertEqual(submitted.returncode, 0, submitted.stderr)
        self.wait_until(lambda: self.call("squeue", "--noheader").stdout == "", 300)

        jobs = self.call("squeue", "--noheader", "--states=all", "--array", "--format=%j %P %c").stdout.splitlines()
        self.assertCountEqual(jobs, ["coexec-tune shards 2"] * 3 + ["coexec-merge all 1"])
        logs = "".join(log.read_text() for log in self.directory.glob("*.log"))
        self.assertTrue(self.store.exists(), logs)
        dump = json.loads(self.tune("dump"))
        self.assertEqual(len(dump["runs"]), 3, logs)
        self.assertEqual(len({run["name"] for run in dump["runs"]}), 1)
        self.assertEqual(sum(result["basis"] == "measured" for result in dump["results"]), 5 * 2)
        kernels = json.loads(self.tune("run", "kernels", "--candidate=max-ilp", "--require-cached", "--json"))[
            "kernels"
        ]
        self.assertEqual([kernel["winner"] for kernel in kernels], ["max-ilp"] * 5)

    def test_only_the_shards_ask_for_a_gpu(self):
        sbatch = self.directory / "sbatch"
        sbatch.write_text('#!/bin/sh\necho "$2 $(env | grep ^SBATCH_ | LC_ALL=C sort | xargs)" >> "$0.log"\necho 1\n')
        sbatch.chmod(0o755)
        self.environment |= {"PATH": f"{self.directory}:{os.environ['PATH']}", "COEXEC_TUNE": str(TUNE)}
        names = ["ACCOUNT", "CPUS_PER_GPU", "EXCLUSIVE", "GPUS", "GRES", "GRES_FLAGS", "TRES_BIND"]
        self.environment |= {f"SBATCH_{name}": "1" for name in names}
        self.call(SUBMIT, "2", self.store, "kernels")
        asked = sbatch.with_suffix(".log").read_text().splitlines()
        merge = "--job-name=coexec-merge SBATCH_ACCOUNT=1"
        shards = " ".join(["--job-name=coexec-tune", *sorted(f"SBATCH_{name}=1" for name in names)])
        self.assertEqual(asked, [merge, shards, merge])


if __name__ == "__main__":
    unittest.main()
