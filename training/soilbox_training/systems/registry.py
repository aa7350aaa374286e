"""The systems by name, each imported on use."""

import importlib
from typing import TYPE_CHECKING, Any, Literal, get_args

from soilbox.errors import InputError

if TYPE_CHECKING:
    from soilbox_training.systems.system import System

Preset = Literal["smoke", "cpu", "paper"]
PublishedName = Literal["atfem", "dlac", "gbodl", "dmodl"]
SystemName = Literal["finescale", PublishedName]
SYSTEMS: tuple[str, ...] = get_args(SystemName)


def system_class(name: str) -> "type[System]":
    if name not in SYSTEMS:
        raise InputError(f"no system {name}; choose from {', '.join(SYSTEMS)}")
    return getattr(importlib.import_module(f"{__package__}.{name}"), name.capitalize())


def make_system(name: str, **options: Any) -> "System":
    return system_class(name)(**options)
