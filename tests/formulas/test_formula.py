import math
import random
import re
from math import cos, exp, log, pi, sin, sqrt

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gdviz.engine.fast.tape import evaluate
from gdviz.errors import InputError
from gdviz.formulas.formula import parse_formula

X, Y = 0.7, 1.3

READINGS = {
    "x^2 + 5": X**2 + 5,
    "x**2 + 5": X**2 + 5,
    "2.1x^2": 2.1 * X**2,
    "-x^2": -(X**2),
    "2^x^2": 2 ** (X**2),
    "2(x+1)": 2 * (X + 1),
    "(x-1)(x+2)": (X - 1) * (X + 2),
    "[x+1]^{2}": (X + 1) ** 2,
    "xy": X * Y,
    "x y": X * Y,
    "x^2y": X**2 * Y,
    "xy(x+y)": X * Y * (X + Y),
    "1/2x": X / 2,
    "e^2x": np.exp(2 * X),
    "e^-0.5x^2": np.exp(-0.5 * X**2),
    "e^2 x": np.exp(2) * X,
    "x/y/2 - x - -y": X / Y / 2 - X + Y,
    "3sin(x)": 3 * sin(X),
    "xsinx": X * sin(X),
    "sin 2x + 1": sin(2 * X) + 1,
    "sin x cos y": sin(X) * cos(Y),
    "sin x^2": sin(X**2),
    "sin(x)^2": sin(X) ** 2,
    "sin^2(x)": sin(X) ** 2,
    "cos²x": cos(X) ** 2,
    "sin⁻¹(x)": math.asin(X),
    "SIN(x) + Cos(x)": sin(X) + cos(X),
    "np.sin(x) + math.pi": sin(X) + pi,
    "tan x + sec x + csc x + cot x": math.tan(X) + 1 / cos(X) + 1 / sin(X) + 1 / math.tan(X),
    "arcsin x + 2acos x + 3atan x": math.asin(X) + 2 * math.acos(X) + 3 * math.atan(X),
    "sinh x + 2cosh x + 3tanh x": math.sinh(X) + 2 * math.cosh(X) + 3 * math.tanh(X),
    "asinh x + 2acosh y + 3atanh x": math.asinh(X) + 2 * math.acosh(Y) + 3 * math.atanh(X),
    "||x - 2| - 3|": abs(abs(X - 2) - 3),
    "2|x||y - 2|": 2 * X * abs(Y - 2),
    "ln x + log(y)": log(X) + log(Y),
    "log2(x) + log10(y) + log(x, 3) + log₂y": math.log2(X) + math.log10(Y) + log(X, 3) + math.log2(Y),
    "log(x, y)": log(X, Y),
    "xe^x": X * exp(X),
    "e^-x^2": exp(-(X**2)),
    "e⁻ˣ + exp(y)": exp(-X) + exp(Y),
    "1e-3x": 0.001 * X,
    "2e - x": 2 * math.e - X,
    "2pix + πy": 2 * pi * X + pi * Y,
    "√x + √(x+y) + cbrt(-x)": sqrt(X) + sqrt(X + Y) - X ** (1 / 3),
    "x² − 3×x·y÷2 + y³ + x⁻¹": X**2 - 3 * X * Y / 2 + Y**3 + 1 / X,
    "½𝑥²\u00a0+ 1": X**2 / 2 + 1,
    "min(x, y) + 2max(x, y, 1)": X + 2 * Y,
    "sigmoid(x) + relu(y) + relu(-x)": 1 / (1 + exp(-X)) + Y,
    "x^y + x^x + x^pi + pow(y, 2.5)": X**Y + X**X + X**pi + Y**2.5,
    "x^5 + y^7 + (2x)^12": X**5 + Y**7 + (2 * X) ** 12,
}


def central_differences(formula, point, step=1e-6):
    nudges = step * np.eye(len(point))
    return (formula.value_at(point + nudges) - formula.value_at(point - nudges)) / (2 * step)


@pytest.mark.parametrize(("text", "expected"), READINGS.items(), ids=list(READINGS))
def test_formulas_are_read_as_people_write_them(text, expected):
    formula = parse_formula(text)
    point = np.array([X, Y][: len(formula.variables)])
    assert formula.value_at(point) == pytest.approx(expected, rel=1e-13)
    assert formula.gradient_at(point) == pytest.approx(central_differences(formula, point), rel=1e-6, abs=1e-8)


@pytest.mark.parametrize(
    ("text", "variables"),
    [
        ("y^2 + x", ("x", "y")),
        ("f(y, x) = x + 2y", ("y", "x")),
        ("f(x, y) = x^2", ("x", "y")),
        ("y = x^2", ("x",)),
        ("z = xy", ("x", "y")),
        ("J(θ) = theta^2", ("θ",)),
        ("theta1^2 + theta_0 θ₁", ("theta_0", "theta1")),
        ("w2w1", ("w1", "w2")),
        ("x₁² + x_2", ("x₁", "x_2")),
        ("cost(rate) = rate^2", ("rate",)),
        ("f(e) = e^2", ("e",)),
    ],
)
def test_variables_come_as_declared_or_else_sorted(text, variables):
    assert parse_formula(text).variables == variables


def test_coordinates_follow_the_declared_order():
    formula = parse_formula("f(y, x) = x + 2y")
    assert formula.value_at([10, 1]) == 21
    assert formula.gradient_at([10, 1]).tolist() == [2, 1]


def test_a_square_and_its_slope_are_exact():
    x = np.random.default_rng(0).normal(size=(100, 1))
    np.testing.assert_array_equal(parse_formula("x^2").value_at(x), (x * x)[:, 0])
    np.testing.assert_array_equal(parse_formula("x^2 + 5").gradient_at(x), 2 * x)


@pytest.mark.parametrize(
    ("text", "value", "slope"),
    [("x^(1/3)", -2, 1 / 12), ("x^(2/3)", 4, -1 / 3), ("x^(-4/3)", 1 / 16, 1 / 96), ("(4x)^0.2", -2, 1 / 20)],
)
def test_an_odd_root_of_a_negative_number_is_real(text, value, slope):
    formula = parse_formula(text)
    assert (formula.value_at([-8]), *formula.gradient_at([-8])) == pytest.approx((value, slope))


def test_all_tapes_share_their_constants():
    formula = parse_formula("3x^2 + |y - 7|")
    assert all(tape.constants is formula.value.constants for tape in (*formula.gradient, *formula.kinks))


@pytest.mark.parametrize("text", ["|x|", "sqrt(x^2)"])
def test_the_slope_of_a_corner_is_its_sign(text):
    assert parse_formula(text).gradient_at([[-2], [0], [3]]).ravel().tolist() == [-1, 0, 1]


@pytest.mark.parametrize(
    ("text", "x", "reason"),
    [
        ("ln(x)", -1, "ln(x) needs x above 0"),
        ("x + log(x - 2)", 2, "log(x - 2) needs x - 2 above 0"),
        ("exp(ln x)", -1, "ln x needs x above 0"),
        ("x + 0ln(x)", -1, "ln(x) needs x above 0"),
        ("ln(x)^0", -1, "ln(x) needs x above 0"),
        ("sqrt(x)^2", -1, "sqrt(x) needs x to be 0 or more"),
        ("x/x", 0, "x/x divides by 0"),
        ("1/(1/x)", 0, "1/x divides by 0"),
        ("x⁻²", 0, "x⁻² divides by 0"),
        ("x^1.5", -1, "x^1.5 needs x to be 0 or more, as the power is neither a whole number nor an odd root"),
        ("asin(2x)", 1, "asin(2x) needs 2x between −1 and 1"),
    ],
)
def test_the_typed_domain_is_kept_and_explained(text, x, reason):
    formula = parse_formula(text)
    assert np.isnan(formula.value_at([x]))
    assert np.isnan(formula.gradient_at([x])).all()
    assert formula.domain_fault([x]) == reason


@pytest.mark.parametrize(("text", "x"), [("ln x", 1), ("sqrt x", 0), ("e^x - e^x", 1000), ("sin(e^x)", 1000)])
def test_neither_a_defined_point_nor_an_overflow_is_a_domain_fault(text, x):
    assert parse_formula(text).domain_fault([x]) is None


@pytest.mark.parametrize(
    ("text", "at_ten"),
    [("x^2 + 2^x + x/3", []), ("|x-1| + sqrt(x-1)", [9]), ("max(x, 3) + 1/(x+2) + (2x)^0.3", [7, 12, 20])],
)
def test_kinks_list_each_suspect_expression_once(text, at_ten):
    assert [evaluate(kink, [10]) for kink in parse_formula(text).kinks] == at_ten


@pytest.mark.parametrize(
    ("text", "written", "slope"),
    [
        ("2.1x^2 + 5", "2.1 x^{2} + 5", "4.2 x"),
        ("x^4 - 3x^2 + x", "x^{4} - 3 x^{2} + x", "4 x^{3} - 6 x + 1"),
        ("e^-theta^2", r"e^{-\theta^{2}}", r"-2 \theta e^{-\theta^{2}}"),
        ("√x", r"\sqrt{x}", r"\frac{1}{2 \sqrt{x}}"),
        ("1 - (x - 2)", r"1 - \left(x - 2\right)", "-1"),
        ("(-x)^2 * 3", r"\left(-x\right)^{2} \cdot 3", "6 x"),
        ("1/2 x^2", r"\frac{1}{2} x^{2}", "x"),
        ("-1/3 x^3", r"-\frac{1}{3} x^{3}", "-x^{2}"),
        ("⅓x^3", r"\frac{1}{3} x^{3}", "x^{2}"),
        ("(x - 3)^2", r"\left(x - 3\right)^{2}", r"2 \left(x - 3\right)"),
        ("2x(x + 1)", r"2 x \left(x + 1\right)", "4 x + 2"),
        ("2πr^2 + 2000/r", r"2 \pi r^{2} + \frac{2000}{r}", r"4 \pi r - \frac{2000}{r^{2}}"),
        ("x ln x", r"x \ln\left(x\right)", r"\ln\left(x\right) + 1"),
        ("x^x", "x^{x}", r"x^{x} + x^{x} \ln\left(x\right)"),
        ("x^(2/3)", r"x^{\frac{2}{3}}", r"\frac{2}{3 x^{\frac{1}{3}}}"),
    ],
)
def test_typesetting(text, written, slope):
    formula = parse_formula(text)
    assert (formula.latex, formula.gradient_latex) == (written, (slope,))


@pytest.mark.parametrize(
    ("text", "quoted", "character", "reason"),
    [
        ("len(dir())", "len", 1, "not known"),
        ("__import__('os')", "_", 1, "use only"),
        ("x.real", ".", 2, "use only"),
        ("x² + sqr(x)", "sqr", 6, "Did you mean sqrt?"),
        ("sinc(x)", "sinc", 1, "not known"),
        ("x + foo", "foo", 5, "not known"),
        ("g(x) + 1", "g", 1, "not known"),
        ("x + y + z", "z", 9, "third variable"),
        ("f(x, y, z) = x", "z", 9, "third variable"),
        ("f(x, x) = x", "x", 6, "twice"),
        ("f(x) = xy", "y", 9, "not among"),
        ("y = x + y", "y", 9, "both sides"),
        ("x^2 = 4", "=", 5, "not an equation"),
        ("f(x) = 2pi", "2pi", 8, "constant"),
        ("2(x + 1", "(", 2, "never closed"),
        ("x + 1)", ")", 6, "brackets"),
        ("x +", "+", 3, "stops here"),
        ("x + * 2", "*", 5, "missing"),
        ("x 2", "2", 3, "put a sign"),
        ("2,5x", ",", 2, "2.5"),
        ("sin(x, y)", "sin", 1, "one value"),
        ("max(x)", "max", 1, "two values"),
        ("x\x00", r"\x00", 2, "use only"),
        ("x/0", "x/0", 1, "divides by 0"),
        ("x + ln(-1)", "ln(-1)", 5, "no value"),
        ("1e999x", "1e999", 1, "too large"),
        ("9^9^9^9", "9^9^9", 3, "too large"),
        ("x^x^x^x", "x^x^x^x", 1, "tower"),
        ("1 + (x+1)^99999999", "(x+1)^99999999", 5, "too high"),
        ("((x^99)^99)^99", "(x^99)^99", 2, "too high"),
    ],
)
def test_a_refusal_points_to_the_spot(text, quoted, character, reason):
    with pytest.raises(InputError, match=re.escape(reason)) as caught:
        parse_formula(text)
    assert f"“{quoted}” at character {character} " in str(caught.value)
    assert caught.value.setting == "formula"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (" ", "empty"),
        ("f(x) =", "missing"),
        ("x+" * 250 + "x", "at character 501 .* too long"),
        ("(" * 249 + "x" + ")" * 249, "too deeply"),
        ("-" * 499 + "x", "too deeply"),
        ("x^" * 249 + "x", "too deeply"),
        ("√" * 499 + "x", "too deeply"),
        ("x(1+" * 99 + "x" + ")" * 99, "too deeply"),
        ("max(" + "x," * 240 + "x)", "too deeply"),
        ("".join(f"(x+{i})" for i in range(80)), "derivative would be too long"),
        ("999999999999x*" * 30 + "x", "derivative is too large"),
    ],
    ids=lambda value: value[:12],
)
def test_empty_and_oversized_formulas_are_refused(text, reason):
    with pytest.raises(InputError, match=reason):
        parse_formula(text)


def test_the_longest_sum_is_accepted():
    assert parse_formula("x+" * 249 + "x").gradient_at([1]) == 250


PIECES = [*"xy2(()|+-*/^,.=e_ ²⁻₁√π", "0", "1e300", "99", "sin", "ln", "log", "max", "theta", "f(x)=", "np.", "x^2"]


@settings(max_examples=400)
@given(st.text(max_size=20) | st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_gives_a_formula_or_a_pointed_refusal(text):
    try:
        formula = parse_formula(text)
    except InputError as error:
        place = re.search(r"at character (\d+)", str(error))
        assert 1 <= int(place[1]) <= len(text) if text.strip() else "empty" in str(error)
    else:
        assert len(formula.gradient) == len(formula.variables) in (1, 2)


def random_formula(rng, depth):
    """Typed text, and the same function built from Python's own arithmetic."""
    if depth == 0:
        constant = rng.choice([0, 0.1, 0.5, 1, 2, 3])
        return rng.choice([("x", lambda x, y: x), ("y", lambda x, y: y), (str(constant), lambda x, y: constant)])
    (a, f), (b, g) = random_formula(rng, depth - 1), random_formula(rng, rng.randrange(depth))
    name = rng.choice(["sin", "cos", "exp", "log", "sqrt", "atan", "asin", "tanh", "asinh", "fabs"])
    power = rng.choice([2, 3, -1, -2, 0.5, 1.5])
    return rng.choice(
        [
            (f"({a} + {b})", lambda *p: f(*p) + g(*p)),
            (f"({a} - {b})", lambda *p: f(*p) - g(*p)),
            (f"(({a})({b}))", lambda *p: f(*p) * g(*p)),
            (f"({a} / {b})", lambda *p: f(*p) / g(*p)),
            (f"({a}^{power})", lambda *p: math.pow(f(*p), power)),
            (f"(|{a}|^{b})", lambda *p: math.pow(abs(f(*p)), g(*p))),
            (f"max({a}, {b})", lambda *p: max(f(*p), g(*p))),
            (f"{name}({a})", lambda *p: getattr(math, name)(f(*p))),
        ]
    )


def test_random_formulas_match_python_and_finite_differences():
    rng, slopes_checked = random.Random(0), 0
    for _ in range(400):
        text, function = random_formula(rng, rng.randint(1, 4))
        point = np.array([rng.uniform(-2, 2), rng.uniform(-2, 2)])
        try:
            expected = function(*point.tolist())
        except (ValueError, ZeroDivisionError):
            expected = math.nan
        try:
            formula = parse_formula(f"f(x, y) = {text}")
        except InputError as error:
            assert math.isnan(expected) or re.search("constant|tower", str(error)), text
            continue
        assert formula.value_at(point) == pytest.approx(expected, rel=1e-9, abs=1e-12, nan_ok=True), text
        assert (formula.domain_fault(point) is not None) == math.isnan(expected), text
        gradient = formula.gradient_at(point)
        if math.isnan(expected):
            assert np.isnan(gradient).all(), text
        elif np.isfinite(gradient).all():
            slopes_checked += 1
            tolerance = 1e-7 * (1 + abs(expected))
            assert gradient == pytest.approx(central_differences(formula, point), rel=1e-4, abs=tolerance), text
    assert slopes_checked > 200
