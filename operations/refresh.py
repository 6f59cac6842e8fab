"""Make an edit searchable at once, for a server that follows it with a whole run."""

from ..models.onnx import cluster
from ..store.home import Home
from ..store.stages import open_build
from .publication import publish
from .stages import INDEX_STAGES


def refresh_index(home: Home) -> None:
    """Do the work of the job `index`, without the seconds that Dagster takes to record a run."""
    with open_build(home, job="index") as build, cluster.attached(build.settings.ray):
        for stage in INDEX_STAGES:
            stage.run(build)
        publish(build)
