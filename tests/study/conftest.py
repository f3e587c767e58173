import shutil
from pathlib import Path

import pytest
import yaml


@pytest.fixture(scope="session")
def plugin():
    return str(Path(__file__).with_name("study_plugin.py"))


@pytest.fixture
def write_study(tmp_path, plugin):
    """Writes study.yaml beside a copy of the plugin: a small study, with any keys changed."""

    def write(**changes):
        shutil.copy(plugin, tmp_path)
        study = {
            "plugins": "study_plugin.py",
            "problems": ["bowl"],
            "optimizers": [{"name": "de", "population": 10}, "random-search"],
            "budget": {"evaluations": 300},
            "seeds": 8,
        }
        (path := tmp_path / "study.yaml").write_text(yaml.safe_dump(study | changes, sort_keys=False))
        return path

    return write
