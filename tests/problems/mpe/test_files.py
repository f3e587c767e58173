import gzip
import json
import random
import re
import tracemalloc
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import metaopt
from metaopt import InputError
from metaopt_problems.mpe import files, from_pgmpy, load_network, to_pgmpy
from metaopt_problems.mpe.formats.uai import read_evid
from metaopt_problems.mpe.spec import Mpe
from tests.networks import ising_grid, uai_text

BIF = (Path(__file__).parents[3] / "examples" / "sprinkler.bif").read_text()
JAVABAYES = """/* quoted names; the child changes slowest */ network "s" { property "a } b"; }
variable "Cloudy" { type discrete[2] { "T" "F" }; property "position = (1, 2)"; }
variable "Sprinkler" { type discrete[2] { "T" "F" }; }
variable "Rain" { type discrete[2] { "T" "F" }; }
variable "WetGrass" { type discrete[2] { "T" "F" }; }
probability ( "Cloudy" ) { table 0.5 0.5; }
probability ( "Sprinkler" "Cloudy" ) { table 0.1 0.5 0.9 0.5; }
probability ( "Rain" "Cloudy" ) { table 0.8 0.2 0.2 0.8; }
probability ( "WetGrass" "Sprinkler" "Rain" ) { default 0.9 0.1; ("F" "F") 0 1; ("T" "T") 0.99 0.01; }
"""
HUGIN = """net { name = "a % b"; }
node Cloudy { states = ("T" "F"); }
node Sprinkler { label = "x; y"; states = ("T" "F"); }
discrete node Rain { states = ("T" "F"); }
node WetGrass { states = ("T" "F"); }
potential (Cloudy) { data = (0.5 0.5); }
potential (Sprinkler | Cloudy) { data = ((0.1 0.9) % Cloudy=T
  (0.5 0.5)); experience = (3 4); }
potential (Rain | Cloudy) { data = ((0.8 0.2)(0.2 0.8)); }
potential (WetGrass | Sprinkler Rain) { data = (((0.99 0.01)(0.9 0.1))((0.9 0.1)(0 1))); }
"""
UAI = """BAYES
4
2 2 2 2
4
3 1 2 3
1 0
2 0 1
2 0 2
8 0.99 0.01 0.9 0.1 0.9 0.1 0 1
2 0.5 0.5
4 0.1 0.9 0.5 0.5
4 0.8 0.2 0.2 0.8
"""
FAMILIES = {
    "Cloudy": ([], "0.5 0.5"),
    "Sprinkler": (["Cloudy"], "0.1 0.9 0.5 0.5"),
    "Rain": (["Cloudy"], "0.8 0.2 0.2 0.8"),
    "WetGrass": (["Sprinkler", "Rain"], "0.99 0.01 0.9 0.1 0.9 0.1 0 1"),
}
XMLBIF = '<BIF VERSION="0.3"><NETWORK><NAME>s</NAME>\n{}</NETWORK></BIF>'.format(
    "".join(
        f'<VARIABLE TYPE="nature"><NAME>{name}</NAME><OUTCOME>T</OUTCOME><OUTCOME>F</OUTCOME></VARIABLE>\n'
        f"<DEFINITION><FOR>{name}</FOR>{''.join(f'<GIVEN>{parent}</GIVEN>' for parent in parents)}"
        f"<TABLE>{table}</TABLE></DEFINITION>\n"
        for name, (parents, table) in FAMILIES.items()
    )
)
XDSL = '<smile version="1.0" id="s"><nodes>\n{}</nodes></smile>'.format(
    "".join(
        f'<cpt id="{name}"><state id="T"/><state id="F"/>'
        + f"<parents>{' '.join(parents)}</parents>" * bool(parents)
        + f"<probabilities>{table}</probabilities></cpt>\n"
        for name, (parents, table) in FAMILIES.items()
    )
)
DSL = "net s {{\n{}OBSERVATION_COST = {{ node Rain {{ PARENTS = (); COSTS = (0); }}; }}; }};".format(
    "".join(
        f'node {name} {{ TYPE = CPT; HEADER = {{ NAME = "a; }}"; }}; PARENTS = ({", ".join(parents)});\n'
        f"DEFINITION = {{ NAMESTATES = (T, F); PROBABILITIES = ({table.replace(' ', ', ')}); }}; }};\n"
        for name, (parents, table) in FAMILIES.items()
    )
)
DNE = "// DNET\nbnet s {{ visual V {{ f = font {{size= 9;}}; }}; node N {{ kind=CONSTANT; }};\n{}}};".format(
    "".join(
        f"node {name} {{ kind = NATURE; discrete = TRUE; states = (T, F); parents = ({', '.join(parents)});\n"
        f"probs = // T F ;\n ({table.replace(' ', ', ')}); }};\n"
        for name, (parents, table) in FAMILIES.items()
    )
)
SAMPLES = {"bif": BIF, "javabayes": JAVABAYES, "hugin": HUGIN, "uai": UAI, "xmlbif": XMLBIF, "xdsl": XDSL}
SAMPLES |= {"dsl": DSL, "dne": DNE, "nested dne": DNE.replace("(0.8, 0.2, 0.2, 0.8)", "((0.8, 0.2), (0.2, 0.8))")}
SAMPLES["hugin counts"] = HUGIN.replace("((0.8 0.2)(0.2 0.8))", "((8 2)(10 40))")
SAMPLES["bif with remarks"] = "# by hand\n% and more\n" + BIF.replace("{", "{ property url http://example.org; ", 1)
SAMPLES["padded xdsl"] = XDSL.replace("<parents>", "<parents> ").replace("/><prob", "/><parents/><prob")
WEIGHTS = [float(word) for _, table in FAMILIES.values() for word in table.split()]
SCOPES = [[0], [0, 1], [0, 2], [1, 2, 3]]


def parse(text):
    """Like `load`, without the disk, for the tests that read thousands of texts."""
    with files.located(Path("net.txt")):
        return files.parse(text.encode())


def load(tmp_path, content):
    (path := tmp_path / "net.txt").write_bytes(content.encode() if isinstance(content, str) else content)
    return load_network(path)


@pytest.mark.parametrize("kind", SAMPLES)
@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("utf-16"),
    ],
)
def test_every_format_gives_the_same_network(tmp_path, kind, save):
    network = load(tmp_path, save(SAMPLES[kind]))
    assert (network.weights.tolist(), network.scopes, network.depths.tolist()) == (WEIGHTS, SCOPES, [0, 1, 1, 2])


def test_xml_may_have_a_namespace_and_a_blank_first_line(tmp_path):
    text = "\n<?xml version='1.0'?>" + XMLBIF.replace("<BIF ", '<BIF xmlns="urn:bif" ')
    assert load(tmp_path, text).weights.tolist() == WEIGHTS


def test_xmlbif_as_older_agrum_writes_it(tmp_path):
    text = XMLBIF.replace("<NAME>s</NAME>", "<!- no name\n-><!-- a > b -->")
    assert load(tmp_path, text).weights.tolist() == WEIGHTS


def test_rows_are_read_by_name(tmp_path):
    rows = re.findall(r"  \([TF], [TF]\).*\n", BIF)
    assert load(tmp_path, BIF.replace("".join(rows), "".join(rows[::-1]))).weights.tolist() == WEIGHTS


def test_state_names_arrive_as_typed(tmp_path):
    text = "variable Größe { type discrete [4] { very high, <5, 0_5, None }; } probability (Größe) { table 1 0 0 0; }"
    for encoding in ("utf-8", "cp1252"):
        network = load(tmp_path, text.encode(encoding))
        assert (network.names, network.states) == (["Größe"], [("very high", "<5", "0_5", "None")])


@pytest.mark.parametrize(("values", "states"), [("1 5", ("1", "5")), ("0 2 9", ("0-2", "2-9"))])
def test_hugins_unlabelled_states_go_by_their_values(tmp_path, values, states):
    text = f'net {{ }} node n {{ states = ("" ""); state_values = ({values}); }} potential (n) {{ data = (1 0); }}'
    assert load(tmp_path, text).states == [states]


@pytest.mark.parametrize(
    ("kind", "old", "new", "message"),
    [
        ("bif", "  (F, T) 0.9, 0.1;\n", "", r":19: the table of WetGrass is missing the row \(F, T\)"),
        ("bif", "(F, T)", "(T, F)", r":22: .* has the row \(T, F\) twice"),
        ("bif", "(F, T)", "(F, Y)", r':22: Rain has no state "Y"'),
        ("bif", "(F) 0.2, 0.8", "(F) -0.2, 1.2", r":15: .* Rain holds the negative number -0.2, in the row \(F\)"),
        ("bif", "(F) 0.2, 0.8", "(F) 0.2, 0.3", ":15: .* sums to 0.5"),
        ("bif", "(F) 0.2, 0.8", "(F) 0,2 0,8", ":17: Rain has 2 states, but this row has 4 numbers"),
        ("bif", "(F) 0.2, 0.8", "(F) nan, 0.8", ":15: .* not a finite number"),
        ("bif", "1.0;\n}", "1", ":19: the block that begins .*WetGrass.* cut short"),
        ("bif", "Rain | Cloudy", "Rain | WetGrass", "cycle, (Rain -> WetGrass|WetGrass -> Rain)"),
        ("bif", "Rain | Cloudy", "Rain | Clody", 'did you mean "Cloudy"'),
        ("bif", "Rain { type discrete [ 2 ] { T, F }", "Rain { type continuous", ':6: Rain .* "continuous"'),
        ("hugin", "discrete node", "continuous node", ':4: Rain is of the kind "continuous"'),
        ("hugin", "(0.2 0.8)", "", ":9: the table of Rain needs 4 numbers but has 2"),
        ("hugin", "(Rain | Cloudy)", "(Rain | WetGrass)", "cycle"),
        ("uai", "0.2 0.8\n", "0.2", ":12: the file ends inside table 3"),
        ("uai", "4 0.1", "4 -0.1", ":11: table 2 holds the negative number"),
        ("uai", "4 0.1", "4 O.1", ':11: "O.1" is not a number'),
        ("uai", "2 0 2", "2 3 2", "cycle"),
        ("uai", "2 0 2", "2 7 2", ":8: a variable in a scope must be a whole number from 0 to 3"),
        ("xmlbif", "</NETWORK></BIF>", "", r":\d+: the XML is broken"),
        ("xmlbif", "0.8 0.2 0.2 0.8", "0.8 0.2 0.2", "the table of Rain needs 4 numbers but has 3"),
        ("xmlbif", '"nature"><NAME>Rain', '"utility"><NAME>Rain', 'Rain is of the kind "utility"'),
        ("xdsl", "</nodes>", '<equation id="Heat"/></nodes>', 'Heat is of the kind "equation"'),
        ("xdsl", 'id="Rain"', 'id="Rain" dynamic="plate"', "Rain is part of a dynamic network"),
        ("xdsl", "</nodes>", '</nodes><dynamic><cpt id="Rain"/></dynamic>', "Rain is part of a dynamic network"),
        ("xdsl", "</nodes>", '<decision id="Mow"/></nodes>', 'Mow is of the kind "decision"'),
        ("xmlbif", "</BIF>", "<NETWORK/></BIF>", "must have one <NETWORK>, not 2"),
        ("xmlbif", "<FOR>Rain</FOR>", "<FOR>Rain</FOR><FOR>Cloudy</FOR>", "must have one <FOR>, not 2"),
        ("bif", "(F) 0.2, 0.8;", "property function and; default 1, 0;", ':17: Rain has the function "and"'),
        ("hugin", "discrete node", "decision", ':4: Rain is of the kind "decision"'),
        ("dsl", "Rain { TYPE = CPT", "Rain { TYPE = LIST", ':6: Rain is of the kind "decision"'),
        ("dsl", "(0.8, 0.2, 0.2, 0.8)", "(0.8, 0.2)", ":6: the table of Rain needs 4 numbers but has 2"),
        ("dne", "Rain { kind = NATURE", "Rain { kind = UTILITY", ':9: Rain is of the kind "utility"'),
        ("dne", "Rain { kind = NATURE; discrete = TRUE", "Rain { discrete = FALSE", ':9: Rain is of the kind "cont'),
        ("dne", "Rain {", "Rain { delays = ((1));", ":9: Rain is part of a dynamic network"),
        ("dne", "Rain {", "Rain { states = (a, b);", ':9: "states" is given twice'),
        ("xdsl", "0.8 0.2 0.2", "1.2 -0.2 0.2", "Rain holds the negative number"),
    ],
)
def test_a_fault_is_named_with_its_file_and_place(tmp_path, kind, old, new, message):
    assert old in SAMPLES[kind]
    with pytest.raises(InputError, match=rf"net\.txt.*{message}"):
        load(tmp_path, SAMPLES[kind].replace(old, new))


STATES = '<state id="a"/><state id="b"/>'
WIDE = " ".join(f"variable v{at} {{ type discrete [2] {{ a b }}; }}" for at in range(60))


@pytest.mark.parametrize(
    "content",
    [
        "MARKOV 9999999 2 2",
        "MARKOV 1 99999999999 0",
        "MARKOV 3 1000 1000 1000 1 3 0 1 2 1000000000 0.5",
        "MARKOV 2 5000 5000 1 2 0 1 25000000 0.5",
        f"{WIDE} probability ({' '.join(f'v{at}' for at in range(60))}) {{ default 0.5 0.5; }}",
        "variable v { type discrete [99999999999] { a b }; }",
        "bnet b " + "{" * 10_000,
        "bnet b {{ {} node x {{ states = (a); parents = ({}); functable = (a); }}; }};".format(
            " ".join(f"node v{at} {{ states = (a, b); probs = (1, 0); }};" for at in range(60)),
            ", ".join(f"v{at}" for at in range(60)),
        ),
        '<smile><nodes>{}<noisymax id="x"><state id="a"/><parents>{}</parents></noisymax></nodes></smile>'.format(
            "".join(f'<cpt id="v{at}">{STATES}<probabilities>1 0</probabilities></cpt>' for at in range(60)),
            " ".join(f"v{at}" for at in range(60)),
        ),
    ],
)
def test_absurd_sizes_are_refused_before_allocating(tmp_path, content):
    load(tmp_path, UAI)
    tracemalloc.start()
    with pytest.raises(InputError, match=r"limit|cut short|promises|must be"):
        load(tmp_path, content)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2_000_000


@pytest.mark.parametrize("start", ["bnet n {", "net n {", "net {", "network n {"])
def test_a_quotation_that_never_ends_is_refused_in_one_pass(tmp_path, start):
    with pytest.raises(InputError, match=":2: a quotation mark is never closed"):
        load(tmp_path, f"{start}\n" + '"\\' * 300_000)  # in quadratic time, this takes a quarter of an hour


def test_the_limits_on_file_and_unpacked_size(tmp_path):
    with (path := tmp_path / "huge.bif").open("wb") as file:
        file.truncate(files.MAX_BYTES + 1)
    with pytest.raises(InputError, match="the file passes the limit of 200 MB"):
        load_network(path)
    with pytest.raises(InputError, match="unpacked, the file passes the limit"):
        load(tmp_path, gzip.compress(b" " * 10**7) * 1000)
    with pytest.raises(InputError, match="damaged or cut short"):
        load(tmp_path, gzip.compress(BIF.encode())[:-20])


@pytest.mark.parametrize(
    "states", [("(0.5, 1.5]", "(1.5, inf)"), ("[-1,2e3)", "[2e3,3e3]"), ("(0, 1)", "(1, 2)"), ("[0;10[", "[10;20]")]
)
def test_intervals_are_states_as_written(tmp_path, states):
    text = re.sub(r"\bF\b", states[1], re.sub(r"\bT\b", states[0], BIF))
    texts = [text, HUGIN.replace('"T" "F"', " ".join(states))] if ";" in states[0] else [text]
    for text in texts:
        network = load(tmp_path, text)
        assert (network.states, network.weights.tolist()) == ([states] * 4, WEIGHTS)


def test_numbered_states_are_no_intervals(tmp_path):
    assert load(tmp_path, re.sub(r"\bF\b", "1", re.sub(r"\bT\b", "0", BIF))).weights.tolist() == WEIGHTS


# Y has the parents A and B, of 2 and 3 states. The causes are a1, b1 and b2, and y2 is the worst effect.
ROOTS = {"A": ("a0 a1", "0.5 0.5"), "B": ("b0 b1 b2", "0.2 0.3 0.5")}
EFFECTS = {"a0": [1, 0, 0], "a1": [0.2, 0.5, 0.3], "b0": [1, 0, 0], "b1": [0.6, 0.4, 0], "b2": [0.1, 0.2, 0.7]}
LEAK = [0.9, 0.07, 0.03]
STRENGTHS = "1 0 2 1 0"
PARAMETERS = " ".join(str(p) for row in [*map(EFFECTS.get, ["a1", "a0", "b2", "b1", "b0"]), LEAK] for p in row[::-1])
OUTCOMES = "y2 y0 y0 y1 y2 y1"


def xdsl_with(kind, definition):
    def states(names):
        return "".join(f'<state id="{name}"/>' for name in names.split())

    roots = (f'<cpt id="{at}">{states(s)}<probabilities>{p}</probabilities></cpt>' for at, (s, p) in ROOTS.items())
    node = f'<{kind} id="Y">{states("y2 y1 y0")}<parents>A B</parents>{definition}</{kind}>'
    return f"<smile><nodes>{''.join(roots)}{node}</nodes></smile>"


def dsl_with(kind, definition):
    roots = "".join(
        f"node {name} {{ TYPE = CPT; DEFINITION = {{ NAMESTATES = ({states}); PROBABILITIES = ({table}); }}; }};"
        for name, (states, table) in ROOTS.items()
    )
    node = f"TYPE = {kind}; PARENTS = (A, B); DEFINITION = {{ NAMESTATES = (y2, y1, y0); {definition} }};"
    return f"net n {{ {roots} node Y {{ {node} }}; }};"


def dne_with(definition):
    roots = "".join(f"node {at} {{ states = ({states}); probs = ({p}); }};" for at, (states, p) in ROOTS.items())
    return f"bnet n {{ {roots} node Y {{ states = (y2, y1, y0); parents = (A, B); {definition} }}; }};"


SHORT = {
    "noisy xdsl": xdsl_with("noisymax", f"<strengths>{STRENGTHS}</strengths><parameters>{PARAMETERS}</parameters>"),
    "noisy dsl": dsl_with("NOISY_MAX", f"STRENGTHS = ({STRENGTHS}); PROBABILITIES = ({PARAMETERS});"),
    "noisy bif": """variable A { type discrete [2] { a0 a1 }; } variable B { type discrete [3] { b0 b1 b2 }; }
        variable Y { type discrete [3] { y0 y1 y2 }; } probability (A) { table 1 0; } probability (B) { table 1 0 0; }
        probability (Y | A, B) { property function max;
        (a0, b2) 0.1 0.2 0.7; (a0, b0) 0.9 0.07 0.03; (a1, b0) 0.2 0.5 0.3; (a0, b1) 0.6 0.4 0; }""",
    "certain xdsl": xdsl_with("deterministic", f"<resultingstates>{OUTCOMES}</resultingstates>"),
    "certain dsl": dsl_with("TRUTHTABLE", f"RESULTINGSTATES = ({OUTCOMES});"),
    "certain dne": dne_with("chance = DETERMIN; functable = ((y2, y0, #2), (y1, #0, y1));"),
    "certain dne by levels": dne_with("discrete = FALSE; levels = (0, 1, 5, 9); functable = (0, 9, 5, 1, 0.5, 4);"),
}


@pytest.mark.parametrize("kind", SHORT)
def test_short_tables_are_spelt_out(tmp_path, kind):
    expected = np.zeros((6, 3))
    for row, (a, b) in enumerate(product(["a0", "a1"], ["b0", "b1", "b2"])):
        if kind.startswith("certain"):
            expected[row, int(OUTCOMES.split()[row][1])] = 1
            continue
        for i, j, k in product(range(3), repeat=3):
            expected[row, max(i, j, k)] += EFFECTS[a][i] * EFFECTS[b][j] * LEAK[k]
    network = load(tmp_path, SHORT[kind])
    assert network.tables()[2].reshape(6, 3)[:, np.argsort(network.states[2])] == pytest.approx(expected)
    assert any("not including its leak" in note for note in network.notes) == (kind == "noisy bif")


@pytest.mark.parametrize(
    ("kind", "old", "new", "message"),
    [
        ("noisy bif", "(a0, b1) 0.6 0.4 0;", "", r"missing the row \(a0, b1\)"),
        ("noisy bif", "max;", "max; (a1, b1) 1 0 0;", r"noisy-max node, so it cannot have the row \(a1, b1\)"),
        ("noisy bif", "max;", "max; default 1 0 0;", "noisy-max node, so it cannot have a default row"),
        ("noisy xdsl", STRENGTHS, "1 1 2 1 0", "must list each parent's states once"),
        ("noisy dsl", "0.07", "0.7", "probabilities that sum to 1"),
        ("certain xdsl", "y0 y0", "y0 y7", 'Y has no state "y7"'),
        ("certain dne by levels", "0.5", "12", 'Y has no state "12"'),
    ],
)
def test_faults_in_short_tables(tmp_path, kind, old, new, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, SHORT[kind].replace(old, new))


def test_neticas_levels_name_its_states_and_its_findings_are_pointed_out(tmp_path):
    network = load(tmp_path, "bnet n { node A { discrete=FALSE; levels=(0, 2, 9); probs=(1, 0); evidence=1; }; };")
    assert network.states == [("0 to 2", "2 to 9")] and "findings saved in the file" in network.notes[0]


def test_neticas_states_may_be_only_counted(tmp_path):
    text = "bnet n { node A { discrete = TRUE; numstates = 2; probs = (0.4, 0.6); }; };"
    assert load(tmp_path, text).states == [("#0", "#1")]
    with pytest.raises(InputError, match="A has no states"):
        load(tmp_path, text.replace("2", "999999999"))


def mutated(text, rng):
    words = re.findall(r"\s+|[\w.]+|.", text)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at = rng.randrange(len(words))
        odd = rng.choice([*'{}();|,"%#*-\\\0', "//", "/*", "1e999", "-1", "0", "9" * 5000, "²", "table", "default"])
        words[at : at + 1] = rng.choice([[], [odd], [words[at], odd], [words[at]] * 2, [rng.choice(words)]])
    return "".join(words)


@pytest.mark.parametrize("kind", ["bif", "javabayes", "hugin", "uai", "xmlbif", "xdsl", "dsl", "dne", *SHORT])
def test_fuzzed_files_give_a_sound_network_or_one_clear_line(kind):
    rng, text, outcomes = random.Random(kind), (SAMPLES | SHORT)[kind], set()
    for content in [mutated(text, rng) for _ in range(700)]:
        try:
            network = parse(content)
        except InputError as error:
            assert re.fullmatch(r".*net\.txt(:\d+)?: .+", str(error)), content
            outcomes.add("refused")
            continue
        outcomes.add("read")
        assert np.isfinite(network.weights).all() and len(network.graph.costs) == len(network.weights)
        if kind != "uai":  # where any weight is valid
            assert len(network.names) == 4 or kind in ("dsl", "dne", *SHORT), content  # which pass over sections
            assert network.row_sums() == pytest.approx(1, abs=0.03), content
    assert outcomes == {"read", "refused"}


@pytest.mark.parametrize("kind", ["bif", "javabayes", "hugin", "xmlbif", "xdsl", "dsl", "dne"])
def test_no_truncation_passes(kind):
    text = SAMPLES[kind].rstrip("; \n")
    for length in range(len(text)):
        with pytest.raises(InputError):
            parse(text[:length])


@pytest.mark.parametrize(
    ("text", "samples"),
    [
        ("", [{}]),
        ("0", [{}]),
        ("1\n0", [{}]),
        ("1 3 0", [{3: 0}]),
        ("2 3 0 1 1", [{3: 0, 1: 1}]),
        ("1\n2 3 0 1 1", [{3: 0, 1: 1}]),
        ("2\n1 3 0\n1 1 1", [{3: 0}, {1: 1}]),
        ("2\n0\n1 1 0", [{}, {1: 0}]),  # these three have the same numbers
        ("2\n0 1\n1 0", [{0: 1, 1: 0}]),
        ("2 0 1 1 0", [{0: 1, 1: 0}]),
        ("2\n1 1 0\n0\n", [{1: 0}, {}]),
        ("2\n0\n1\n1 0", [{}, {1: 0}]),
        ("2\n3\n0\n1\n1", [{3: 0, 1: 1}]),
    ],
)
def test_both_evidence_dialects(tmp_path, text, samples):
    assert read_evid(text, load(tmp_path, UAI)) == samples


@pytest.mark.parametrize(
    "text", ["1 9 0", "1 3 2", "2 3 0 3 1", "3 3 0 1 1", "1 3 0 0 0 0", "2\n0\n1\n1\n0", "2\n1 1 0\n1"]
)
def test_bad_evidence_files(tmp_path, text):
    with pytest.raises(InputError):
        read_evid(text, load(tmp_path, UAI))


def test_uai_tables_are_used_as_given(tmp_path):
    assert load(tmp_path, UAI.replace("2 0.5 0.5", "2 3 4")).weights[:2].tolist() == [3, 4]
    grid = ising_grid(3, 5, seed=0).network
    assert load(tmp_path, uai_text(grid)).weights.tolist() == grid.weights.tolist()


@pytest.mark.parametrize("source", [lambda: load_network("child"), lambda: ising_grid(3, 5, seed=0).network])
def test_pgmpy_models_go_out_and_come_back(source):
    network = source()
    model = to_pgmpy(network)
    assert model.check_model()
    again = from_pgmpy(model)
    assert (again.names, again.states, again.scopes) == (network.names, network.states, network.scopes)
    assert again.weights.tolist() == network.weights.tolist()


def test_a_pgmpy_models_names_and_states_keep_their_types(tmp_path):
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    states = {7: [0, 1], ("on", 1): [False, True], "size": [2.5, 4.0]}
    model = DiscreteBayesianNetwork([(7, ("on", 1)), (("on", 1), "size")])
    model.add_cpds(TabularCPD(7, 2, [[0.4], [0.6]], state_names=states))
    for parent, child in model.edges():
        model.add_cpds(TabularCPD(child, 2, [[0.9, 0.2], [0.1, 0.8]], [parent], [2], state_names=states))
    problem = {"name": "mpe", "network": model, "evidence": {"size": 4}}
    result = metaopt.run({"problem": problem}, out=tmp_path / "run")
    assert repr(result.solution) == repr({7: 1, ("on", 1): True, "size": 4.0})
    assert 10**result.value == pytest.approx(0.6 * 0.8 * 0.8)
    assert Mpe(network=model).figures(result)
    (cases := tmp_path / "cases.csv").write_text("7\n0\n")
    assert metaopt.run({"problem": problem | {"cases": cases}}).solution[7] == 0


def test_pgmpy_models_of_other_kinds_are_refused():
    from pgmpy.factors.continuous import LinearGaussianCPD
    from pgmpy.models import DynamicBayesianNetwork, JunctionTree, LinearGaussianBayesianNetwork

    gaussian = LinearGaussianBayesianNetwork([("heat", "wear")])
    gaussian.add_cpds(LinearGaussianCPD("heat", [0], 1))
    for model, message in [
        (DynamicBayesianNetwork([(("wear", 0), ("wear", 1))]), "wear is part of a dynamic network"),
        (gaussian, 'heat is of the kind "continuous"'),
        (JunctionTree(), "a JunctionTree is not supported"),
    ]:
        with pytest.raises(InputError, match=message):
            from_pgmpy(model)


def test_files_as_real_tools_wrote_them(data):
    for name, known in json.loads((data / "formats" / "optima.json").read_text()).items():
        result = metaopt.run({"problem": {"name": "mpe", "network": data / "formats" / name}})
        assert (result.value, len(result.solution)) == (pytest.approx(known["log10p"], abs=1e-6), known["variables"])
