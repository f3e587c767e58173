import inspect
import re

import metaopt
from metaopt.config.api_reference import api_page, markdown


def test_a_docstring_becomes_prose_tables_and_code():
    docstring = """Do it.

    Args:
        size: A number | a list,
            on two lines.

    Returns:
        The sum.

    Example:
        >>> add(1)
        2
    """
    assert markdown(docstring).split("\n\n") == [
        "Do it.",
        "| Argument | Meaning |\n|---|---|\n| `size` | A number \\| a list, on two lines. |",
        "**Returns:** The sum.",
        "```py\n>>> add(1)\n2\n```",
    ]


def test_the_page_has_every_argument_of_minimize_and_nothing_that_changes_between_runs():
    page = api_page({"metaopt": {name: getattr(metaopt, name) for name in dir(metaopt)}})
    entry = page.partition("## metaopt.minimize\n")[2].partition("\n## ")[0]
    assert re.findall(r"^\| `(\w+)`", entry, re.MULTILINE) == list(inspect.signature(metaopt.minimize).parameters)
    assert "### Comparison.plot" in page
    assert " at 0x" not in page
