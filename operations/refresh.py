"""Make an edit searchable at once, for a server that follows it with a whole run."""

from ..models.onnx import cluster
from ..store.home import Home
from ..store.stages import open_build, run_stages
from .publication import publish
from .stages import INDEX_STAGES


def refresh_index(home: Home) -> None:
    """Do the work of the job `index`, without the seconds that Dagster takes to record a run."""
    with open_build(home, job="index") as build, cluster.attached(build.settings.ray):
        run_stages(build, INDEX_STAGES)
        publish(build)
