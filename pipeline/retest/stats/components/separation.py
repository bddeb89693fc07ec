"""Which variance components a design can tell apart."""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np

from retest.stats.arrays import Floats
from retest.stats.components.layout import ERROR, Answers, facets_of, holds_subject
from retest.stats.subspaces import dependencies

# The cost of a crossed term is the cube of its levels.
MOST_LEVELS = 3000


def separable(answers: Answers, terms: Sequence[str]) -> dict[str, list[str]]:
    """The terms that can be fitted, and `error`, each with the others whose variance it then holds.

    Two cannot be told apart if they add the same pattern to the covariances. The subject's own are kept.
    """
    crossed = [term for term in terms if not holds_subject(term)]
    crowded = [term for term in crossed if answers.levels(term).max() >= MOST_LEVELS]
    order = [ERROR, *filter(holds_subject, terms), *(term for term in crossed if term not in crowded)]
    kept, free = dependencies(_overlaps(answers, order), range(len(order)))
    held = {order[j]: [order[k] for k, weights in free.items() if abs(weights[j]) > 1e-6] for j in kept}
    for term in crowded:
        held.get(f"subject:{term}", held[ERROR]).append(term)
    return {term: held[term] for term in (*terms, ERROR) if term in held}


def _overlaps(answers: Answers, terms: Sequence[str]) -> Floats:
    """tr(A B) of each two terms' patterns of covariance, with the mean taken out."""
    weights, total = answers.weights, answers.weights.sum()

    def sizes(*among: str) -> Floats:
        """How many answers share each one's level of all these terms."""
        own = any(map(holds_subject, among))
        names = sorted({name for term in among for name in facets_of(term)})
        levels = answers.levels(ERROR if ERROR in among else ":".join(["subject"] * own + names))
        return np.asarray(np.bincount(levels, None if own else weights)[levels], float)

    alone, overlaps = [sizes(term) for term in terms], np.empty((len(terms), len(terms)))
    for j, k in combinations_with_replacement(range(len(terms)), 2):
        shared = weights @ (sizes(terms[j], terms[k]) - 2 * alone[j] * alone[k] / total)
        overlaps[j, k] = overlaps[k, j] = shared + (weights @ alone[j]) * (weights @ alone[k]) / total**2
    return overlaps
