"""Make the pictures of the README and the guides:  python docs/pictures/make.py [WORK]

It runs the tutorial as it is written, which takes some minutes. A folder WORK keeps the runs for the next time.
The picture of the table needs pdflatex with booktabs, and pdftoppm.
"""

import io
import re
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image, ImageOps

import metaopt

PICTURES = Path(__file__).resolve().parent
TUTORIAL = PICTURES.parent / "tutorial.md"
DPI = 120
TABLE = r"""\documentclass{article}\usepackage{booktabs}\pagestyle{empty}\setlength{\textwidth}{14.5cm}
\begin{document}\input{results/tables/comparison.tex}\end{document}"""


def save(name: str, image: Image.Image) -> None:
    """With a palette, which makes the file much smaller."""
    image.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE).save(PICTURES / f"{name}.png", optimize=True)


def save_figure(name: str, figure: Figure) -> None:
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=DPI)
    save(name, Image.open(png))


def follow_tutorial() -> metaopt.Result:
    """Save the page's files and run its Python, which leaves a `result`."""
    names: dict[str, metaopt.Result] = {}
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```", TUTORIAL.read_text(), re.MULTILINE | re.DOTALL):
        if named := re.match(r"# (\S+\.\w+)\n", code):
            Path(named[1]).write_text(code)
        elif language == "python":
            exec(code, names)
    return names["result"]


def typeset_table() -> Image.Image:
    Path("table.tex").write_text(TABLE)
    subprocess.run(["pdflatex", "-interaction=batchmode", "table.tex"], check=True)
    subprocess.run(["pdftoppm", "-gray", "-r", "160", "-singlefile", "table.pdf", "table"], check=True)
    page = Image.open("table.pgm")
    return ImageOps.expand(page.crop(ImageOps.invert(page).getbbox()), 16, "white")


def fronts() -> metaopt.Comparison:
    problems = ["pymoo:zdt3", {"name": "pymoo:dtlz2", "options": {"n_obj": 5}, "label": "DTLZ2"}]
    study = {"problems": problems, "optimizers": ["nsga2", "nsga3"], "budget": {"evaluations": 5000}, "seeds": 7}
    return metaopt.compare(study)


def main() -> None:
    result = follow_tutorial()
    for name in ("path", "trace"):
        save_figure(name, result.plot(name))
    save_figure("convergence", metaopt.compare("study.yaml", "results").plot("convergence"))
    save("comparison", typeset_table())
    study = fronts()
    save_figure("attainment", study.plot("attainment"))
    save_figure("parallel-coordinates", study.plot("fronts-2"))
    save_figure("audit", metaopt.audit(PICTURES.parents[1] / "examples/centre-biased.yaml", seconds=1000).plot())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(sys.argv[1] if sys.argv[1:] else scratch)
        work.mkdir(parents=True, exist_ok=True)
        with chdir(work):
            main()
