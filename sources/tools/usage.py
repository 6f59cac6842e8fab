"""Add up the tokens and cost of the model calls that led to a reply."""

from ..records import Message

_LARGEST_COUNT = 10**12


def count(*values: object) -> int:
    """Sum the values that are plausible counts."""
    return sum(value for value in values if type(value) is int and 0 <= value < _LARGEST_COUNT)


class Meter:
    """A call that only uses tools writes no message, so its usage is carried to the next reply."""

    def __init__(self) -> None:
        self._calls = self._input = self._output = 0
        self._cost: float | None = None
        self._last: tuple[str | None, int, int] = (None, 0, 0)

    def add(self, input_tokens: int, output_tokens: int, cost: object = None, call_id: str | None = None) -> None:
        """Claude Code repeats a call's usage, as it grows, on each row of that call."""
        if not (input_tokens or output_tokens):
            return
        last_id, last_input, last_output = self._last
        if call_id is None or call_id != last_id:
            self._calls += 1
            last_input = last_output = 0
        self._input += max(0, input_tokens - last_input)
        self._output += max(0, output_tokens - last_output)
        self._last = (call_id, max(input_tokens, last_input), max(output_tokens, last_output))
        if isinstance(cost, int | float) and 0 <= cost < _LARGEST_COUNT:
            self._cost = (self._cost or 0.0) + cost

    def charge(self, reply: Message) -> None:
        if self._input or self._output:
            reply.model_calls = (reply.model_calls or 0) + self._calls
            reply.input_tokens = (reply.input_tokens or 0) + self._input
            reply.output_tokens = (reply.output_tokens or 0) + self._output
            reply.cost = self._cost
            self._calls = self._input = self._output = 0
            self._cost = None
