"""Every link, anchor and path in the manual leads somewhere, and so does every mention of a page in the code."""

import re
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = (".ci", ".github", "cmake", "examples", "hip-kernels", "include", "lib", "python", "test", "tools")

FENCED = re.compile(r"^ *```.*?^ *```", re.M | re.S)
LINK = re.compile(r"\]\((?!https?://)([^)\s]*)\)")
# These folders are in the checkout only, unlike lib/, which an installation has too.
QUOTED_PATH = re.compile(r"`((?:lib/[A-Z]|include/coexec/|test/|tools/|examples/|hip-kernels/)[\w./-]*)`")
MENTION = re.compile(r"(?<![\w./-])docs/[\w-]+\.md(?:#[\w-]+)?")


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(target, folder, page=None):
    path, _, anchor = target.partition("#")
    file = folder / path if path else page
    return file.exists() and (not anchor or (file.suffix == ".md" and anchor in anchors(file)))


def broken_references(root):
    broken = []
    for page in (*root.glob("*.md"), *root.glob("docs/*.md")):
        text = FENCED.sub("", page.read_text())
        broken += [(page, link) for link in LINK.findall(text) if not leads_somewhere(link, page.parent, page)]
        broken += [(page, path) for path in QUOTED_PATH.findall(text) if not (root / path).exists()]
    for source in (file for folder in FOLDERS for file in (root / folder).rglob("*") if file.is_file()):
        if source != Path(__file__).resolve() and source.suffix != ".pyc":
            mentions = MENTION.findall(source.read_text(errors="replace"))
            broken += [(source, mention) for mention in mentions if not leads_somewhere(mention, root)]
    return sorted(f"{file.relative_to(root)}: {target}" for file, target in broken)


class Links(unittest.TestCase):
    maxDiff = None

    def test_nothing_is_broken(self):
        self.assertEqual(broken_references(ROOT), [])

    def test_the_readme_leads_to_every_page(self):
        linked = {link.partition("#")[0] for link in LINK.findall((ROOT / "README.md").read_text())}
        self.assertEqual({f"docs/{page.name}" for page in ROOT.glob("docs/*.md")} - linked, set())

    def test_each_kind_of_break_is_found(self):
        root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        files = {
            "README.md": "[a](docs/a.md#whats-new) [b](docs/b.md) [c](docs/a.md#code) `lib/Model` `lib/Gone`",
            "docs/a.md": "# What's `new`\n```\n# code\n[not a link](x)\n```\n[a](#whats-new) [b](#old) [c](../lib)",
            "lib/Model/Gpu.cpp": "// See docs/a.md, docs/a.md#old and docs/b.md.",
        }
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        expected = [
            "README.md: docs/a.md#code",
            "README.md: docs/b.md",
            "README.md: lib/Gone",
            "docs/a.md: #old",
            "lib/Model/Gpu.cpp: docs/a.md#old",
            "lib/Model/Gpu.cpp: docs/b.md",
        ]
        self.assertEqual(broken_references(root), expected)


if __name__ == "__main__":
    unittest.main()
