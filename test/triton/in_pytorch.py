"""The real PyTorch's caches follow the switch. test_wheels.py runs this, and it needs no GPU."""

import json
import os
import threading
import unittest
from unittest import mock

import coexec_triton
import torch
import triton
from in_triton import GPU, SMALL, Case
from torch._dynamo.package import CompilePackage
from torch._dynamo.utils import counters
from torch._inductor.codecache import CacheBase, compiled_fx_graph_hash
from torch._inductor.runtime.runtime_utils import triton_hash_to_path_key
from torch._inductor.triton_bundler import TritonBundler
from torch.utils._triton import triton_hash_with_backend
from triton.backends.compiler import GPUTarget

PRINT_KEY = """
from torch._inductor.codecache import CacheBase
print(CacheBase.get_system()["hash"])
"""


def product(a, b):
    return torch.mm(a, b)


def graph_key():
    return compiled_fx_graph_hash(torch.fx.symbolic_trace(product), [torch.zeros(4, 4)] * 2, {}, [])[0]


def all_keys():
    return graph_key(), triton_hash_with_backend(), CacheBase.get_local_cache_path(), package_key()


def package_key():
    return CompilePackage.source_id_from_fn(product)


class Caches(Case):
    def setUp(self):
        super().setUp()
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(self.directory / "inductor")
        backend = triton.compiler.make_backend(GPUTarget("hip", GPU, 64))
        self.enterContext(mock.patch("torch.utils._triton.triton_backend", lambda: backend))
        torch._inductor.utils.clear_caches()

    def test_each_setting_has_its_own_keys(self):
        seen = [all_keys()]
        for settings in ({}, {"effort": "fast"}):
            coexec_triton.enable(**settings)
            seen.append(all_keys())
        for keys in zip(*seen, strict=True):
            self.assertEqual(len(set(keys)), 3, keys)
        coexec_triton.disable()
        self.assertEqual(all_keys(), seen[0])
        self.assertEqual(self.warnings, [])

    def test_the_users_tag_survives(self):
        keys = set()
        for switch in (coexec_triton.enable, coexec_triton.disable):
            switch()
            for tag in ("mine", "other"):
                with torch.compiler.config.patch(cache_key_tag=tag):
                    self.assertEqual(torch.compiler.config.cache_key_tag, tag)
                    keys.add(graph_key())
        self.assertEqual(len(keys), 4)

    def test_other_threads_follow(self):
        plain, seen = graph_key(), []
        coexec_triton.enable()
        thread = threading.Thread(target=lambda: seen.append(graph_key()))
        thread.start()
        thread.join()
        self.assertEqual(seen, [graph_key()])
        self.assertNotEqual(seen, [plain])

    def test_a_compiled_function_is_compiled_again_and_then_found(self):
        compiled, outcomes = torch.compile(product), []
        for switch in (coexec_triton.disable, coexec_triton.enable, coexec_triton.enable) * 2:
            switch()
            counters.clear()
            compiled(torch.ones(4, 4), torch.ones(4, 4))
            names = (name.split("_")[-1] for name in counters["aot_autograd"] if name.endswith(("_hit", "_miss")))
            outcomes.append(next(names, "kept"))
        self.assertEqual(outcomes, ["miss", "miss", "kept", "hit", "hit", "kept"])

    def test_processes_agree_whatever_they_import_first(self):
        plain = CacheBase.get_system()["hash"]
        with coexec_triton.enable():
            ours = CacheBase.get_system()["hash"]
            self.assertEqual(self.in_child(PRINT_KEY).stdout.strip(), ours)
        self.assertNotEqual(ours, plain)
        for start, switch, key in [
            ("import triton", "1", ours),
            ("import coexec_triton; coexec_triton.enable()", "", ours),
            ("import torch._inductor.codecache, coexec_triton; coexec_triton.disable()", "1", plain),
        ]:
            with self.subTest(start):
                self.assertEqual(self.in_child(start + PRINT_KEY, COEXEC_TRITON=switch).stdout.strip(), key)

    def bundle(self, kernel):
        """As Inductor does for a graph that has the kernel."""
        with torch._inductor.config.patch(bundle_triton_into_fx_graph_cache=True):
            TritonBundler.begin_compile()
            TritonBundler.put(triton_hash_to_path_key(kernel.hash), 0)
            return TritonBundler.collect()[0].kernel_artifacts

    def test_a_graph_is_stored_only_with_kernels_that_its_key_stands_for(self):
        stock = SMALL.compile(GPU)
        self.assertTrue(self.bundle(stock))
        prefix = self.wrap_generator('[ ! -e "$0.killed" ] || kill -KILL $$; exec "$llc" "$@"')
        coexec_triton.enable(prefix=prefix, effort="fast")
        self.assertFalse(self.bundle(stock))
        (prefix / "bin/coexec-llc.killed").touch()
        self.assertFalse(self.bundle(SMALL.compile(GPU)))
        (prefix / "bin/coexec-llc.killed").unlink()
        self.assertTrue(self.bundle(SMALL.compile(GPU)))

    def test_workers_follow_their_parent(self):
        code = """
import json, os, coexec_triton
from torch._inductor.async_compile import AsyncCompile, shutdown_compile_workers
def is_on():
    question = "bool(__import__('triton').knobs.runtime.add_stages_inspection_hook)"
    return AsyncCompile.process_pool().submit(eval, question).result()
os.environ["COEXEC_TRITON"] = "1"  # Too late for this process.
shutdown_compile_workers()
seen = [is_on()]
with coexec_triton.enable():
    seen.append(is_on())
print(json.dumps([*seen, is_on()]))
"""
        self.assertEqual(
            json.loads(self.in_child(code, TORCHINDUCTOR_COMPILE_THREADS="2").stdout), [False, True, False]
        )

    def test_with_a_pytorch_whose_keys_are_unknown_we_stay_off(self):
        module = self.directory / "torch/_inductor/codecache.py"
        module.parent.mkdir(parents=True)
        for path in (module, module.with_name("__init__.py"), self.directory / "torch/__init__.py"):
            path.touch()
        for imports in ("triton, torch._inductor.codecache", "torch._inductor.codecache, triton"):
            code = f"import {imports}; print(triton.knobs.runtime.add_stages_inspection_hook)"
            child = self.in_child(code, COEXEC_TRITON="1", PYTHONPATH=str(self.directory))
            self.assertEqual(child.stdout, "None\n")
            self.assertIn("CoExec is off", child.stderr)


if __name__ == "__main__":
    unittest.main()
