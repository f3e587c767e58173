import pytest

from metaopt_problems.table import read_table


@pytest.fixture
def table_of(tmp_path):
    def read(content, **options):
        path = tmp_path / "log.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return read
