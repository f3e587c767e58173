"""A JSON Schema of configs, made from the installed components' fields, for completion in editors."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from metaopt.config.loading import RunConfig
from metaopt.core import catalog
from metaopt.core.component import Component
from metaopt.core.operator import Operator, Schedule
from metaopt.core.problem import ProblemSpec
from metaopt.core.recipe import Optimizer, Recipe

Schema = dict[str, Any]


class _Lenient(GenerateJsonSchema):
    """Allows anything where a field has a reader of its own, which may take more than its type."""

    ignored_warning_kinds = frozenset({"non-serializable-default", "skipped-choice"})  # type: ignore[assignment]

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> Schema:
        return {}

    def function_before_schema(self, schema: Any) -> Schema:
        inner = super().function_before_schema(schema)
        if schema["function"]["function"].__name__ == "_read_keys":  # every component's, which widens nothing
            return inner
        is_component = "properties" in inner  # then its reader takes a short form besides the mapping
        return {key: inner[key] for key in inner if key != "type"} if is_component else {"anyOf": [inner, {}]}


def config_schema(study_config: type[Component]) -> Schema:
    """One schema for the configs of runs and of studies."""
    definitions: Schema = {}

    def fields(kind: type[Component]) -> Schema:
        schema = kind.model_json_schema(schema_generator=_Lenient)
        definitions.update(schema.pop("$defs", {}))
        for name, field in kind.model_fields.items():
            own, about = schema["properties"][field.alias or name], {"description": field.description or ""}
            if field.annotation == tuple[Operator, ...]:
                own = about | _one_or_many("operator")
            elif field.annotation in (ProblemSpec, Optimizer):
                own = about | _refer("problem" if field.annotation is ProblemSpec else "recipe")
            elif issubclass(kind, Operator) and name in kind.numeric_fields():
                own = about | {"anyOf": [own, _refer("schedule")]}
            schema["properties"][field.alias or name] = own
        return schema

    def entries(kind: catalog.Kind) -> list[Schema]:
        options: list[Schema] = []
        for name, component in catalog.load_all(kind).items():
            model: type[Component] = component if isinstance(component, type) else type(component)
            named: Schema = {"const": name, "description": catalog.summary(component)}
            schema = fields(model)
            if "variant" in model.model_fields:
                named = {"anyOf": [named, {"type": "string", "pattern": f"^{name}:"}]}
            required = [] if kind == "recipe" else [key for key in schema.get("required", []) if key != "variant"]
            operators = component.operators() if isinstance(component, Optimizer) else ()
            inner = [key for operator in operators for key in _keys(operator)]
            schema["properties"] |= {key: {} for key in inner if key not in schema["properties"]} | {"name": named}
            options += [named] * (not required) + [schema | {"required": ["name", *required]}]
        return options

    definitions["schedule"] = fields(Schedule)
    definitions["operator"] = {"anyOf": entries("operator")}
    definitions["problem"] = {"anyOf": entries("problem")}
    definitions["recipe"] = {"anyOf": [*entries("recipe"), fields(Recipe)]}
    study = fields(study_config)
    for key, kind in (("problems", "problem"), ("optimizers", "recipe")):  # whose entries may add labels and sweeps
        study["properties"][key] = {"type": "array", "items": {"anyOf": [_refer(kind), {"type": "object"}]}}
    roots = [fields(RunConfig), study]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "anyOf": roots, "$defs": definitions}


def _keys(operator: Operator) -> list[str]:
    return [key for field in operator.parameters() for key in (field, f"{operator.name}.{field}")]


def _refer(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}


def _one_or_many(name: str) -> Schema:
    return {"anyOf": [_refer(name), {"type": "array", "items": _refer(name)}]}
