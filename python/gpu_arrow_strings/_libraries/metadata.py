"""The note that pandas leaves in an Arrow schema, with the dtype of each column and the index."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import AnyStr

from .base import Output


def revised_note(note: AnyStr, outputs: Sequence[Output], names: Sequence[str]) -> AnyStr:
    """The note for outputs of a table whose columns have these `names`.

    pandas would give a computed column the dtype of the one whose name it has taken.
    """
    sources = {own.name: None if own.place is None else names[own.place] for own in outputs}
    moved = {name: source for name, source in sources.items() if source != name}
    try:
        parsed = json.loads(note)
        entries = {own.get("field_name", own["name"]): own for own in parsed["columns"]}
        index = [
            own for own in parsed["index_columns"] if isinstance(own, dict) or own not in moved
        ]
    except (ValueError, LookupError, TypeError, AttributeError):
        # It is not pandas' own, so it says nothing of dtypes.
        return note
    copies = [
        entries[source] | {"name": name, "field_name": name}
        for name, source in moved.items()
        if source is not None and source in entries
    ]
    if not copies and entries.keys().isdisjoint(moved):
        return note
    columns = [own for name, own in entries.items() if name not in moved] + copies
    text = json.dumps(parsed | {"columns": columns, "index_columns": index})
    return text if isinstance(note, str) else text.encode()
