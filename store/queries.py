"""What code needs of a database, when any will do."""

from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    import polars as pl

    from .warehouse.database import Parameters


class Queries(Protocol):
    """A view, or the warehouse itself."""

    def frame(self, query: str, parameters: "Parameters" = None) -> "pl.DataFrame": ...
