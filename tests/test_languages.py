"""No message lacks its Japanese twin. conftest.py also checks every error that any test causes."""

import ast
import importlib
import pkgutil
import re
import string
from pathlib import Path

import pytest

import jigo
import jigo.messages
from jigo.cli.main import COMMANDS, command_parser, main
from jigo.messages.text import Text

JAPANESE = re.compile("[ぁ-んァ-ン一-龥]")
ERRORS = {name for name in jigo.__all__ if name.endswith("Error")} | {"RejectedError", "ArgumentTypeError", "error"}


def is_plain_english(node):
    """Whether it is, or adds or chooses, a string with words in it that is not a Text."""
    match node:
        case ast.Constant(str() as text):
            return re.search("[A-Za-z]{2}", text) is not None
        case ast.JoinedStr():
            return True
        case ast.BinOp(left, _, right) | ast.IfExp(_, left, right):
            return is_plain_english(left) or is_plain_english(right)
    return False


def test_no_error_in_the_source_is_plain_english():
    plain = [
        f"{path.name}:{node.lineno}"
        for path in Path(jigo.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call) and node.args and is_plain_english(node.args[0])
        if getattr(node.func, "id", getattr(node.func, "attr", "")) in ERRORS
    ]
    assert plain == []


def blanks(template):
    return {name for _, name, _, _ in string.Formatter().parse(template) if name}


def test_a_sentences_twin_is_japanese_and_has_no_blank_of_its_own():
    faults = []
    for module in pkgutil.iter_modules(jigo.messages.__path__, "jigo.messages."):
        for name, text in vars(importlib.import_module(module.name)).items():
            if isinstance(text, Text) and len(re.findall(r" [a-z]+\b", text)) >= 3:
                lacks_japanese = not JAPANESE.search(text.ja)
                if lacks_japanese or ("{'" not in text and "{" in text and not blanks(text.ja) <= blanks(text)):
                    faults.append(f"{module.name}.{name}")
    assert faults == []


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_has_japanese_help(command, monkeypatch):
    monkeypatch.setenv("JIGO_LANG", "ja")
    parser = command_parser(command)
    parser.format_help()
    described = [action.help for action in parser._actions[1:]] + [group.title for group in parser._action_groups[2:]]
    assert [text for text in (parser.description, *described) if not JAPANESE.search(text or "")] == []


@pytest.mark.parametrize("words", [["fit"], ["fit", "x.stan", "--draws", "many"], ["fit", "--help"], ["--help"]])
def test_the_parsers_own_words_follow_the_language(words, capsys):
    with pytest.raises(SystemExit):
        main([*words, "--lang", "ja"])
    printed = "".join(capsys.readouterr())
    assert printed.startswith("使い方") and not re.search("required|invalid|show this", printed)


def test_an_error_follows_the_call_then_the_fit_then_the_environment(monkeypatch):
    model = jigo.Model(code="data { int N; } parameters { real a; } model { a ~ normal(N, 1); }")

    def is_japanese(call):
        with pytest.raises(jigo.JigoError) as caught:
            call()
        return bool(JAPANESE.search(str(caught.value)))

    assert not is_japanese(model.fit)
    assert is_japanese(lambda: model.fit(lang="ja"))
    assert is_japanese(lambda: model.fit({"N": 1}, lang="ja")["b"])
    monkeypatch.setenv("JIGO_LANG", "ja")
    assert is_japanese(lambda: jigo.Model(code="model { a }"))
    assert not is_japanese(lambda: model.fit(lang="en"))
    assert JAPANESE.search(model.fit({"N": 1}).summary().to_text())
