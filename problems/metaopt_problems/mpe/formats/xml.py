"""XMLBIF 0.3 and GeNIe's XDSL. pgmpy's readers would pass over time slices and nodes of other kinds in silence."""

import re
from xml.etree.ElementTree import Element, ParseError, fromstring

from metaopt_problems.mpe.formats.builder import MOST_QUOTED, Builder, dynamic, numbers, unsupported
from metaopt_problems.mpe.formats.canonical import deterministic, genie_noisy_max
from metaopt_problems.mpe.network import Fault, Network

SHORT_COMMENT = re.compile(rb"<!-(?!-)[^<>]*+(?<=-)>")  # older aGrUM writes one dash at each end


def read_xml(data: bytes) -> Network:
    """The network in the bytes of an XMLBIF or XDSL file, which declares its own encoding."""
    data = SHORT_COMMENT.sub(lambda comment: b"\n" * comment[0].count(b"\n"), data.lstrip())
    try:
        root = fromstring(data)
    except ParseError as error:
        cause = str(error).partition(":")[0]
        hint = "is it saved in the encoding that it declares?" if "invalid token" in cause else "is the file cut short?"
        raise Fault(f"the XML is broken ({cause}); {hint}", error.position[0]) from None
    except (LookupError, ValueError) as error:
        raise Fault(f"the XML declares an encoding that cannot be read ({error}); save it as UTF-8") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]  # without its namespace
    if root.tag == "smile":
        return _read_xdsl(root)
    if root.find("NETWORK") is None:
        raise Fault(f"this XML is neither XMLBIF nor XDSL: <{root.tag[:MOST_QUOTED]}> holds no <NETWORK>")
    return _read_xmlbif(_only(root, "NETWORK", "the file"))


def _read_xmlbif(network: Element) -> Network:
    builder = Builder()
    for variable in network.iter("VARIABLE"):
        name = _text(_only(variable, "NAME", "a variable"))
        kind = variable.get("TYPE", "nature").lower()
        if kind not in ("nature", "chance", "discrete"):
            raise unsupported(name, kind)
        builder.variable(name, [_text(outcome) for outcome in variable.findall("OUTCOME")])
    for definition in network.iter("DEFINITION"):
        name = _text(_only(definition, "FOR", "a definition"))
        family = builder.family(name, [_text(parent) for parent in definition.findall("GIVEN")])
        builder.table(family, numbers(_text(_only(definition, "TABLE", name)).split(), name))
    return builder.network()


def _read_xdsl(root: Element) -> Network:
    nodes = _only(root, "nodes", "the file")
    temporal = [node for node in nodes if node.get("dynamic")] + root.findall("dynamic/*")
    if temporal:
        raise dynamic(_id(temporal[0]))
    builder = Builder()
    for node in nodes:
        if node.tag not in ("cpt", "deterministic", "noisymax"):
            raise unsupported(_id(node), node.tag)
        builder.variable(_id(node), [_id(state) for state in node.findall("state")])
    for node in nodes:
        name = _id(node)
        family = builder.family(name, _words(node, "parents"))
        match node.tag:
            case "cpt":
                builder.table(family, numbers(_words(node, "probabilities"), name))
            case "deterministic":
                builder.table(family, deterministic(builder, family, _words(node, "resultingstates")))
            case "noisymax":
                parameters = numbers(_words(node, "parameters"), name)
                builder.table(family, genie_noisy_max(builder, family, _words(node, "strengths"), parameters))
    return builder.network()


def _only(parent: Element, tag: str, owner: str) -> Element:
    found = parent.findall(tag)
    if len(found) != 1:
        raise Fault(f"{owner} must have one <{tag}>, not {len(found)}")
    return found[0]


def _text(element: Element) -> str:
    return (element.text or "").strip()


def _words(node: Element, tag: str) -> list[str]:
    return [word for element in node.findall(tag) for word in _text(element).split()]


def _id(element: Element) -> str:
    name = element.get("id", "").strip()
    if not name:
        raise Fault(f"a <{element.tag[:MOST_QUOTED]}> has no id")
    return name
