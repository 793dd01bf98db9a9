"""check_quotes.py PAGE OUTPUT: each `text` block of the Markdown page must be in the output, line after line.

Spacing is ignored, and a line of "..." skips any number of lines.
"""

import re
import sys
from pathlib import Path


def normalise(text):
    return "".join(f"\n{' '.join(line.split())}" for line in text.splitlines() if line.strip()) + "\n"


page, output = (Path(name).read_text() for name in sys.argv[1:])
output = normalise(output)
blocks = re.findall(r"^```text\n(.*?)^```", page, re.M | re.S)
if not blocks:
    sys.exit("the page quotes nothing")
for block in blocks:
    position = 0
    for part in re.split(r"^ *\.\.\.$", block, flags=re.M):
        position = output.find(normalise(part), position)
        if position < 0:
            sys.exit(f"the tools no longer print this:\n{part}")
