"""A long text as a list of pieces that end with a line.

One emoji makes Python spend four bytes on every character of a string, and each change copies all of it.
"""

from collections.abc import Iterable, Iterator

SIZE = 2**16


def of(chunks: Iterable[str]) -> Iterator[str]:
    """All but the last end in a line feed and have at least `SIZE` characters. The last may be empty."""
    held: list[str] = []
    size = 0
    for chunk in chunks:
        start = 0
        while end := chunk.find("\n", start + max(SIZE - size, 0)) + 1:
            yield "".join([*held, chunk[start:end]])
            held, size, start = [], 0, end
        held.append(chunk[start:])
        size += len(held[-1])
    yield "".join(held)
