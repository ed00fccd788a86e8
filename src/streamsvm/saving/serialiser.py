"""Objects to trees of dicts, lists, numbers, text and arrays, and back, led by their annotations.

The state of a class is what it annotates, `ClassVar` aside. So to save one more attribute of a
dataclass, a named tuple or a plain class, annotate it in the class's body. Other attributes are
scratch, which the class makes again in `_after_loading`; `_before_saving` may settle work that was
put off. A class that annotates nothing packs itself, with `__getstate__` and `__setstate__`.

A tree names no class: `from_tree` makes only what the annotations say.
"""

from collections import Counter, deque
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, ClassVar, Union, get_args, get_origin, get_type_hints

import numpy as np

from streamsvm.core.buffers import scalars

_PLAIN = (NoneType, int, float, str, np.number, np.bool_)


@dataclass(frozen=True)
class Unwritable:
    """A name, such as a date, that survives a copy or a pickle but that no file can hold."""

    name: Hashable


def to_tree(value: Any, kind: Any = None) -> Any:
    """Return the state of a value, sharing no array with it. `kind` is its annotation."""
    if isinstance(value, _PLAIN) or kind is Any:
        return value
    if isinstance(value, np.ndarray):
        return value.copy()
    if kind is Hashable:
        is_tuple = isinstance(value, tuple)
        return [to_tree(part, Hashable) for part in value] if is_tuple else Unwritable(value)
    kind = kind or type(value)
    origin, parts = _shape(kind)
    if origin is Union:
        return to_tree(value, parts[0] if len(parts) == 1 else None)
    if origin is dict and parts == (str, Any):
        return dict(value)
    if origin in (dict, Counter):  # as pairs, since JSON's keys are only text
        return [to_tree(pair, _pair(parts)) for pair in value.items()]
    if origin is deque:
        return {"most": value.maxlen, "items": [to_tree(item, parts[0]) for item in value]}
    if origin in (list, Sequence, tuple):
        return list(map(to_tree, value, _item_kinds(origin, parts, len(value))))
    if not (fields := declared(origin)):
        return value.__getstate__()
    if hasattr(value, "_before_saving"):
        value._before_saving()
    return {_key(name): to_tree(getattr(value, name, None), fields[name]) for name in fields}


def from_tree(kind: Any, tree: Any) -> Any:
    """Return the value of this kind that `to_tree` gave a tree for, sharing no array with it."""
    if isinstance(tree, _PLAIN) or kind is Any:
        return tree
    if isinstance(tree, np.ndarray):
        fields = {name: tree.dtype[name] for name in tree.dtype.names or ()}
        return tree.astype(scalars(**fields) if fields else tree.dtype)
    if kind is Hashable:
        is_tuple = isinstance(tree, list)
        return tuple(from_tree(Hashable, part) for part in tree) if is_tuple else tree.name
    origin, parts = _shape(kind)
    if origin is Union:
        return from_tree(parts[0] if len(parts) == 1 else _class_of(tree, parts), tree)
    if origin is dict and parts == (str, Any):
        return dict(tree)
    if origin in (dict, Counter):
        return origin(dict(from_tree(_pair(parts), pair) for pair in tree))
    if origin is deque:
        return deque((from_tree(parts[0], item) for item in tree["items"]), tree["most"])
    if origin in (list, Sequence, tuple):
        items = map(from_tree, _item_kinds(origin, parts, len(tree)), tree)
        return tuple(items) if origin is tuple else list(items)
    return _instance(origin, tree)


@cache
def declared(kind: Any) -> dict[str, Any]:
    """Return the annotation of each attribute that belongs to the state of a class."""
    hints = get_type_hints(kind)
    return {name: hint for name, hint in hints.items() if get_origin(hint) is not ClassVar}


def _instance(kind: Any, tree: Any) -> Any:
    fields = {name: from_tree(hint, tree[_key(name)]) for name, hint in declared(kind).items()}
    if issubclass(kind, tuple):
        return kind(**fields)
    value = kind.__new__(kind)
    if not fields:
        value.__setstate__(tree)
    for name, part in fields.items():
        object.__setattr__(value, name, part)
    if hasattr(value, "_after_loading"):
        value._after_loading()
    return value


@cache
def _shape(kind: Any) -> tuple[Any, tuple[Any, ...]]:
    """Return an annotation's class and its arguments; for a union, the choices other than None."""
    origin, parts = get_origin(kind) or kind, get_args(kind)
    if origin in (Union, UnionType):
        return Union, tuple(part for part in parts if part is not NoneType)
    return origin, parts


def _class_of(tree: dict[str, Any], choices: tuple[Any, ...]) -> Any:
    return {frozenset(map(_key, declared(kind))): kind for kind in choices}[frozenset(tree)]


@cache
def _pair(parts: tuple[Any, ...]) -> Any:
    """Return the annotation of a mapping's items. A Counter annotates only its keys."""
    return tuple.__class_getitem__((*parts, int)[:2])


def _item_kinds(origin: Any, parts: tuple[Any, ...], count: int) -> tuple[Any, ...]:
    return parts if origin is tuple and ... not in parts else (parts[0],) * count


def _key(name: str) -> str:
    return name.lstrip("_")
