"""The HTML page works in a browser, and names from the input stay text in it."""

import html
import json
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from toolchain import LLVM, analyze

HOSTILE = "</script><img src=x onerror=document.title='owned'>"
FRAGMENT = (Path(__file__).parent.parent / "lit/Inputs/fragment.s").read_text()
ASSEMBLY = f"""
.type "{HOSTILE}", @function
"{HOSTILE}":
again:
{FRAGMENT}
s_cbranch_scc1 again
s_endpgm
"""

# Acts as a user would, and leaves what it saw in the page.
PROBE = """<script>
const canvas = document.querySelector("canvas"), box = canvas.getBoundingClientRect(), seen = {};
const span = () => Number(document.body.dataset.span);
const at = (cycle) => ({ clientX: box.left + 64 + (box.width - 64) * cycle / span(), clientY: box.top + 28 });
seen.canvases = document.querySelectorAll("canvas").length;
seen.colour = [...canvas.getContext("2d").getImageData(at(14.1).clientX - box.left, 22, 1, 1).data];
canvas.dispatchEvent(new PointerEvent("pointermove", at(15)));
seen.tip = document.getElementById("tip").textContent;
canvas.dispatchEvent(new MouseEvent("click", at(15)));
seen.chosen = document.querySelector("tr.chosen").textContent;
seen.spans = [span()];
canvas.dispatchEvent(new WheelEvent("wheel", { deltaY: -1, ...at(15) }));
seen.spans.push(span());
document.getElementById("fit").click();
seen.spans.push(span());
seen.option = document.querySelector("option").textContent;
seen.injected = document.querySelectorAll("img, b").length;
document.title = JSON.stringify(seen);
</script>"""

READER = """<script>
const texts = (selector) => [...document.querySelectorAll(selector)].map((element) => element.textContent);
const listing = document.querySelector(".listing");
document.title = JSON.stringify({
  options: texts("option"), name: texts("#name")[0], key: texts("#key span"), sources: texts(".source code"),
  colours: [...document.querySelectorAll("#key i")].map((swatch) => swatch.style.background),
  isCutOff: listing.scrollWidth > listing.clientWidth, leftOut: texts("#left-out:not([hidden])"),
});
</script>"""
STATEMENT = "Sum = __builtin_amdgcn_mfma_f32_16x16x4f32(In[I], In[I], Sum, 0, 0, 0); // </script><b>"
TEMPLATE = f"""
namespace library::detail {{
using Four = float __attribute__((ext_vector_type(4)));
template <typename, int...> struct TileOfTheInputMatrixInGlobalMemory;
template <int N> using Tile = TileOfTheInputMatrixInGlobalMemory<TileOfTheInputMatrixInGlobalMemory<float, 1, 2>, N, 3>;
template <typename> __attribute__((global)) void gemm(const float *In, Four *Out, int Count) {{
  Four Sum = {{}};
  for (int I = 0; I < Count; ++I)
    {STATEMENT}
  *Out = Sum;
}}
template __attribute__((global)) void gemm<Tile<128>>(const float *, Four *, int);
template __attribute__((global)) void gemm<Tile<256>>(const float *, Four *, int);
}}
"""


class Page(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def page(self, *arguments):
        page = self.scratch / "page.html"
        self.assertEqual(analyze(f"--html={page}", *arguments).stderr, "")
        self.assertNotRegex(page.read_text(), r"https?://")
        return page.read_text()

    def open(self, text):
        page = self.scratch / "probed.html"
        page.write_text(text)
        browser = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
        browser += [
            f"--user-data-dir={self.scratch / 'profile'}",
            "--window-size=1200,800",
            "--dump-dom",
            page.as_uri(),
        ]
        dom = subprocess.run(browser, capture_output=True, text=True, check=True, timeout=120).stdout
        return json.loads(html.unescape(re.search("<title>(.*)</title>", dom)[1]))

    def compile(self, name, *flags):
        (self.scratch / name).write_text(TEMPLATE)
        command = [LLVM / "clang", "-xhip", "-O3", "-gline-tables-only", "-nogpuinc", "-nogpulib", "-c", name, "-ok.o"]
        subprocess.run(
            [*command, "--offload-device-only", "--offload-arch=gfx942", *flags], cwd=self.scratch, check=True
        )
        return self.scratch / "k.o"

    def test_it_can_be_read(self):
        code = self.compile("k.hip")
        seen = self.open(self.page(code, code).replace('"count":2', '"count":3000') + READER)
        self.assertEqual(seen["options"], [f"gemm<…{size}, … on gfx942, loop 1" for size in (128, 256)])
        self.assertRegex(seen["name"], r"library::detail::gemm<.*<float, 1, 2>, 128, 3>>\(float const\*")
        self.assertIn(STATEMENT, seen["sources"])
        self.assertEqual((seen["key"][0], seen["colours"][0]), ("matrix", "rgb(37, 99, 201)"))
        self.assertEqual(len(set(seen["colours"])), 8)
        self.assertFalse(seen["isCutOff"])
        self.assertIn("room for 2 of the 3000 kernels", seen["leftOut"][0])

    def test_only_a_source_that_is_unchanged_is_quoted(self):
        code = self.compile("k.hip", "-gdwarf-5")
        self.assertIn("In[I]", self.page(code))
        (self.scratch / "k.hip").write_text(TEMPLATE + "// Edited.")
        self.assertNotIn("In[I]", self.page(code))
        self.assertIn("In[I]", self.page(self.compile("k.hip", "-gdwarf-4")))
        self.assertNotIn("In[I]", self.page(self.compile("private.txt")))

    def test_in_chromium(self):
        source = self.scratch / "<b>bold.s"
        source.write_text(ASSEMBLY)
        seen = self.open(self.page("--mcpu=gfx950", "--waves=1", source, source) + PROBE)

        self.assertEqual(seen["canvases"], 2)
        self.assertEqual(seen["colour"], [0x25, 0x63, 0xC9, 255])
        self.assertIn("line 7, cycles 14 to 18", seen["tip"])
        self.assertIn("v_mfma_f32_16x16x32_f16", seen["chosen"])
        whole, zoomed, fitted = seen["spans"]
        self.assertLess(zoomed, whole)
        self.assertEqual(fitted, whole)
        self.assertEqual(seen["option"], f"{HOSTILE} on gfx950, loop 1")
        self.assertEqual(seen["injected"], 0)


if __name__ == "__main__":
    unittest.main()
