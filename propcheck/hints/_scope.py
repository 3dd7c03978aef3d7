"""Reading annotations without evaluating them, and finding the names that they may use."""

import inspect
import sys
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any, ForwardRef

from propcheck.hints._forms import is_type_form

Names = dict[str, Any]

if sys.version_info >= (3, 14):
    from annotationlib import Format, get_annotations

    def signature_of(function: Callable[..., Any]) -> inspect.Signature:
        return inspect.signature(function, annotation_format=Format.FORWARDREF)

    def annotations_of(cls: type) -> dict[str, Any]:
        return get_annotations(cls, format=Format.FORWARDREF)

    def _evaluate_reference(reference: ForwardRef, names: Names) -> Any:
        return reference.evaluate(globals=names, locals=names)

else:
    signature_of = inspect.signature
    annotations_of = inspect.get_annotations

    def _evaluate_reference(reference: ForwardRef, names: Names) -> Any:
        return evaluate(reference.__forward_arg__, names)


def evaluate(hint: Any, names: Names) -> Any:
    """The type that a quoted or postponed hint stands for. Any other hint is returned as it is."""
    if isinstance(hint, ForwardRef):
        if hint.__forward_module__ and hint.__forward_module__ != names.get("__name__"):
            names = names | _module_names(hint.__forward_module__)
        return _evaluate_reference(hint, names)
    return eval(hint, names) if isinstance(hint, str) else hint


def names_around(owner: Any, outer: Names) -> Names:
    """The names that the hints of a class, function or alias may use.

    `outer` holds the names of whatever led here. They come last, and supply what the owner's
    module imports only under `TYPE_CHECKING`.
    """
    module = getattr(owner, "__globals__", None) or _module_names(owner.__module__)
    members = dict(vars(owner)) if isinstance(owner, type) else {}
    names = members | outer | _module_names("builtins") | module
    enclosing = getattr(owner, "__qualname__", "").split(".")[:-1]
    for depth, name in enumerate(enclosing, start=1):
        running = _running_locals(owner.__module__, ".".join(enclosing[:depth]))
        if running is None and isinstance(names.get(name), type):
            names |= _types_in(names[name])
            names = dict(vars(names[name])) | names
        names |= running or {}
    if inspect.isfunction(owner):
        return names | _closure(owner) | _type_parameters(owner)
    return names | {owner.__name__: owner} | _types_in(owner)


def caller_names() -> Names:
    """The names that the code calling into propcheck can see."""
    for frame in _frames():
        if not frame.f_globals.get("__name__", "").startswith("propcheck."):
            return frame.f_globals | dict(frame.f_locals)
    return {}


def _types_in(owner: Any) -> Names:
    # Only types hide a global name: the default in `date: date = None` must not.
    members = vars(owner) if isinstance(owner, type) else {}
    types = {name: value for name, value in members.items() if is_type_form(value)}
    return types | _type_parameters(owner)


def _type_parameters(owner: Any) -> Names:
    return {parameter.__name__: parameter for parameter in getattr(owner, "__type_params__", ())}


def _module_names(module: str) -> Names:
    return vars(sys.modules[module]) if module in sys.modules else {}


def _closure(function: Any) -> Names:
    names = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            names[name] = cell.cell_contents
        except ValueError:  # The enclosing function has not assigned it yet.
            continue
    return names


def _running_locals(module: str, qualified_name: str) -> Names | None:
    """Python keeps no link from a local class to its neighbours, but their frame may be live."""
    for frame in _frames():
        if (frame.f_globals.get("__name__"), frame.f_code.co_qualname) == (module, qualified_name):
            return dict(frame.f_locals)
    return None


def _frames() -> Iterator[FrameType]:
    frame = inspect.currentframe()
    while frame:
        yield frame
        frame = frame.f_back
