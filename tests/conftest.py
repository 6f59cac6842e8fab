import gc
import os

import pytest
from chromium import launched
from filelock import FileLock
from helpers import EXAMPLE, Project
from hypothesis import HealthCheck, Phase, settings
from judge_servers import ModelServer

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.explicit, Phase.generate],
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# As the command line does. Dagster's objects would otherwise be walked over and over.
gc.freeze()
gc.set_threshold(200_000, 20, 20)


@pytest.fixture(scope="session", autouse=True)
def no_real_home(tmp_path_factory):
    os.environ["MEMLENS_HOME"] = str(tmp_path_factory.mktemp("default-home"))
    os.environ["XDG_DATA_HOME"] = str(tmp_path_factory.mktemp("user-data"))


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="module")
def browser():
    with launched() as browser:
        yield browser


@pytest.fixture
def server():
    server = ModelServer()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The example agent after a full run. Tests that write to its journal take a copy."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "demo"
    # It is the slowest fixture by far, so the workers share one.
    with FileLock(f"{folder}.lock"):
        project = Project(folder, EXAMPLE)
        if not project.home.report.exists():
            project.run()
    return project
