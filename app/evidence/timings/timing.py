"""The result of reading timings."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Timing:
    """How long one thing took, and how long it took before if the text says so."""

    name: str
    before: float | None
    after: float
    unit: str
    tool: str
    ordered: bool = False
    """The text says which run is the earlier. If not, `before` is just the faster run."""
    before_label: str | None = None
    after_label: str | None = None
    before_allocations: int | None = None
    after_allocations: int | None = None

    @property
    def ratio(self) -> float | None:
        """`after` over `before`, to three figures: above 1 is slower."""
        return float(f"{self.after / self.before:.3g}") if self.before else None

    def to_json(self) -> dict[str, object]:
        """The public shape. Labels and allocations appear only where they are known."""
        optional = ("before_label", "after_label", "before_allocations", "after_allocations")
        always = ("name", "before", "after", "unit", "ratio", "tool", "ordered")
        return {
            key: value
            for key in always + optional
            if (value := getattr(self, key)) is not None or key in always
        }
