"""The trees that programs give, seen through the unparser."""

import contextlib
import json
import re
from pathlib import Path

import pytest

from jigo.messages.errors import JigoError, LimitError, ProgramError
from jigo.messages.text import translate
from jigo.syntax import limits, tables, tree
from jigo.syntax.parser import parse, parse_expression, read_source
from jigo.syntax.unparse import unparse
from jigo.typecheck import check

TESTS = Path(__file__).parent.parent
REJECTED = [
    case.split("\n--- ")
    for folder in ("syntax", "model")
    for case in (TESTS / folder / "rejected.txt").read_text(encoding="utf-8").split("\n===\n")
]


def grouped(node):
    """The expression with every operation in parentheses."""
    parts = [grouped(child) for child in tree.children(node)]
    if isinstance(node, tree.Conditional):
        return "({} ? {} : {})".format(*parts)
    symbol = getattr(node, "operator", None)
    return f"({symbol.join(parts) if len(parts) == 2 else symbol + parts[0]})" if symbol else unparse(node)


@pytest.mark.parametrize(("code", "expected"), REJECTED, ids=range(len(REJECTED)))
def test_a_rejected_program_gets_its_whole_message(code, expected):
    with pytest.raises(JigoError) as caught:
        check(parse(code, "m.stan"))
    assert f"{caught.type.__name__}\n{caught.value}\n" == expected


@pytest.mark.parametrize(("code", "expected"), REJECTED, ids=range(len(REJECTED)))
def test_a_rejected_program_is_told_so_in_japanese_too(code, expected):
    with pytest.raises(JigoError) as caught:
        check(parse(code, "m.stan"))
    problem = translate(caught.value.problem, "ja")
    assert problem.endswith("。") and problem in translate(caught.value.message, "ja")
    assert not re.search(r"\b(the|an?|is|it|or|and|of|must|write) ", problem, re.IGNORECASE)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a - b - c", "((a-b)-c)"),
        ("a ^ b ^ c", "(a^(b^c))"),
        ("-a ^ b", "(-(a^b))"),
        ("(-a) ^ b", "((-a)^b)"),
        ("a ^ -b * c", "((a^(-b))*c)"),
        ("-a * b", "((-a)*b)"),
        ("a / b .* c", "((a/b).*c)"),
        ("a * b \\ c", "(a*(b\\c))"),
        ("a * b %/% c", "(a*(b%/%c))"),
        ("-a' * b", "((-('a))*b)"),
        ("a - (b - c)", "(a-(b-c))"),
        ("a || b && c == d < e + f", "(a||(b&&(c==(d<(e+f)))))"),
        ("a ? b : c ? d : e", "(a ? b : (c ? d : e))"),
        ("(a ? b : c) ? d : e", "((a ? b : c) ? d : e)"),
        ("a<-1", "(a<(-1))"),
        ("!a == b", "((!a)==b)"),
        ("2./x", "(2.0/x)"),
        (".5 + 1_000 + 1e-3", "((0.5+1000)+0.001)"),
        ("t.1.2[3] .* u", "(t.1.2[3].*u)"),
        ("x[, 2:, :3, a ? 1 : 2:4][]", "x[:, 2:, :3, a ? 1 : 2:4][:]"),
        ("f(y | ) + g(y | a, b)", "(f(y)+g(y | a, b))"),
        ("{(1,), (2,)}", "{(1,), (2,)}"),
    ],
)
def test_operators_group_as_in_stan_and_survive_unparsing(text, expected):
    expression = parse_expression(text)
    assert grouped(expression) == grouped(parse_expression(unparse(expression))) == expected


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "data { real<lower=0> y[N, 2]; vector[2] v[N]; }",
            "data { array[N,2] real<lower=0> y; array[N] vector[2] v; }",
        ),
        ("model { x<-1; x[1] <- a<-1; real z <- 2; }", "model { x = 1; x[1] = a < -1; real z = 2; }"),
        ("model { # note\n increment_log_prob(get_lp()); }", "model { target += target(); }"),
        (
            "functions { real[,] f(int[] k, vector[] v); }",
            "functions { array[,] real f(array[] int k, array[] vector v); }",
        ),
        ("data { real<upper=1,lower=-1>a,b; }", "data { real<lower=-1, upper=1> a; real<lower=-1, upper=1> b; }"),
        ('model { profile("p") { ; x = 1; } y ~ f() T[,]; }', "model { { x = 1; } y ~ f(); }"),
        ("model { if (a) if (b) x = 1; else x = 2; }", "model { if (a) { if (b) { x = 1; } else { x = 2; } } }"),
        ("\ufeffmodel {\r\n  x = 1; // note\r  x = 2;\r\n}", "model { x = 1; x = 2; }"),
    ],
)
def test_spellings_of_one_meaning_give_one_tree(old, new):
    assert unparse(parse(old)) == unparse(parse(new))


def test_words_that_are_keywords_only_in_some_places_can_be_names():
    program = parse("data { real lower; real offset; int T; real<lower=lower> upper; real array[T]; }")
    assert [one.name for one in program.data] == ["lower", "offset", "T", "upper", "array"]


def test_spans_cover_what_was_written():
    tilde = parse("model {\n  (y - 1) * 2 ~ normal(0, /* sd */\n 1) T[0, ];\n}").model[0]
    assert (tilde.span.text, tilde.span.lines) == ("(y - 1) * 2 ~ normal(0, 1) T[0, ];", range(2, 4))
    assert (tilde.density.arguments[0].span.text, tilde.truncation.span.column) == ("(y - 1) * 2", 5)


def test_shift_jis_comments_load_and_shift_jis_code_is_located(tmp_path):
    path = tmp_path / "m.stan"
    path.write_bytes("data { // 人数の表\r\n int N; /* 能 */ }".encode("cp932"))
    assert [one.name for one in parse(read_source(path)).data] == ["N"]
    path.write_bytes("data {\n　int N; }".encode("cp932"))
    with pytest.raises(ProgramError, match=r"line 2: .*ideographic space"):
        parse(read_source(path))
    with pytest.raises(ProgramError, match="Cannot read the program"):
        read_source(tmp_path / "absent.stan")


def test_includes_come_only_from_the_given_folders(tmp_path):
    home, other = tmp_path / "home", tmp_path / "other"
    (home / "parts").mkdir(parents=True)
    other.mkdir()
    (home / "parts" / "a.stan").write_text("int a;\n#include <b.stan>")
    (home / "b.stan").write_text("int b;")
    (other / "c.stan").write_text("\nint c")
    program = parse('data {\n#include "/parts/a.stan"\n}', include_paths=[home])
    assert [(one.name, one.span.file) for one in program.data] == [("a", "/parts/a.stan"), ("b", "b.stan")]
    main, *rest = program.sources
    assert unparse(parse(main.text, include_paths={one.name: one.text for one in rest})) == unparse(program)
    for name in ("../other/c.stan", other / "c.stan", "c.stan"):
        with pytest.raises(ProgramError, match="include_paths"):
            parse(f'data {{\n#include "{name}"\n; }}', include_paths=[home])
    with pytest.raises(ProgramError, match=r"c\.stan, line 2: A ';' is missing"):
        parse("data {\n#include c.stan\n}", include_paths=[home, other])


def test_a_link_does_not_lead_an_include_out_of_its_folder(tmp_path):
    (tmp_path / "home").mkdir()
    (tmp_path / "far.stan").write_text("model {}")
    with contextlib.suppress(OSError):
        (tmp_path / "home" / "near.stan").symlink_to(tmp_path / "far.stan")
    if not (tmp_path / "home" / "near.stan").exists():  # Wine reports success and makes nothing
        pytest.skip("this system does not let users make links")
    with pytest.raises(ProgramError, match="outside the model's folder"):
        parse("#include near.stan", include_paths=[tmp_path / "home"])


def test_endless_and_explosive_includes_are_refused():
    with pytest.raises(ProgramError, match="includes itself"):
        parse("#include a", include_paths={"a": "#include b", "b": "#include a"})
    with pytest.raises(LimitError, match="levels deep"):
        parse("#include 0", include_paths={str(k): f"#include {k + 1}" for k in range(30)})
    with pytest.raises(LimitError, match="1,000 files"):
        parse("#include 0", include_paths={str(k): f"#include {k + 1}\n" * 9 for k in range(9)} | {"9": ""})


@pytest.mark.parametrize(
    "statement",
    [
        "x = " + "(" * 5000 + "1" + ")" * 5000 + ";",
        "x = " + "-" * 300 + "1;",
        "x = 1" + " * 2" * 3000 + ";",
        "x" + "[1]" * 3000 + " += 1;",
        "{" * 300 + "}" * 300,
        "if (1) x = 1; else " * 3000 + ";",
        "tuple(real, " * 100 + "real" + ")" * 100 + " t;",
        "array[" + "1, " * 20 + "1] real a;",
        " " * limits.MAX_CHARACTERS,
    ],
    ids=range(9),
)
def test_input_past_a_limit_is_refused(statement):
    with pytest.raises(LimitError):
        parse(f"model {{ {statement} }}")


def test_a_long_sum_is_shallow_and_keeps_its_value():
    numbers = [(-1) ** (k // 5) * k for k in range(1, 2001)]
    expression = parse_expression("0" + "".join(f"{number:+}" for number in numbers))
    assert eval(unparse(expression)) == sum(numbers)


def test_an_unsound_or_unwritable_cache_changes_nothing(tmp_path, monkeypatch):
    expected, load = tables.load_tables(), tables.load_tables.__wrapped__
    monkeypatch.setattr(tables, "_generate", lambda grammar: expected)
    monkeypatch.setenv("JIGO_CACHE_DIR", str(tmp_path))
    load()
    (path,) = tmp_path.iterdir()
    sound = path.read_bytes()
    for content in (b"", sound[:-9], sound.replace(b"1", b"2"), b"\xff\n\xff"):
        path.write_bytes(content)
        assert load() == expected
        assert path.read_bytes() == sound
    monkeypatch.setenv("JIGO_CACHE_DIR", str(path / "under a file"))
    assert load() == expected
    monkeypatch.setenv("JIGO_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(tables, "_generate", None)
    assert json.dumps(load()) == json.dumps(expected)
