"""Prints the public surface of whichever `impact_review` is on the path, as JSON.

Each entry's name is the path to it, and never a class or module, which may be renamed.
"""

import asyncio
import inspect
import io
import json
import os
import runpy
import sys
from contextlib import redirect_stdout, suppress
from functools import cached_property
from typing import Literal, get_args, get_origin
from unittest.mock import patch

import typer
from mcp import Client, StdioServerParameters
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

import impact_review


def python_names():
    for name in impact_review.__all__:
        path, value = f"python/{name}", getattr(impact_review, name)
        yield path, {}
        if inspect.isclass(value):
            yield from members(path, value)
        if is_model(value):
            yield from fields(path, value)
        elif inspect.isfunction(value):
            yield from arguments(path, value)


def is_model(value):
    return inspect.isclass(value) and issubclass(value, BaseModel)


def members(path, exported):
    ours = [each for each in exported.__mro__ if each.__module__.startswith("impact_review")]
    for name in {name for each in ours for name in vars(each)}:
        value = getattr(exported, name, None)
        if name.startswith("_") and name != "__init__":
            continue
        if isinstance(value, property | cached_property):
            yield f"{path}/{name}", {}
        elif inspect.isroutine(value):
            yield from arguments(f"{path}/{name}", value)


def arguments(path, function):
    yield path, {"async": inspect.iscoroutinefunction(function)}
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        facts = {"kind": each.kind.name}
        if each.kind <= each.POSITIONAL_OR_KEYWORD:
            facts["position"] = position
        if each.default is not each.empty:
            facts["default"] = repr(each.default)
        elif each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            facts["required"] = True
        yield f"{path}/{each.name}", facts


def fields(path, model):
    for name, field in model.model_fields.items():
        types = list(types_in(field.annotation))
        literals = [each for each in types if get_origin(each) is Literal]
        facts = {"choices": [choice for each in literals for choice in get_args(each)]}
        if field.is_required():
            facts["required"] = True
        else:
            facts["default"] = to_jsonable_python(field.get_default(call_default_factory=True))
        yield f"{path}/{name}", facts
        for inner in filter(is_model, types):
            yield from fields(f"{path}/{name}", inner)


def types_in(annotation):
    yield annotation
    for inner in get_args(annotation):
        yield from types_in(inner)


def run_program(*words):
    with patch.object(sys, "argv", ["impact-review", *words]), suppress(SystemExit):
        runpy.run_module("impact_review", run_name="__main__")


def file_keys(path, *options):
    with redirect_stdout(io.StringIO()) as printed:
        run_program("schema", *options)
    schema = json.loads(printed.getvalue())
    yield from keys(path, schema, schema["$defs"])


async def listed_tools():
    arguments = ["-m", "impact_review", "mcp"]
    # Without `env`, the SDK would drop the PYTHONPATH that says whose server this is.
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    async with Client(server) as client:
        return (await client.list_tools()).tools


def mcp_tools():
    for tool in asyncio.run(listed_tools()):
        path, takes, gives = f"mcp/{tool.name}", tool.input_schema, tool.output_schema
        yield path, {"read_only": tool.annotations.read_only_hint}
        yield from keys(f"{path}/takes", takes, takes.get("$defs"))
        # A result may gain a field that is always there.
        yield from ((name, {}) for name, _ in keys(f"{path}/gives", gives, gives.get("$defs")))


def keys(path, node, definitions):
    forms = list(forms_of(node, definitions))
    yield path, {"choices": [choice for form in forms for choice in form.get("enum", ())]}
    for form in forms:
        for key, inner in form.get("properties", {}).items():
            found = dict(keys(f"{path}/{key}", inner, definitions))
            found[f"{path}/{key}"]["required"] = key in form.get("required", ())
            yield from found.items()


def forms_of(node, definitions):
    """Each way that a value, or an entry in a list of them, may be written."""
    yield node
    if "$ref" in node:
        yield from forms_of(definitions[node["$ref"].rpartition("/")[2]], definitions)
    for inner in filter(None, [*node.get("anyOf", ()), *node.get("oneOf", ()), node.get("items")]):
        yield from forms_of(inner, definitions)


def command_line():
    # Caught as it is called, so that it does not matter which module holds it.
    with patch.object(typer.Typer, "__call__", autospec=True) as called:
        run_program()
    program = typer.main.get_command(called.call_args.args[0])
    yield from parameters("command", program)
    for name, command in program.commands.items():
        yield from parameters(f"command/{name}", command)


def parameters(path, command):
    yield path, {}
    positional = [each for each in command.params if each.param_type_name == "argument"]
    for each in command.params:
        facts = {
            "required": each.required,
            "flag": getattr(each, "is_flag", False),
            "repeats": each.multiple or each.nargs == -1,
            "choices": to_jsonable_python(each.type_descriptor.choices or ()),
        }
        if each.default is not None:
            facts["default"] = to_jsonable_python(each.default)
        names = [f"argument {positional.index(each) + 1}"] if each in positional else each.opts
        for name in (*names, *each.secondary_opts):
            yield f"{path}/{name}", facts


if __name__ == "__main__":
    surface = dict([*python_names(), *file_keys("file"), *command_line()])
    # The first release has neither.
    if "command/schema/--library" in surface:
        surface.update(file_keys("library", "--library"))
    if "command/mcp" in surface:
        surface.update(mcp_tools())
    print(json.dumps(surface))
