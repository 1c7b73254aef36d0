"""The private parts of pandas that the drop-in relies on. They have no type stubs."""

from __future__ import annotations

import importlib
from typing import Any


def part(module: str, name: str) -> Any:
    return getattr(importlib.import_module(f"pandas.{module}"), name)


ArrowDtypeArray = part("arrays", "ArrowExtensionArray")
StringArray = part("arrays", "ArrowStringArray")
"""The array of `str` and of `string[pyarrow]`."""
ArrowMethods = part("core.arrays._arrow_string_mixins", "ArrowStringArrayMixin")
"""The methods that both kinds of array call, once they have chosen pyarrow and its RE2."""
ObjectMethods = part("core.strings.object_array", "ObjectStringArrayMixin")
"""The methods that a `StringArray` calls, once it has chosen Python's `re`."""
Accessor = part("core.strings.accessor", "StringMethods")
group_labels = part("core.strings.accessor", "get_group_names")
extract_all_by_rows = part("core.strings.accessor", "str_extractall")
NO_DEFAULT = part("api.extensions", "no_default")
validate_na = part("util._validators", "validate_na_arg")
