"""`tokenize` on pages of prose, beside gigatoken on all cores."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import awkward
import gigatoken
import pyarrow as pa
from measuring import Figures, beside, draw_from, on_both_routes, pages, read_lines, timed

import gpu_arrow_strings as gas


def run(corpus: Path, size: int, files: list[Path]) -> Iterator[Figures]:
    prose = read_lines(corpus / "prose.txt")
    texts = {"english": [line for line in prose if line.isascii()], "multilingual": prose}
    columns = {name: draw_from(pages(lines, size // 8), size) for name, lines in texts.items()}
    for file in files:
        ours, theirs = gas.Tokenizer(file), gigatoken.Tokenizer(str(file))
        for name, column in columns.items():
            # The warm-up fills its cache of pieces.
            rows = awkward.drop_none(awkward.from_arrow(column))
            peer_ms, [*_, ids] = timed(partial(theirs.encode_batch, rows), 3)
            expected = awkward.to_arrow(ids, extensionarray=False).cast(pa.list_(pa.uint32()))
            figures = on_both_routes(partial(gas.tokenize, tokenizer=ours), [column], expected)
            yield {"job": f"{file.stem}/{name}", **beside(figures, peer_ms)}
