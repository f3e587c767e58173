import os
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from metaopt.core import catalog

settings.register_profile("default", deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
settings.load_profile("default")
# A background job inherits an ignored Ctrl-C, and would pass that on to the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
# Containers often forbid caches of bytecode, and then each command that a test starts compiles scipy anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False


@pytest.fixture(scope="session")
def data():
    if "METAOPT_DATA" not in os.environ:
        pytest.skip("METAOPT_DATA does not name the folder of real networks and tables")
    return Path(os.environ["METAOPT_DATA"])


@pytest.fixture
def own_registry():
    """Forgets the local plugins that a test loads."""
    yield
    catalog.claims.cache_clear()


@pytest.fixture
def no_figures(monkeypatch):
    """For tests of folders, which would spend most of their time drawing."""
    for plots in ("overall_plots", "problem_plots"):
        monkeypatch.setattr(f"metaopt.study.report.study_page.{plots}", lambda *_: [])
