"""Migrates an estimator's stored state from format 1 to format 2."""

from typing import Any

from .overrides import defines_member, uses_name

_FORMAT_1_OPTIONS = {
    "idf": "sklearn",
    "progress": False,
    "stemmer": None,
    "tf": "count",
    "unicode": "nfc",
}


def migrate_format_1(state: dict[str, Any], cls: type, base: type, parameters: Any) -> None:
    """Update `state` in place, so that an instance of `cls` returns the results that it did.

    `base` is the fastvec class that `cls` is or extends, and `parameters` are those of `base`.
    """
    fields = state["_fastvec"]
    for name in ("fitted_settings", "keys_checksum", "passed_keywords"):
        if f"_{name}" in state:
            fields[name] = state.pop(f"_{name}")
    if (fields.get("fitted_settings") or {}).get("unicode") == "full":
        fields["fitted_settings"]["unicode"] = "nfc"

    for name in _FORMAT_1_OPTIONS.keys() & parameters:
        is_passed = name in fields.get("passed_keywords", ())
        if not is_passed and uses_name(cls, base, name):
            fields.setdefault("shadowed_options", {})[name] = _FORMAT_1_OPTIONS[name]
        elif not is_passed and defines_member(cls, base, "__init__"):  # Assignments were ignored.
            state[name] = _FORMAT_1_OPTIONS[name]
        elif name == "unicode" and state.get(name, "full") == "full":
            state[name] = "nfc"
    if base.__name__ == "EmbeddingVectorizer" and state.get("stemmer") is not None:
        fields["stems_keys"] = False
