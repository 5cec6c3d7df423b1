"""scikit-learn's estimator protocol and fastvec's stored state, without importing scikit-learn."""

import copyreg
import inspect
import reprlib
from annotationlib import Format
from collections.abc import Callable, Collection, Mapping
from functools import cache, wraps
from types import MappingProxyType
from typing import Any, BinaryIO, ClassVar, Self

from ..._storage.format_version import FORMAT_VERSION, check_version
from ..._storage.model_file import write_model_to
from ..._utils.atomic_write import open_atomic
from ..._utils.errors import create_parameter_error
from ..._utils.typing import Path
from ...pickling import restore
from .migration import migrate_format_1
from .overrides import EXTRA_PARAMETERS, defines_member, find_overrides, uses_name
from .validation import CONSTRAINTS, Constraint

# The private attributes that are stored, by their field names. The keys are part of the format.
_PRIVATE_FIELDS = {
    "fitted_settings": "_fitted_settings",
    "keys_checksum": "_keys_checksum",
    "passed_keywords": "_passed_keywords",
    "shadowed_options": "_shadowed_options",
    "stemmer_version": "_stemmer_version",
    "stems_keys": "_stems_keys",
}
_SHORT_REPR = reprlib.Repr(maxstring=200, maxother=200)


def _read_defaults(cls: type) -> dict[str, Any]:
    # A subclass's annotations may name what only a type checker imports.
    parameters = inspect.signature(cls, annotation_format=Format.FORWARDREF).parameters
    return {
        name: parameter.default
        for name, parameter in sorted(parameters.items())
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    }


get_defaults: Callable[[type], dict[str, Any]] = cache(_read_defaults)


def _wrap_constructor(construct: Callable[..., None]) -> Callable[..., None]:
    @wraps(construct)
    def __init__(self: BaseEstimator, /, *arguments: Any, **keywords: Any) -> None:
        if type(self) is not self._fastvec_class:
            self._passed_keywords = sorted(EXTRA_PARAMETERS.intersection(keywords))
        construct(self, *arguments, **keywords)

    return __init__


def _wrap_setstate(set_state: Callable[..., None]) -> Callable[..., None]:
    @wraps(set_state)
    def __setstate__(self: BaseEstimator, state: Any) -> None:
        set_state(self, state)
        if "_fastvec" in vars(self):  # The subclass's own method has only assigned attributes.
            attributes, self.__dict__ = vars(self), {}
            self._fastvec_class.__setstate__(self, attributes)

    return __setstate__


class BaseEstimator:
    # Attributes that are rebuilt on demand or stored by `_get_fitted_fields`.
    _transient_attributes: ClassVar[tuple[str, ...]] = ()
    # The public attributes that a fit sets.
    _fitted_attributes: ClassVar[tuple[str, ...]] = ()
    _constraints: ClassVar[dict[str, Constraint]] = CONSTRAINTS
    # The public class that this class is or extends.
    _fastvec_class: ClassVar[type[BaseEstimator]]

    # The extra parameters that a subclass passed to fastvec's constructor.
    _passed_keywords: Collection[str] = ()
    # Replaces the default of an extra parameter whose name a subclass uses.
    _shadowed_options: Mapping[str, Any] = MappingProxyType({})

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        is_builtin = cls.__module__.startswith("fastvec.")
        if is_builtin and "__init__" in vars(cls):
            cls._fastvec_class = cls
            cls.__init__ = _wrap_constructor(cls.__init__)  # type: ignore[method-assign]
        if not is_builtin and "__setstate__" in vars(cls):
            cls.__setstate__ = _wrap_setstate(cls.__setstate__)  # type: ignore[method-assign]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's arguments.

        Parameters
        ----------
        deep : bool, default=True
            Whether to include the parameters of nested estimators, as `name__parameter`.

        Returns
        -------
        dict
            The value of each parameter, by name.
        """
        params, has_constructor = {}, defines_member(type(self), self._fastvec_class, "__init__")
        for name in get_defaults(type(self)):
            if self._is_shadowed(name) and not has_constructor:
                continue  # A clone must not pass the subclass's member to fastvec's constructor.
            value = params[name] = getattr(self, name)
            if deep and hasattr(value, "get_params") and not isinstance(value, type):
                params |= {f"{name}__{key}": inner for key, inner in value.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Assign parameters. Their values are validated when they are next used.

        Parameters
        ----------
        **params : object
            The new values, named as in `get_params`.

        Returns
        -------
        self
            The estimator.

        Raises
        ------
        ValueError
            If a name is not a parameter.
        """
        names = get_defaults(type(self))
        for key in params:
            if key.partition("__")[0] not in names:
                raise ValueError(
                    f"{type(self).__name__} has no parameter {key!r}: it has {', '.join(names)}"
                )
        for key in sorted(params):  # A nested estimator sorts before its own parameters.
            name, _, inner_name = key.partition("__")
            if inner_name:
                getattr(self, name).set_params(**{inner_name: params[key]})
            else:
                setattr(self, name, params[key])
        return self

    def save(self, path: Path) -> None:
        """Write the estimator to a model file for `fastvec.load`.

        The file contains only data. It records which parameters were callables, and `load` requires
        them again. An existing file is replaced atomically.

        Parameters
        ----------
        path : str or path-like
            The destination.

        Raises
        ------
        ValueError
            If a parameter is invalid, or a subclass overrides a method. Use pickle for such a
            subclass.
        OSError
            If the file cannot be written.

        Examples
        --------
        >>> import fastvec
        >>> fastvec.CountVectorizer().fit(["red fox"]).save("model.fastvec")
        >>> fastvec.load("model.fastvec").vocabulary_
        {'fox': 0, 'red': 1}
        """
        with open_atomic(path) as file:
            write_estimator(self, file, {})

    def _store_parameters(self, arguments: dict[str, Any]) -> None:
        """Store a constructor's `locals()` unchanged, as `clone` requires."""
        del arguments["self"]
        if type(self) is self._fastvec_class:
            vars(self).update(arguments)
            return
        for name, value in arguments.items():
            is_assigned = name in vars(self) or defines_member(
                type(self), self._fastvec_class, name
            )
            if not (is_assigned and self._is_shadowed(name)):
                setattr(self, name, value)

    def _is_shadowed(self, name: str) -> bool:
        """Return whether a subclass uses the name of an extra parameter for something else."""
        is_candidate = name in EXTRA_PARAMETERS and name not in self._passed_keywords
        return is_candidate and uses_name(type(self), self._fastvec_class, name)

    def _get_parameter(self, name: str) -> Any:
        """Return the value that fastvec uses, even if a subclass shadows the attribute."""
        if type(self) is not self._fastvec_class and self._is_shadowed(name):
            return self._shadowed_options.get(name, get_defaults(self._fastvec_class)[name])
        return getattr(self, name)

    def _check_parameters(self, *names: str) -> None:
        defaults = get_defaults(self._fastvec_class)
        for name in names or defaults:
            value, constraint = self._get_parameter(name), self._constraints[name]
            if not ((name in defaults and value is defaults[name]) or constraint.is_valid(value)):
                raise create_parameter_error(name, constraint.description, value)

    def __repr__(self) -> str:
        values = {name: _SHORT_REPR.repr(value) for name, value in self.get_params(False).items()}
        changed = [
            f"{name}={values[name]}"
            for name, default in get_defaults(type(self)).items()
            if name in values and values[name] != _SHORT_REPR.repr(default)
        ]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_clone__(self) -> Self:
        from sklearn import base

        return self._copy_extra_parameters(base.BaseEstimator.__sklearn_clone__(self))

    def _copy_extra_parameters(self, clone: Self) -> Self:
        """Copy the extra parameters that a subclass's constructor does not accept to `clone`."""
        for name in EXTRA_PARAMETERS.intersection(vars(self), get_defaults(self._fastvec_class)):
            # The constructor recreates a callable that it passed, which may be a bound method.
            is_recreated = name in self._passed_keywords and callable(vars(self)[name])
            if not (name in get_defaults(type(self)) or is_recreated or self._is_shadowed(name)):
                setattr(clone, name, vars(self)[name])
        if self._shadowed_options:
            clone._shadowed_options = dict(self._shadowed_options)
        return clone

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags, TransformerTags

        return Tags(None, TargetTags(required=False), TransformerTags())

    def __sklearn_is_fitted__(self) -> bool:
        return any(name.endswith("_") and not name.startswith("_") for name in vars(self))

    def _get_fitted_fields(self) -> dict[str, Any]:
        """Return the fitted state in transient attributes, as arrays and scalars."""
        return {}

    def _set_fitted_fields(self, fields: dict[str, Any]) -> None:
        """The inverse of `_get_fitted_fields`. It validates everything that a kernel relies on."""

    def _build_pickle_state(self, attributes: dict[str, Any]) -> dict[str, Any]:
        # Attributes stay at the top level, where a subclass's own __getstate__ expects them.
        state = {
            name: attributes[name] for name in attributes if name not in self._transient_attributes
        }
        fields = {key: state.pop(name) for key, name in _PRIVATE_FIELDS.items() if name in state}
        return state | {
            "_fastvec": {"version": FORMAT_VERSION, **fields, **self._get_fitted_fields()}
        }

    def _build_file_state(self) -> dict[str, Any]:
        """A file describes the fastvec class, so it has nothing that a subclass added."""
        state = self._build_pickle_state(vars(self))
        for key in ("passed_keywords", "shadowed_options"):
            state["_fastvec"].pop(key, None)
        names = state.keys() & {*self._fitted_attributes, "_fastvec"}
        return get_effective_parameters(self) | {name: state[name] for name in names}

    def __getstate__(self) -> dict[str, Any]:
        return self._build_pickle_state(vars(self))

    def __reduce__(self) -> tuple[Any, ...]:
        state = self.__getstate__()
        if isinstance(state, dict) and "_fastvec" not in state:  # A subclass returned __dict__.
            state = self._build_pickle_state(state)
        if type(self) is self._fastvec_class:
            return restore, (type(self).__name__,), state
        return copyreg.__newobj__, (type(self),), state  # type: ignore[attr-defined]

    def __setstate__(self, state: dict[str, Any]) -> None:
        fields, defaults = dict(state["_fastvec"]), get_defaults(self._fastvec_class)
        state = state | {"_fastvec": fields}
        check_version(fields["version"])
        if fields["version"] == 1:
            migrate_format_1(state, type(self), self._fastvec_class, defaults)
        del state["_fastvec"]
        for name, default in defaults.items():  # A parameter may be newer than the state.
            if not defines_member(type(self), self._fastvec_class, name):
                state.setdefault(name, default)
        state |= {name: fields[key] for key, name in _PRIVATE_FIELDS.items() if key in fields}
        vars(self).update(state)
        self._set_fitted_fields(fields)


def get_effective_parameters(estimator: BaseEstimator) -> dict[str, Any]:
    """Return the arguments that give the fastvec class the same behaviour as `estimator`."""
    return {name: estimator._get_parameter(name) for name in get_defaults(estimator._fastvec_class)}


def check_exportable(estimator: BaseEstimator, reason: str) -> None:
    """Raise ValueError unless the estimator's parameters fully describe its behaviour."""
    if overrides := find_overrides(estimator, estimator._fastvec_class):
        raise ValueError(
            f"this {type(estimator).__name__} overrides {', '.join(overrides)}, and {reason}"
        )
    estimator._check_parameters()


def write_estimator(estimator: BaseEstimator, file: BinaryIO, metadata: dict[str, Any]) -> None:
    """Write a model to a seekable `file`, with JSON-serializable `metadata` in its header."""
    check_exportable(estimator, "a model file contains no code: use pickle or joblib")
    write_model_to(file, estimator._fastvec_class.__name__, estimator._build_file_state(), metadata)
