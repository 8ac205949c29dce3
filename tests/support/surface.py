"""What a program can rely on: the public names, their parameters, the commands and their flags."""

import dataclasses
import importlib
import inspect

import typer.main

from cascade.cli.main import build_app

PACKAGES = ("anonymize", "ontology", "cascade", "cascade.screening")


def python_surface():
    """For each public callable, its parameters as they would be written."""
    surface = {}
    for package in map(importlib.import_module, PACKAGES):
        for name in package.__all__:
            surface |= _described(f"{package.__name__}.{name}", getattr(package, name))
    return surface


def command_surface(command=None, name="cascade"):
    """For each command, its arguments in order and its flags, with `!` after the required ones."""
    command = command or typer.main.get_command(build_app())
    surface = {
        name: [
            (flag if flag.startswith("-") else "ARGUMENT") + "!" * parameter.required
            for parameter in command.params
            for flag in (*parameter.opts, *parameter.secondary_opts)
        ]
    }
    for word, below in getattr(command, "commands", {}).items():
        surface |= command_surface(below, f"{name} {word}")
    return surface


def _described(name, thing):
    if not callable(thing) or (inspect.isclass(thing) and issubclass(thing, Exception)):
        return {name: []}
    if hasattr(thing, "model_fields"):
        return {name: [f"*{field}=" for field in thing.model_fields]}
    surface = {name: _parameters(thing)}
    if inspect.isclass(thing):
        fields = (
            {f.name for f in dataclasses.fields(thing)} if dataclasses.is_dataclass(thing) else ()
        )
        for member in vars(thing):
            if not member.startswith("_") and member not in fields:
                surface[f"{name}.{member}"] = _parameters(getattr(thing, member))
    return surface


def _parameters(function):
    """`*` marks one that takes a keyword only, and `=` one with a default."""
    if not callable(function):
        return []
    return [
        "*" * (p.kind is p.KEYWORD_ONLY) + p.name + "=" * (p.default is not p.empty)
        for p in inspect.signature(function).parameters.values()
    ]
