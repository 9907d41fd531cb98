"""`jigo cmdstan`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from jigo.cli import options
from jigo.cli.main import SUCCESS
from jigo.messages import cmdstan as say
from jigo.messages.text import translate

USAGE = "FOLDER"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="FOLDER", help=say.FOLDER_HELP)
    options.add_language(parser.add_argument_group(say.OUTPUT_GROUP))


def run(arguments: Namespace) -> int:
    from jigo.cmdstan.installation import install, lines_for_python, lines_for_r

    home, lang = install(arguments.folder), arguments.lang
    for_r, for_python = ("\n".join(lines(home, lang)) for lines in (lines_for_r, lines_for_python))
    print(translate(say.INSTALLED(folder=home, r=for_r, python=for_python), lang))
    return SUCCESS
