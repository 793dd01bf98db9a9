"""The HTML page works in a browser, and names from the input stay text in it."""

import html
import json
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from toolchain import analyze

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


class Page(unittest.TestCase):
    def test_in_chromium(self):
        scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        source, page = scratch / "<b>bold.s", scratch / "page.html"
        source.write_text(ASSEMBLY)
        result = analyze("--mcpu=gfx950", "--waves=1", f"--html={page}", source, source)
        self.assertEqual(result.stderr, "")
        self.assertNotRegex(page.read_text(), r"https?://")
        page.write_text(page.read_text() + PROBE)
        browser = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
        browser += [f"--user-data-dir={scratch / 'profile'}", "--window-size=1200,800", "--dump-dom", page.as_uri()]
        dom = subprocess.run(browser, capture_output=True, text=True, check=True, timeout=120).stdout
        seen = json.loads(html.unescape(re.search("<title>(.*)</title>", dom)[1]))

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
