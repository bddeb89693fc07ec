"""The sandwich covariance, its correction for small samples, and the df that the correction leaves."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from retest.stats.arrays import Floats
from retest.stats.models.design import Chunk, outer_sum
from retest.stats.models.equations import Equations
from retest.stats.models.linearised import Linearised
from retest.stats.subspaces import along, unit_rows

# With more people than this, the covariances of their residuals are bounded and not added pair by pair.
_MOST_PEOPLE_PAIRED = 1000
_MOST_LANCZOS_STEPS = 20
_FULL_LEVERAGE = 1 - 1e-7


@dataclass(frozen=True)
class Sandwich:
    """The covariance of the coefficients that move along `basis`, at the point of `equations`."""

    equations: Equations
    basis: Floats

    @cached_property
    def root(self) -> Floats:
        """M, such that M'M is the model-based covariance and the information is I in M's coordinates."""
        lower = np.linalg.cholesky(along(self.equations.information, self.basis))
        return np.asarray(np.linalg.solve(lower, self.basis), float)

    @cached_property
    def step(self) -> Floats:
        """The scoring step, which is nil at the solution. Residuals are taken after it."""
        return self.root @ self.equations.score @ self.root

    def influences(self, *, corrected: bool) -> Iterator[tuple[Floats, Floats]]:
        """People's scores u in M's coordinates, with their counts. Corrected, they are (I − G)^(-1/2) u.

        G is the person's share of the information. This is the correction of Bell and McCaffrey (2002), CR2.
        """

        def influence(part: Linearised) -> tuple[Floats, Floats]:
            scores = self.root @ part.scores_after(self.step)
            return (
                _unshrunk(scores, self.root, part.information_times) if corrected else scores
            ), part.chunk.counts

        return self.equations.over(influence)

    def unshrunk(self, chunk: Chunk, scores: Floats) -> Floats:
        """The same correction for another model's scores of these people, in the design's coordinates."""
        part = self.equations.part(chunk)
        return self._root_inverse @ _unshrunk(self.root @ scores, self.root, part.information_times)

    @cached_property
    def _root_inverse(self) -> Floats:
        return self.equations.information @ self.root.T

    def covariance(self, *, corrected: bool) -> Floats:
        if survey := self.equations.model.design.survey:
            scores = np.hstack([scores for scores, _ in self.influences(corrected=corrected)])
            deviations = survey.deviations(scores.T) @ self.root
            return deviations.T @ deviations
        meat = np.zeros((len(self.root), len(self.root)))
        for scores, counts in self.influences(corrected=corrected):
            meat += outer_sum(scores, counts)
        return self.root.T @ meat @ self.root

    def whitened(self, contrasts: Floats) -> Floats:
        """The same hypothesis, in contrasts whose model-based covariance is I."""
        upper = np.linalg.qr(self.root @ contrasts.T).R
        return np.asarray(np.linalg.solve(upper.T, contrasts), np.float64)

    def degrees(self, contrasts: Floats) -> Floats:
        """The df of each contrast's t."""
        return self._degrees(contrasts, [1] * len(contrasts), np.ones(len(contrasts)))

    def term_degrees(self, terms: Sequence[Floats], repeats: Sequence[float]) -> tuple[Floats, Floats]:
        """For the contrasts of each term, the df of their mean variance and those of their whole sandwich.

        The latter are of a Wishart matrix that varies as much (Tipton and Pustejovsky 2015).
        """
        sizes, within = [len(rows) for rows in terms], np.array(repeats, float)
        df = self._degrees(np.concatenate([self.whitened(rows) for rows in terms]), sizes, within)
        if self.equations.model.design.survey:
            return df, df
        return df, df * (1 + 1 / np.array(sizes)) / (1 + 1 / within)

    def _degrees(self, contrasts: Floats, sizes: Sequence[int], repeats: Floats) -> Floats:
        """The df of the mean variance of each run of `sizes` contrasts, under the working model.

        The variance estimate is a sum of chi-squares with weights λ (Bell and McCaffrey 2002). A person
        with the share w of it has λ = w + Σ w' c², over the others' shares w' and the correlations c of
        their residuals. Between people, c comes from their hat matrix. Within people it is that of a
        weighted mean, of which a run holds size / `repeats`.

        Satterthwaite's df is 1 over the mean of λ. For a single contrast that fits the tail badly when three
        people are compared with forty, whose small λ keep the estimate from 0, so its mean is the geometric.
        A survey has its own df, less those lost as a few clusters come to hold the contrast's information.
        """
        whitened = unit_rows(contrasts @ self.root.T)
        size, starts = np.array(sizes)[:, None], np.cumsum(sizes) - sizes
        directions = whitened @ self.root
        if survey := self.equations.model.design.survey:
            shares = np.hstack([*self.equations.over(lambda part: part.information_along(directions))])
            return survey.working_df(np.add.reduceat(np.abs(shares), starts).T + 1e-12)
        paired = self.equations.model.design.people <= _MOST_PEOPLE_PAIRED

        def people(part: Linearised) -> tuple[Floats, Floats, Floats]:
            return self.root @ part.mean_rows(), part.information_along(directions), part.chunk.counts

        def weighed(rows: Floats, shares: Floats, counts: Floats) -> Floats:
            leverage, between = (rows**2).sum(0), (whitened @ rows) ** 2
            if len(sizes) < len(contrasts):
                shares, between = (np.add.reduceat(each, starts) / size for each in (shares, between))
            within = shares - between
            own = np.minimum(within * size / repeats[:, None], 0.5)
            between /= np.where(leverage < _FULL_LEVERAGE, 1 - leverage, np.inf)
            others = (between * counts) @ (rows.T @ rows) ** 2 if paired else between * leverage
            shared = within**2 * own / (1 - own) + between * (others - between * leverage**2)
            shares = np.maximum(shares, 1e-30)
            weights = shares + np.maximum(shared, 0) / shares
            return np.asarray((shares * np.where(size > 1, weights, np.log(weights))) @ counts)

        if paired:
            total = weighed(*map(np.hstack, zip(*self.equations.over(people), strict=True)))
        else:
            total = sum(self.equations.over(lambda part: weighed(*people(part))), np.zeros(len(sizes)))
        mean = np.where(size[:, 0] > 1, total, np.exp(total))
        return np.maximum((1 / mean).round(9), 1)


def _unshrunk(scores: Floats, root: Floats, information_times: Callable[[Floats], Floats]) -> Floats:
    """(I − G)^(-1/2) u for each person's column u, by Lanczos's method, which never forms G.

    G has few distinct eigenvalues, so a few products with it suffice.
    """
    lengths = np.linalg.norm(scores, axis=0)
    vectors = [scores / np.maximum(lengths, 1e-300)]
    diagonal, below, error = [], [], np.ones(len(lengths))
    while True:
        image = root @ information_times(root.T @ vectors[-1])
        diagonal.append(np.einsum("cp,cp->p", image, vectors[-1]))
        for vector in vectors:
            image -= vector * np.einsum("cp,cp->p", image, vector)
        rest = np.linalg.norm(image, axis=0)
        error *= rest
        if error.max() < 1e-9 or len(vectors) == _MOST_LANCZOS_STEPS:
            break
        below.append(np.where(rest > 1e-10, rest, 0))
        vectors.append(image / np.where(rest > 1e-10, rest, np.inf))
    at = np.arange(len(vectors))
    tridiagonal = np.zeros((len(lengths), len(at), len(at)))
    tridiagonal[:, at, at], tridiagonal[:, at[1:], at[:-1]] = np.transpose(diagonal), np.transpose(below)
    leverages, axes = np.linalg.eigh(tridiagonal)
    stretch = np.where(leverages < _FULL_LEVERAGE, 1 - leverages, np.inf) ** -0.5
    weights = np.einsum("pke,pe->kp", axes, stretch * axes[:, 0]) * lengths
    return sum(
        (vector * weight for vector, weight in zip(vectors, weights, strict=True)), np.zeros(scores.shape)
    )
