from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_a_folders_listing_stays_short():
    assert {file.name for file in (ROOT / "metaopt").glob("*.py")} == {"__init__.py", "__main__.py"}
    for package in ("metaopt", "plugins", "problems"):
        for folder in {file.parent for file in (ROOT / package).rglob("*.py")} - {ROOT / "metaopt/cli"}:
            assert len(list(folder.glob("*.py"))) <= 18, folder
