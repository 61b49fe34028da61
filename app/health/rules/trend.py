"""Whether a test fails more than it did."""

from math import exp, lgamma, log

LATELY, BEFORE = 14, 28
"""Days."""
_FEWEST = 3
_LUCK = 0.05
_RISE = 1.5


def is_worse(lately: int, before: int, chances_lately: float, chances_before: float) -> bool:
    """From its failures in two periods, and the runs or days that each had."""
    if lately < _FEWEST or not (chances_lately and chances_before):
        return False
    if lately / chances_lately < _RISE * before / chances_before:
        return False
    total, share = lately + before, chances_lately / (chances_lately + chances_before)
    ways = ((k, lgamma(total + 1) - lgamma(k + 1) - lgamma(total - k + 1)) for k in range(lately, total + 1))
    return sum(exp(n + k * log(share) + (total - k) * log(1 - share)) for k, n in ways) < _LUCK
