"""An expectation with a class of its own. `expectations.toml` in the home turns it on."""

from great_expectations.expectations import ExpectColumnValuesToNotMatchRegex


class ExpectNoShouting(ExpectColumnValuesToNotMatchRegex):
    column: str = "text"
    regex: str = r"[A-Z]{4,} [A-Z]{4,}"
