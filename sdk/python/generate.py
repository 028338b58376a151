"""Writes schema.py and _operations.py from the OpenAPI document. Run it with scripts/sdk generate."""

import json
import keyword
import re
import sys
from pathlib import Path
from typing import Any

import yaml

Node = dict[str, Any]

NOTICE = "# Generated from pombo's OpenAPI document by scripts/sdk generate. Do not edit.\n"
SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
METHODS = ("get", "put", "post", "patch", "delete")


class Generator:
    def __init__(self, document: Node) -> None:
        self.document = document
        self.classes: dict[str, str] = {}

    def resolve(self, node: Node) -> Node:
        if "$ref" not in node:
            return node
        _, _, section, name = node["$ref"].split("/")
        return self.resolve(self.document["components"][section][name])

    def fields(self, schema: Node) -> tuple[Node, set[str]]:
        """Returns an object's properties, with those of its allOf, and the names that are required."""
        schema = self.resolve(schema)
        properties, required = dict(schema.get("properties", {})), set(schema.get("required", []))
        for part in schema.get("allOf", []):
            more, more_required = self.fields(part)
            properties, required = properties | more, required | more_required
        return properties, required

    def type_of(self, schema: Node | bool, name: str) -> str:
        """Returns a schema's type. An object that has no name of its own takes the one given."""
        if isinstance(schema, bool):
            return "Any"
        if "$ref" in schema:
            return self.type_of(self.resolve(schema), schema["$ref"].split("/")[-1])
        if values := schema.get("enum", [schema["const"]] if "const" in schema else []):
            return f"Literal[{', '.join(map(repr, values))}]"
        if "type" not in schema and (choices := schema.get("oneOf", schema.get("anyOf"))):
            return " | ".join(self.type_of(choice, f"{name}{i}") for i, choice in enumerate(choices, 1))
        kinds = schema.get("type", "object" if self.fields(schema)[0] else "any")
        return " | ".join(self.kind_of(kind, schema, name) for kind in ([kinds] if isinstance(kinds, str) else kinds))

    def kind_of(self, kind: str, schema: Node, name: str) -> str:
        if kind == "array":
            return f"list[{self.type_of(schema.get('items', {}), name + 'Item')}]"
        if kind != "object":
            return SCALARS.get(kind, "Any")
        properties, required = self.fields(schema)
        if not properties:
            return f"dict[str, {self.type_of(schema.get('additionalProperties', {}), name + 'Value')}]"
        if name not in self.classes:
            self.classes[name] = ""  # so that a schema which holds itself comes to an end
            lines = []
            for field, value in properties.items():
                hint = json.dumps(self.type_of(value, name + pascal(field)).replace("schema.", ""))
                lines.append(f'    "{field}": {hint if field in required else f"NotRequired[{hint}]"},\n')
            self.classes[name] = f'{name} = TypedDict("{name}", {{\n{"".join(lines)}}})\n'
        return f"schema.{name}"

    def content_type(self, node: Node, name: str) -> str:
        content = self.resolve(node).get("content", {})
        json_types = [media for media in content if "json" in media]
        if json_types:
            return self.type_of(content[json_types[0]].get("schema", {}), name)
        return "str" if content else "None"

    def method(self, verb: str, path: str, item: Node) -> str:
        operation = item[verb]
        name = pascal(operation["operationId"])
        parameters = [self.resolve(each) for each in item.get("parameters", []) + operation.get("parameters", [])]
        positional, optional = ["self"], []
        places: dict[str, list[str]] = {"path": [], "query": [], "header": []}
        for parameter in parameters:
            argument = snake(parameter["name"])
            hint = self.type_of(parameter["schema"], name + pascal(argument))
            places[parameter["in"]].append(f'"{parameter["name"]}": {argument}')
            if parameter.get("required"):
                positional.append(f"{argument}: {hint}")
            else:
                optional.append(f"{argument}: {hint} | None = None")
        if body := operation.get("requestBody"):
            hint = self.content_type(body, name + "Body")
            positional.append(f"body: {hint}" if self.resolve(body).get("required") else f"body: {hint} | None = None")

        successes = [reply for status, reply in operation["responses"].items() if str(status).startswith("2")]
        result = " | ".join(dict.fromkeys(self.content_type(reply, name + "Result") for reply in successes))
        arguments = [f'"{verb.upper()}"', f'"{path}"', *(f"{{{', '.join(pairs)}}}" for pairs in places.values())]
        call = f"self._call({', '.join(arguments)}, {'body' if body else 'None'})"
        return (
            f"    def {snake(name)}({', '.join(positional + (['*', *optional] if optional else []))}) -> {result}:\n"
            f'        """{operation["summary"]}."""\n'
            f"        {call if result == 'None' else f'return cast({json.dumps(result)}, {call})'}\n"
        )


def pascal(name: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in name.split("_"))


def snake(name: str) -> str:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", name).lower()
    return name + "_" if keyword.iskeyword(name) else name


def main(source: Path, package: Path) -> None:
    document = yaml.safe_load(source.read_text(encoding="utf-8"))
    generator = Generator(document)
    for name, schema in document["components"]["schemas"].items():
        generator.type_of(schema, name)
    methods = [
        generator.method(verb, path, item)
        for path, item in document["paths"].items()
        for verb in METHODS
        if verb in item
    ]
    files = {
        "schema.py": [
            '"""The shapes of the API\'s requests and answers."""\n',
            "from typing import Any, Literal, NotRequired, TypedDict\n",
            *generator.classes.values(),
        ],
        "_operations.py": [
            "from collections.abc import Callable\nfrom typing import Any, Literal, cast\n\nfrom . import schema\n\n",
            'class Operations:\n    """Every call of the API, named after its operation id."""\n',
            "    def __init__(self, call: Callable[..., Any]) -> None:\n        self._call = call\n",
            *methods,
        ],
    }
    for name, parts in files.items():
        (package / name).write_text(NOTICE + "\n".join(parts), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
