"""The programs in the manual."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def examples_in(page: str, without: str | None = None) -> str:
    """The page's Python as one program, less the blocks that hold the text `without`."""
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S)
    return "".join(block for block in blocks if without is None or without not in block)
