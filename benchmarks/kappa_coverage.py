"""Coverage and width of the 95% intervals for kappa and its relatives, by seeded simulation.

    python benchmarks/kappa_coverage.py [FAMILY...] [--samples 2000] [--seed 1] [--people 25 50 100 200]

Prints a Markdown table. A sample in which a coefficient does not exist is not counted for it.
"""

import argparse
from collections import defaultdict
from functools import partial
from itertools import product

import numpy as np
from scipy import stats

from retest.stats.agreement.many_occasions import agreement, rater_agreement
from retest.stats.agreement.pooled import pooled_kappa
from retest.stats.agreement.ratings import Ratings
from retest.stats.agreement.two_occasions import cohens_kappa, gwet_ac

KAPPAS = (0.3, 0.5, 0.7, 0.85, 0.95)
INTERVALS = ("small_sample", "wald")
POPULATION = 10**9


def even(size):
    return np.full(size, 1 / size)


def lopsided(size, top):
    return np.array([top, *(1 - top) * even(size - 1)])


def tapering(size):
    shares = 1 / np.arange(1, size + 1)
    return shares / shares.sum()


ORDINAL_MARGINS = [even(3), lopsided(3, 0.7), even(5), tapering(5), lopsided(5, 0.7), even(10), tapering(10)]
MARGINS = [even(2), lopsided(2, 0.7), lopsided(2, 0.85), *ORDINAL_MARGINS, even(33), tapering(33)]


def repeat_or_guess(margin, kappa):
    """The first answer is repeated with probability kappa, and otherwise drawn afresh."""
    return kappa * np.diag(margin) + (1 - kappa) * np.outer(margin, margin)


def near_misses(margin, kappa):
    """Two cuts of a latent normal, the second shifted a little, so that most errors are small."""
    r = np.sin(kappa * np.pi / 2)
    cuts = stats.norm.ppf(np.cumsum(margin)[:-1])
    first = stats.norm.ppf((np.arange(20_000) + 0.5) / 20_000)
    below = stats.norm.cdf((cuts - 0.1 - r * first[:, None]) / np.sqrt(1 - r**2))
    table = np.zeros((len(margin), len(margin)))
    np.add.at(table, np.searchsorted(cuts, first), np.diff(below, prepend=0, append=1))
    return table / table.sum()


def table_cells(rng, samples, people, *, coefficients, margins, model=repeat_or_guess):
    for margin, kappa, n in product(margins, KAPPAS, people):
        population = model(margin, kappa)
        tables = rng.multinomial(n, population.ravel(), samples).reshape(samples, *population.shape)
        for name, function in coefficients.items():
            truth = function(np.round(population * POPULATION)).estimate
            yield name, truth, [limits(function(tables, interval=interval)) for interval in INTERVALS]


def battery_cells(rng, samples, people):
    """Binary items. People are equally careful, differ in care, or are either perfect or careless."""
    samples //= 4  # Each study is a call of its own, where the others are one stack.
    for items, care, kappa, n in product((3, 33), ("equal", "varied", "all or none"), KAPPAS, people):
        shape, rates = (samples, n, items), np.linspace(0.1, 0.8, items)
        repeats = {
            "equal": kappa,
            "varied": rng.beta(4 * kappa, 4 * (1 - kappa), (samples, n, 1)),
            "all or none": rng.random((samples, n, 1)) < kappa,
        }[care]
        first = rng.random(shape) < rates
        second = np.where(rng.random(shape) < repeats, first, rng.random(shape) < rates)
        studies = np.stack([first, second], axis=-1).astype(np.int8)
        found = [
            np.transpose([limits(pooled_kappa(study, categories=2, interval=interval)) for study in studies])
            for interval in INTERVALS
        ]
        yield "Pooled kappa", kappa, found


def rater_cells(rng, samples, people):
    """Each rater sees the true category with probability √kappa, and misses one person in twenty."""
    margins = (even(2), lopsided(2, 0.8), even(5), tapering(5))
    for raters, margin, kappa, n in product((3, 6), margins, KAPPAS, people):
        size, shape = len(margin), (n, samples, raters)
        true = rng.choice(size, (n, samples, 1), p=margin)
        answers = np.where(rng.random(shape) < np.sqrt(kappa), true, rng.choice(size, shape, p=margin))
        answers[rng.random(shape) < 0.05] = -1
        found = [rater_agreement(answers, categories=size, scores=range(size), interval=i) for i in INTERVALS]
        ac1 = gwet_ac(np.round(repeat_or_guess(margin, kappa) * POPULATION)).estimate
        for name, field, truth in (
            ("Fleiss's kappa", "fleiss", kappa),
            ("Conger's kappa", "conger", kappa),
            ("AC1, many raters", "ac1", ac1),
            ("Krippendorff's alpha, nominal", "krippendorff_nominal", kappa),
            ("Krippendorff's alpha, ordinal", "krippendorff_ordinal", kappa),
        ):
            yield name, truth, [limits(getattr(each, field)) for each in found]


def judged(rng, shape, margin, care, hard=0, lean=0):
    """A rater sees the true category with probability `care`, or half that if the subject is `hard`.

    Otherwise they guess, or with probability `lean` give the last category.
    """
    size = len(margin)
    true = rng.choice(size, (*shape[:2], 1), p=margin)
    guess = np.where(rng.random(shape) < lean, size - 1, rng.choice(size, shape, p=margin))
    return np.where(rng.random(shape) < care / (1 + hard), true, guess).astype(np.int8)


def keep_some(rng, answers, kept):
    """Each subject keeps so many of its ratings, chosen at random."""
    return np.where(rng.random(answers.shape).argsort(axis=2) < kept, answers, -1)


def compared(label, population, answers, size, *, sampled_raters=False):
    """The truth is each coefficient's value in a large `population` without gaps."""
    whole, sample = (
        Ratings.from_answers(each, size, np.ones(len(each), int)) for each in (population, answers)
    )
    for name, key in (("Fleiss's kappa", "fleiss"), ("Conger's kappa", "conger"), ("AC1", "ac1")):
        truth = agreement(whole, key, None, "wald").estimate[0]
        found = [
            agreement(sample, key, None, "small_sample", sampled_raters=sampled_raters),
            agreement(sample, key, None, "wald"),
        ]
        yield f"{name}, {label}", truth, list(map(limits, found))


def gap_cells(rng, samples, people):
    """Six raters. Three subjects in ten are hard. Either any subject or the hard ones keep 2 or 3 ratings."""
    for margin, care in product((even(2), lopsided(2, 0.85), tapering(5)), (0.7, 0.85, 0.97)):
        population = judged(rng, (400_000, 1, 6), margin, care, rng.random((400_000, 1, 1)) < 0.3)
        for n, label in product(people, ("gaps", "hard cases unrated")):
            hard, unlucky = rng.random((2, n, samples, 1)) < [[[[0.3]]], [[[0.7]]]]
            kept = np.where(unlucky if label == "gaps" else hard, rng.integers(2, 4, hard.shape), 6)
            answers = keep_some(rng, judged(rng, (n, samples, 6), margin, care, hard), kept)
            yield from compared(label, population, answers, len(margin))


def sampled_cells(rng, samples, people):
    """Raters who differ in care and in bias, or are alike. Each subject has all of them, or 2 or 3."""
    samples //= 2
    for margin, care, spread in product((lopsided(2, 0.7), tapering(4)), (0.7, 0.9), (1e4, 40, 12)):

        def rated(shape, raters, margin=margin, care=care, spread=spread):
            own = rng.beta(spread * care, spread * (1 - care), raters)
            return judged(rng, shape, margin, own, lean=rng.beta(spread / 4, spread * 3 / 4, raters))

        population = rated((10**6, 1, 2), (10**6, 1, 2))
        label = "raters alike" if spread > 100 else "raters at random"
        for (raters, kept), n in product(((5, 5), (5, 2), (8, 3), (30, 3)), people):
            answers = keep_some(rng, rated((n, samples, raters), (samples, raters)), kept)
            yield from compared(label, population, answers, len(margin), sampled_raters=True)


def weighted(suffix):
    return {
        f"{name}, {weights}{suffix}": partial(function, weights=weights)
        for name, function in (("Kappa", cohens_kappa), ("AC2", gwet_ac))
        for weights in ("linear", "quadratic")
    }


FAMILIES = {
    "kappa": partial(table_cells, coefficients={"Kappa": cohens_kappa, "AC1": gwet_ac}, margins=MARGINS),
    "weighted": partial(table_cells, coefficients=weighted(""), margins=ORDINAL_MARGINS),
    "near_misses": partial(
        table_cells, coefficients=weighted(", near misses"), margins=ORDINAL_MARGINS, model=near_misses
    ),
    "pooled": battery_cells,
    "raters": rater_cells,
    "gaps": gap_cells,
    "sampled": sampled_cells,
}


def limits(coefficient):
    return coefficient.ci_low, coefficient.ci_high


def coverage_and_width(truth, low, high):
    exists = ~np.isnan(low)
    return np.mean((low[exists] <= truth) & (truth <= high[exists])), np.mean((high - low)[exists])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("families", nargs="*", help=", ".join(FAMILIES))
    parser.add_argument("--samples", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--people", type=int, nargs="+", default=[25, 50, 100, 200])
    arguments = parser.parse_args()
    print("| Coefficient | Cells | Mean coverage | Worst cell | Wald, mean | Wald, worst | Width ratio |")
    print("| --- |" + " --: |" * 6)
    for family in arguments.families or FAMILIES:
        cells = defaultdict(list)
        rng = np.random.default_rng(arguments.seed)
        for name, truth, found in FAMILIES[family](rng, arguments.samples, arguments.people):
            cells[name].append([coverage_and_width(truth, *each) for each in found])
        for name, results in cells.items():
            (ours, our_width), (wald, wald_width) = np.transpose(results, (1, 2, 0))
            shares = " | ".join(
                f"{share:.1%}" for share in (ours.mean(), ours.min(), wald.mean(), wald.min())
            )
            print(
                f"| {name} | {len(results)} | {shares} | {np.mean(our_width / wald_width):.2f} |", flush=True
            )


if __name__ == "__main__":
    main()
