"""The one resource: a home, locked for the length of a run."""

from collections.abc import Iterator

import dagster as dg

from ..models.onnx import cluster
from ..store.home import Home
from ..store.stages import Build, open_build


class HomeResource(dg.ConfigurableResource[Build]):
    """The memlens home that a run reads its settings from and writes to."""

    path: str | None = None
    """By default MEMLENS_HOME, else the user's data folder."""
    confirm_deleted: list[str] = []
    """Corpora whose files are known to have been deleted on purpose."""
    rebuild: bool = False
    """Start the warehouse afresh. Vectors and the journal are kept."""
    refit_topics: bool = False
    """Fit topics again, however little has changed."""

    def create_resource(self, context: dg.InitResourceContext) -> Iterator[Build]:  # pyright: ignore
        home, job = Home.locate(self.path), context.run and context.run.job_name
        with (
            open_build(home, tuple(self.confirm_deleted), self.rebuild, self.refit_topics, job) as build,
            cluster.attached(build.settings.ray),
        ):
            yield build
