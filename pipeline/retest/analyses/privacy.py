"""Which groups of people are too small to be described."""

from collections.abc import Mapping
from typing import TypeVar

FEWEST_DESCRIBED = 5

Group = TypeVar("Group")


def too_small(sizes: Mapping[Group, int], ungrouped: int = 0) -> tuple[list[Group], list[Group]]:
    """The groups of a few people, and any other whose counts would let theirs be found by subtraction."""
    small = [group for group, size in sizes.items() if 0 < size < FEWEST_DESCRIBED]
    others = sorted(
        (group for group, size in sizes.items() if size >= FEWEST_DESCRIBED), key=sizes.__getitem__
    )
    hidden = sum(sizes[group] for group in small) + ungrouped
    return small, others[:1] if small and hidden < FEWEST_DESCRIBED else []
