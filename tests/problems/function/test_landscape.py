from math import e, pi

import numpy as np
import pytest

from gdviz.errors import InputError
from gdviz.formulas.formula import parse_formula
from gdviz.problems.function.landscape import survey
from gdviz.problems.function.search import Ending, follow_downhill, kind_of_point
from gdviz.problems.function.view import default_start, default_view

DOUBLE_WELL = "x^4 - 3x^2 + x"
DEEP, _, SHALLOW = np.sort(np.roots([4, 0, -6, 1]).real)
ROSENBROCK = "(1-x)^2 + 100(y-x^2)^2"
HIMMELBLAU = "(x^2+y-11)^2 + (x+y^2-7)^2"
PITS = "20 + x^2 + y^2 - 10cos(2pi x) - 10cos(2pi y)"


def settle(formula, start):
    return follow_downhill(formula, start).minimum


def surveyed(text, low=-3.0, high=4.0):
    formula = parse_formula(text)
    return survey(formula, ((low, high),) * len(formula.variables))


def test_values_lie_on_the_axes_with_y_first():
    landscape = survey(parse_formula("x + 10ln(y)"), ((0, 1), (-1, 3)))
    x, y = landscape.axes
    assert (len(x), x[0], x[-1], y[0], y[-1]) == (80, 0, 1, -1, 3)
    np.testing.assert_allclose(landscape.values[y > 0], x + 10 * np.log(y[y > 0, None]))
    assert np.isnan(landscape.values[y <= 0]).all()
    assert landscape.has_gaps


@pytest.mark.parametrize(
    ("text", "minima"),
    [
        ("x^2 + 5", [[0]]),
        (DOUBLE_WELL, [[DEEP], [SHALLOW]]),
        ("(x - 1)^4 + 5", [[1]]),
        ("x^20 + 5", [[0]]),
        ("|x - pi|", [[pi]]),
        ("sqrt|x - 1|", [[1]]),
        ("x ln x", [[1 / e]]),
        ("x + 1/x", [[1]]),
        (ROSENBROCK, [[1, 1]]),
        ("x^2 + 10000y^2", [[0, 0]]),
        ("x^4 + y^2", [[0, 0]]),
        ("|x + 2y - 1| + 0.1|x - y|", [[1 / 3, 1 / 3]]),
        ("sqrt((x-1)^2 + (y-2)^2)", [[1, 2]]),
    ],
)
def test_minima_are_exact_and_lowest_first(text, minima):
    landscape = surveyed(text)
    np.testing.assert_allclose(landscape.minima, minima, atol=1e-11)
    assert not landscape.is_floor.any()


def test_a_minimum_in_a_curved_crease_is_found():
    np.testing.assert_allclose(surveyed("10|y - x^2| + (1-x)^2").minima, [[1, 1]], atol=1e-5)


@pytest.mark.parametrize("half", [1.5, 2, 5, 10, 30])
def test_rosenbrock_has_one_minimum_in_any_view(half):
    np.testing.assert_allclose(surveyed(ROSENBROCK, -half, half).minima, [[1, 1]], atol=1e-10)


def test_himmelblau_has_its_four_roots():
    landscape = surveyed(HIMMELBLAU, -5, 5)
    x = np.sort(np.roots([1, 0, -22, 1, 114]).real)  # From y = 11 − x² and x + y² = 7.
    np.testing.assert_allclose(sorted(landscape.minima.tolist()), np.column_stack([x, 11 - x**2]), atol=1e-11)
    assert "not convex, with 4 local minima" in landscape.summary


def test_a_field_of_pits_has_one_by_each_whole_point():
    landscape = surveyed(PITS, -4.4, 4.4)
    assert sorted(np.round(landscape.minima).tolist()) == [[x, y] for x in range(-4, 5) for y in range(-4, 5)]
    assert landscape.minima[0].tolist() == [0, 0]
    assert (np.diff(landscape.minima_values) >= 0).all()


@pytest.mark.parametrize("text", ["(x+y)^2", "(x - 0.37y)^2", "|x + 2y|", "(x^2 + y^2 - 1)^2", "x^2y^2", "relu(x)"])
def test_a_trough_is_one_floor(text):
    landscape = surveyed(text)
    assert landscape.is_floor.tolist() == [True]
    assert landscape.minima_values == pytest.approx([0], abs=1e-12)
    assert "flat floor" in landscape.summary


@pytest.mark.parametrize(
    "text",
    ["x", "x^3", "-1/x^2", "ln|x|", "tan x", "sqrt x", "e^(-100x^2)", "x^2 - y^2", "-1/(x^2 + y^2)", "x^3 + y^2"],
)
def test_poles_edges_and_saddles_are_not_minima(text):
    assert len(surveyed(text).minima) == 0


@pytest.mark.parametrize(
    ("text", "lowest"), [("x", -3), ("x^2 + 5", 5), ("sqrt x", 0), ("x^2 - y^2", -16), ("x + (y - 0.123)^2", -3)]
)
def test_the_lowest_value_counts_the_edges(text, lowest):
    assert surveyed(text).lowest_value == pytest.approx(lowest, abs=1e-12)


@pytest.mark.parametrize("text", ["x^2", "0.1x + 7", "|x|", "e^x", "-ln x", "x - y", "(x+y)^2", "max(|x|, |y|)"])
def test_convex(text):
    assert surveyed(text).convex


@pytest.mark.parametrize("text", ["x^3", "sqrt|x|", "1/x^2", "1 - e^-x^2", ROSENBROCK, "(x - 0.37y)^2 - 0.01y^2"])
def test_not_convex(text):
    assert not surveyed(text).convex


@pytest.mark.parametrize(
    ("text", "kinks"),
    [
        ("|x|", [0]),
        ("|sin x|", [0, pi]),
        ("max(x^2, 1)", [-1, 1]),
        ("cbrt(x - 1)", [1]),
        ("sqrt x", [0]),
        ("sign x", [0]),
        ("sqrt(x^2 + (y-1)^2)", [0, 1]),
        ("|x|^2", []),
        ("x|x|", []),
        ("|x|^1.5", []),
        ("|x^2|", []),
        ("sqrt(x^2 + 0.01)", []),
        ("1/x", []),
    ],
)
def test_kinks_are_the_points_really_without_a_slope(text, kinks):
    np.testing.assert_allclose(surveyed(text).kinks.ravel(), kinks, atol=1e-9)


def test_a_crease_is_traced_all_round():
    x, y = surveyed("|x^2 + y^2 - 4|").kinks.T
    np.testing.assert_allclose(np.hypot(x, y), 2, atol=1e-9)
    assert np.diff(np.sort(np.arctan2(y, x))).max() < 0.1


def test_poles_between_grid_points_are_gaps():
    landscape = surveyed("tan x")
    np.testing.assert_allclose(landscape.poles, [[-pi / 2], [pi / 2]])
    assert landscape.has_gaps
    assert not surveyed("1/(1 + x^2)").has_gaps


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("|x + 1|", "is convex, with one minimum. It is not differentiable at x = −1."),
        ("|x| + |y - 1|", "It is not differentiable along x = 0 and y = 1."),
        (DOUBLE_WELL, "is not convex, with 2 local minima. It is differentiable throughout."),
        ("1/x", "no minimum inside it. It is undefined at x = 0."),
        ("sin(12x)sin(12y)", "with at least"),
        ("x^2 + 16/x", "one minimum. It is undefined at x = 0. It falls without bound there."),
        ("sin(1/x)", "local minima. It is undefined at x = 0.$"),
        ("ln x", "It falls without bound at x = 0."),
        ("x^(2/3)", "with one minimum. It is not differentiable at x = 0."),
        ("ln(x - 10)", "no value"),
    ],
)
def test_summary(text, words):
    assert words in surveyed(text).summary + "$"


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        (DOUBLE_WELL, [2], [SHALLOW]),
        (DOUBLE_WELL, [0.1], [DEEP]),
        ("(x - 1e6)^2", [0], [1e6]),
        ("sin x", [1001], [319.5 * pi]),
        ("|x|", [3], [0]),
        ("x^2", [0], [0]),
        (ROSENBROCK, [-1.2, 1], [1, 1]),
        ("x^2 + y^4 - 2y^2", [1, -1e-3], [0, -1]),
    ],
)
def test_settle_finds_the_minimum_downhill(text, start, end):
    assert settle(parse_formula(text), start) == pytest.approx(end, rel=1e-12, abs=1e-11)


def test_settle_ends_where_tiny_steps_do():
    formula = parse_formula(PITS)
    starts = np.random.default_rng(0).uniform(-4, 4, (20, 2))
    points = starts.copy()
    for _ in range(1000):
        points -= 1e-3 * (2 * points + 20 * pi * np.sin(2 * pi * points))
    np.testing.assert_allclose([settle(formula, start) for start in starts], points, atol=1e-9)


def test_settle_leaves_a_maximum_and_stops_on_a_floor():
    assert np.abs(settle(parse_formula("cos x"), [0])) == pytest.approx([pi])
    assert -0.1 < settle(parse_formula("relu x"), [2])[0] <= 0


@pytest.mark.parametrize(
    ("text", "start"),
    [
        *[(text, [1]) for text in ("x", "-x^2", "e^x", "ln x", "1/x", "-1/x^2", "sqrt x", "-sigmoid x", "ln|x|")],
        ("x^3", [-1]),
        ("ln x", [-1]),
        ("x^2 - y^2", [1, 0]),
        ("e^x + y^2", [1, 1]),
        ("|y - x^2| - x", [0, 0]),
    ],
)
def test_settle_finds_nothing_at_the_end_of_an_endless_slope(text, start):
    assert settle(parse_formula(text), start) is None


@pytest.mark.parametrize(
    ("text", "point", "kind"),
    [
        ("x^4", [0], "minimum"),
        ("x^4 + 5", [0.02], "minimum"),
        ("|x|", [0], "minimum"),
        ("relu x", [-1], "minimum"),
        ("(x + y)^2", [1, -1 + 1e-7], "minimum"),
        ("x^2 - 2xy + y^2", [3.1, 3.1], "minimum"),
        (ROSENBROCK, [0.999, 0.998], "minimum"),
        ("x^3", [0], "saddle"),
        ("x^3 + 5", [1e-3], "saddle"),
        ("-x^4", [0], "saddle"),
        ("cos(20x)", [1e-12], "saddle"),
        ("x^2 - y^2", [0, 0], "saddle"),
        ("x^3 + y^2", [0, 0], "saddle"),
        ("1000(x - 0.37y)^2 - 0.01y^2", [0, 0], "saddle"),
        ("-1/x^2", [1e-9], "saddle"),
    ],
)
def test_kind_of_point(text, point, kind):
    assert kind_of_point(parse_formula(text), point, 6.0) == kind


def test_the_view_of_a_bowl_is_centred_on_it():
    assert default_view(parse_formula("x^2 + 5"), [6]) == ((-7.5, 7.5),)
    assert default_view(parse_formula("x^2 + 10y^2"), [4, 1]) == ((-5, 5), (-5, 5))


@pytest.mark.parametrize(
    ("text", "start", "wanted", "widest"),
    [
        ("(x - 100)^2", [0], [[100]], 300),
        (DOUBLE_WELL, [2], [[DEEP], [SHALLOW]], 6),
        (DOUBLE_WELL, [-2], [[DEEP], [SHALLOW]], 6),
        ("sin x", [1], [[-pi / 2], [3 * pi / 2]], 30),
        ("x^2", [0], [[-1], [1]], 10),
        ("x^2 - y^2", [1, 0], [[0, 0]], 10),
        (HIMMELBLAU, [0, 0], [[3, 2], [-2.8, 3.1], [-3.8, -3.3], [3.6, -1.8]], 12),
    ],
)
def test_the_view_holds_the_start_and_what_matters_near_it(text, start, wanted, widest):
    low, high = np.array(default_view(parse_formula(text), start)).T
    assert ((low < [start, *wanted]) & (high > [start, *wanted])).all()
    assert (high - low < widest).all()


def test_the_view_stays_mostly_in_the_domain():
    ((low, high),) = default_view(parse_formula("ln x"), [2])
    assert -0.1 * high < low <= 0


@pytest.mark.parametrize("text", ["(x - 2)^2", "ln(-x)", "asin(100x)", "sqrt(1 - (x - 50)^2)", "ln(y - x - 9)"])
def test_the_default_start_is_on_a_slope_in_the_domain(text):
    formula = parse_formula(text)
    start = default_start(formula)
    assert formula.domain_fault(start) is None
    assert np.abs(formula.gradient_at(start)).max() > 1e-3


def test_a_formula_with_no_domain_has_no_start():
    with pytest.raises(InputError, match="needs -1 - x\\^2 above 0"):
        default_start(parse_formula("ln(-1 - x^2)"))


@pytest.mark.parametrize("half", [20, 100, 1000, 10000])
def test_a_wide_view_finds_the_deepest_pit_and_does_not_claim_to_have_counted_them(half):
    landscape = surveyed(PITS, -half, 1.3 * half)
    np.testing.assert_allclose(landscape.minima[0], [0, 0], atol=1e-9)
    assert "not convex, with at least" in landscape.summary


@pytest.mark.parametrize(
    ("text", "start", "ending"),
    [
        ("sqrt x", 2, Ending.EDGE),
        ("asin x", 0.5, Ending.EDGE),
        ("ln x", 2, Ending.POLE),
        ("1/x", -2, Ending.POLE),
        ("x^2 + 16/x", -3, Ending.POLE),
        ("1/x", 2, Ending.ENDLESS),
        ("-e^x", 2, Ending.ENDLESS),
        ("1/x - e^x", 2, Ending.ENDLESS),
        ("x^(2/3)", -2, Ending.MINIMUM),
        ("x^1000", 1, Ending.MINIMUM),
        ("sin(x)cos(y)", [3.42, -0.38], Ending.MINIMUM),
    ],
)
def test_how_the_way_down_ends(text, start, ending):
    assert follow_downhill(parse_formula(text), np.ravel(start)).ending is ending


@pytest.mark.parametrize(("text", "minimum"), [("x/(x^2 + 1)", [-1]), ("x e^(-x^2 - y^2)", [-(0.5**0.5), 0])])
def test_the_default_start_leads_to_a_minimum(text, minimum):
    formula = parse_formula(text)
    assert settle(formula, default_start(formula)) == pytest.approx(minimum, abs=1e-9)


@pytest.mark.parametrize(
    ("text", "start", "shown", "heights"),
    [
        ("2πr^2 + 2000/r", 2, (2, 5.42), (550, 1800)),
        ("2πr^2 + 2000/r", 20, (5.42, 20), (550, 6000)),
        ("x^2 + 16/x", 3, (2, 3), (11, 20)),
        ("x e^-x", 2, (0, 5), (-0.7, 0.37)),
        ("x^3 - 3x", 2, (-2.1, 2), (-9, 9)),
    ],
)
def test_no_pole_or_wall_dwarfs_the_part_that_matters(text, start, shown, heights):
    formula = parse_formula(text)
    ((low, high),) = default_view(formula, [start])
    values = formula.value_at(np.linspace(low, high, 500)[:, None])
    assert low < shown[0] and shown[1] < high
    assert heights[0] < values.min() and values.max() < heights[1]


@pytest.mark.parametrize("text", ["sin(x) + 0.1x^2", "(x - 2.01)^2"])
def test_the_default_start_is_not_beside_a_hilltop_or_a_pit(text):
    formula = parse_formula(text)
    assert abs(formula.gradient_at(default_start(formula))[0]) > 0.3
