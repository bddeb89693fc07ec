import pytest
from lxml import etree

from retest.render.figures import draw
from retest.render.figures.forest import caption, forest
from retest.results.figures import Figure, Intervals, Point


def items(number):
    return [Point(f"item {n}", n / number, n / number - 0.1, n / number + 0.1) for n in range(number)]


def test_a_picture_labels_every_item():
    points = items(57)
    drawn = set(etree.fromstring(draw(Intervals(points, "Kappa"), "svg")).itertext())
    assert {point.label for point in points} <= drawn


def test_past_the_limit_both_ends_and_the_summary_stay_and_the_caption_says_so():
    points = items(300)
    plot = Intervals([*points[:150], Point("Pooled", 0.5, summary=True), *points[150:]], "Kappa")
    labels = [point.label for point in forest(plot, 30).points]
    assert labels == [*(p.label for p in points[:100]), "Pooled", *(p.label for p in points[200:])]
    assert "Of 301 rows, 100 in the middle are left out." in caption(Figure("", "Kappa.", plot))
    assert caption(Figure("", "Kappa.", Intervals(points[:200], "Kappa"))) == "Kappa."


@pytest.mark.parametrize(("log", "values"), [(False, (0.4, 0.2, 0.8, 0.6)), (True, (2, 0.5, 10, 1))])
def test_estimates_limits_and_the_reference_lie_at_their_ticks(log, values):
    placed = forest(Intervals([Point("a", *values[:3])], "", values[3], log=log), 30)
    (point,) = placed.points
    assert [point.estimate, point.low, point.high, placed.reference] == [placed.ticks[str(v)] for v in values]
    assert 0 < point.low < point.estimate < point.high < 100


def test_an_open_interval_runs_to_the_edge_and_what_has_no_place_is_not_drawn():
    points = [Point("a", 0, 0, 4), Point("b", float("inf"), 2), Point("c", None)]
    first, second, third = forest(Intervals(points, "", 1, log=True), 30).points
    assert (first.estimate, first.low, second.estimate, second.high) == (None, 0, None, 100)
    assert third == Point("c", None)


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("values", [(None,), (1,), (1, 1e-300, 1e300), (1, 0.99999, 1.00001), (1e200, 1e150)])
def test_any_range_can_be_drawn(values, log):
    plot = Intervals([Point("a", *values)], "", log=log)
    assert all(0 <= place <= 100 for place in forest(plot, 30).ticks.values())
    assert draw(plot, "png").startswith(b"\x89PNG")
