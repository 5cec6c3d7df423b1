"""The version of stored state. Every release opens all versions up to its own."""

FORMAT_VERSION = 2


def check_version(version: object) -> None:
    check_model_invariant(isinstance(version, int) and version > 0, "it has no format version")
    if version not in range(FORMAT_VERSION + 1):
        raise ValueError(
            f"the model is in format {version!r}, but this fastvec reads up to format "
            f"{FORMAT_VERSION}: upgrade fastvec"
        )


def check_model_invariant(condition: object, problem: str) -> None:
    if not condition:
        raise ValueError(f"the model is corrupt: {problem}")
