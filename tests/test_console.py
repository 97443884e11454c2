"""Output in an encoding that lacks some of its letters."""

import io
import sys

import pytest

from gdviz.cli import main
from gdviz.console import spell_out_on


def narrow(encoding, errors="strict"):
    return io.TextIOWrapper(io.BytesIO(), encoding, errors, newline="", write_through=True)


def read(stream):
    return stream.buffer.getvalue().decode(stream.encoding)


@pytest.mark.parametrize(
    ("text", "cp1252", "in_ascii"),
    [
        ("y = −2 × x, 1e−5", "y = -2 × x, 1e-5", "y = -2 * x, 1e-5"),
        ("½ Σ(ŷ − y)², δ = 1", "½ sum(y_hat - y)², delta = 1", "(1/2) sum(y_hat - y)^2, delta = 1"),
        ("‖w‖₁, β₂", "||w||_1, beta_2", "||w||_1, beta_2"),
        ("s⁻¹ x⁴ x¹⁰", r"s^-1 x^4 x¹\u2070", "s^-1 x^4 x^10"),
        ("“βα” é 点", r"“\u03b2\u03b1” é \u70b9", r'"\u03b2\u03b1" \xe9 \u70b9'),
    ],
)
def test_what_an_encoding_lacks_is_spelled_out(text, cp1252, in_ascii):
    for encoding, expected in (("cp1252", cp1252), ("ascii", in_ascii), ("utf-8", text)):
        spell_out_on(stream := narrow(encoding))
        stream.write(text)
        assert read(stream) == expected


def test_a_program_s_own_choice_for_its_stream_stands():
    spell_out_on(stream := narrow("ascii", "replace"))
    assert stream.errors == "replace"


def test_the_command_keeps_signs_and_names_on_both_streams(monkeypatch, tmp_path):
    (table := tmp_path / "table.csv").write_text("ч,д\n1,9\n2,7\n3,5\n4,3\n5,1\n", "utf-8")
    monkeypatch.setattr(sys, "stdout", out := narrow("cp1252"))
    monkeypatch.setattr(sys, "stderr", err := narrow("ascii", "backslashreplace"))
    assert main(["compare", str(table), "--x", "ч", "--y", "д"]) == 0
    assert main(["compare", str(table), "--x", "−z"]) == 2
    with pytest.raises(SystemExit):
        main(["compare", "--help"])
    assert r"Exact fit: \u0434 = 11 - 2 × \u0447" in read(out)
    assert "--beta2" in read(out)
    assert '"-z"' in read(err)
