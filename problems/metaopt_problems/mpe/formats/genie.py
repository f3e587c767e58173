"""GeNIe's older format, .dsl."""

from metaopt_problems.mpe.formats.builder import Builder, numbers, unsupported
from metaopt_problems.mpe.formats.canonical import deterministic, genie_noisy_max
from metaopt_problems.mpe.formats.sections import Section, node_name, read_sections
from metaopt_problems.mpe.network import Fault, Network

OTHER_KINDS = {"list": "decision", "table": "utility", "mau": "utility"}


def read_dsl(text: str) -> Network:
    """The network in the text of a .dsl file."""
    nodes = _nodes(read_sections(text))
    builder = Builder()
    for node in nodes:
        kind = node.word("TYPE")
        if kind not in ("cpt", "truthtable", "noisy_max"):
            raise unsupported(node_name(node), OTHER_KINDS.get(kind, kind), node.line)
        builder.variable(node_name(node), _definition(node).words("NAMESTATES"), node.line)
    for node in nodes:
        family = builder.family(node_name(node), node.words("PARENTS"), node.line)
        definition = _definition(node)
        probabilities = numbers(definition.words("PROBABILITIES"), family.name, node.line)
        match node.word("TYPE"):
            case "cpt":
                builder.table(family, probabilities)
            case "truthtable":
                builder.table(family, deterministic(builder, family, definition.words("RESULTINGSTATES")))
            case "noisy_max":
                builder.table(family, genie_noisy_max(builder, family, definition.words("STRENGTHS"), probabilities))
    return builder.network()


def _nodes(model: Section) -> list[Section]:
    """The nodes of a model and its submodels. Those in other sections, such as OBSERVATION_COST, are no variables."""
    return model.inner("node") + [node for submodel in model.inner("submodel") for node in _nodes(submodel)]


def _definition(node: Section) -> Section:
    definitions = node.inner("DEFINITION")
    if len(definitions) != 1:
        raise Fault(f"{node_name(node)} must have one DEFINITION, not {len(definitions)}", node.line)
    return definitions[0]
