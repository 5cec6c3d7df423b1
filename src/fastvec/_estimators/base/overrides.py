"""Finds what a user-defined subclass overrides, or uses for itself."""

import dis
import inspect
import re
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from types import CodeType

# Parameters that scikit-learn lacks, so a subclass written for it may use these names itself.
EXTRA_PARAMETERS = frozenset({"stemmer", "unicode", "progress", "tf", "idf"})

# Private methods of scikit-learn that have no counterpart here.
_UNSUPPORTED_METHODS = ("_count_vocab", "_limit_features", "_sort_features", "_get_hasher")
_IGNORED_METHODS = {"__init__", "__repr__", "__str__", "__init_subclass__"}


def _list_added_classes(cls: type, base: type) -> list[type]:
    return [ancestor for ancestor in cls.__mro__ if ancestor not in base.__mro__]


def defines_member(cls: type, base: type, name: str) -> bool:
    return any(name in vars(added) for added in _list_added_classes(cls, base))


def _uses_name(cls: type, base: type, name: str) -> bool:
    """Return whether a subclass has a member `name`, or a constructor and code that owns it."""
    members = [
        member for added in _list_added_classes(cls, base) for member in vars(added).values()
    ]
    functions = filter(inspect.isfunction, map(inspect.unwrap, members))
    return defines_member(cls, base, name) or (
        defines_member(cls, base, "__init__")
        and any(_owns_attribute(function.__code__, name) for function in functions)
    )


uses_name: Callable[[type, type, str], bool] = cache(_uses_name)


def _owns_attribute(code: CodeType, name: str) -> bool:
    """Return whether `code` may assign the attribute, or uses it as an object or a callable."""
    for step, following in pairwise(dis.get_instructions(code)):
        is_object = step.opname == "LOAD_ATTR" and (
            following.opname == "LOAD_ATTR" or (step.arg or 0) & 1
        )
        if step.argval == name and (step.opname == "STORE_ATTR" or is_object):
            return True
    # A constructor may assign through setattr or `vars(self).update(locals())`.
    return (code.co_name == "__init__" and name in (*code.co_consts, *code.co_varnames)) or any(
        _owns_attribute(inner, name) for inner in code.co_consts if isinstance(inner, CodeType)
    )


def find_overrides(estimator: object, base: type) -> list[str]:
    """Return the methods, properties and patterns of `base` that `estimator` replaces."""
    owners = (estimator, *_list_added_classes(type(estimator), base))
    return sorted(
        {
            name
            for owner in owners
            for name, value in vars(owner).items()
            if name not in _IGNORED_METHODS
            and value is not (original := inspect.getattr_static(base, name, None))
            and (inspect.isfunction(original) or isinstance(original, property | re.Pattern))
        }
    )


def reject_unsupported_methods(estimator: object) -> None:
    for name in _UNSUPPORTED_METHODS:
        if hasattr(estimator, name):
            raise TypeError(
                f"{type(estimator).__name__} overrides {name}, a private method of scikit-learn "
                "that fastvec would never call: override fit_transform and transform instead"
            )
