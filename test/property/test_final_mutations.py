"""`coexec-analyze --verify` catches every unsafe change to our final code, and names the right rule."""

import itertools
import random
import unittest
from collections import Counter, defaultdict

from final_mutations import mutate, mutations
from toolchain import BUILD, EXPERT, PLUGIN, STRESS, analyze, complaint, in_parallel, llc

MUTATIONS = 10_000 if STRESS else 280


def builds():
    paths = sorted(BUILD.glob("corpus/*/*.ll" if STRESS else "corpus/*/attn_fwd.ll"))
    # Few of our schedules leave padding after a product.
    padded = [BUILD / "corpus" / name for name in ("gfx90a/attn_fwd_causal.ll", "gfx1250/gemm_128x128.ll")]
    for path in dict.fromkeys([*paths, *padded]):
        if path.stem in ("softmax", "rmsnorm"):
            continue
        yield path, PLUGIN
        if path.parent.name == "gfx1250":
            yield path, PLUGIN + EXPERT


def verify(path, assembly):
    """Our code for gfx1250 must be safe on its first stepping too."""
    strictest = ["--mcpu=gfx1250-strict"] if path.parent.name == "gfx1250" else []
    return analyze("--verify", *strictest, text=assembly)


class FinalMutations(unittest.TestCase):
    def build(self, job):
        path, flags = job
        result = llc(path.parent.name, flags, path.read_text())
        self.assertEqual(result.returncode, 0, complaint(result))
        self.assertEqual(verify(path, result.stdout).returncode, 0)
        return path, result.stdout

    def test_all_are_caught(self):
        by_kind = defaultdict(list)
        for path, assembly in in_parallel(self.build, builds()):
            for kind, found in mutations(assembly, path.parent.name).items():
                by_kind[kind] += [(kind, path, assembly, rule, edits) for rule, edits in found]
        for found in by_kind.values():
            random.Random(0).shuffle(found)
        # The kinds take turns, so that the rare ones are all tried.
        turns = itertools.chain.from_iterable(itertools.zip_longest(*by_kind.values()))
        chosen = list(itertools.islice(filter(None, turns), MUTATIONS))

        def miss(mutation):
            kind, path, assembly, rule, edits = mutation
            result = verify(path, mutate(assembly, edits))
            errors = [line for line in result.stdout.splitlines() if ": error: " in line]
            if result.returncode == 2 and any(line.endswith(f"[{rule}]") for line in errors):
                return None
            return f"{kind} in {path.parent.name}/{path.name}: {edits} {result.stderr}"

        counts = Counter(kind for kind, *_ in chosen)
        print(f"{len(chosen)} mutations: {dict(counts)}")
        missed = list(filter(None, in_parallel(miss, chosen)))
        self.assertFalse(missed, "\n".join(missed))
        self.assertEqual((len(chosen), set(counts)), (MUTATIONS, set(by_kind)))


if __name__ == "__main__":
    unittest.main()
