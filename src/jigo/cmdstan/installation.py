"""Writing the folder that CmdStan's clients accept as an installation, and the lines that select it."""

from __future__ import annotations

import json
import os
from pathlib import Path

from jigo.cmdstan.launchers import EXTENSION, write_launcher
from jigo.messages import cmdstan as say
from jigo.messages.errors import StorageError
from jigo.posterior.writing import File, as_path
from jigo.stan_version import STAN_VERSION

_MARK = "# This folder is jigo standing in for CmdStan. `jigo cmdstan FOLDER` writes it.\n"


def install(folder: File) -> Path:
    """Write the installation into a folder that is new, empty or an earlier one of ours, and give its full path."""
    home = Path(os.path.abspath(as_path(folder)))
    try:
        if home.exists() and any(home.iterdir()) and not _is_ours(home):
            raise StorageError(say.FOLDER_IN_USE(folder=home))
        for name in ("bin", "make", "tools"):
            (home / name).mkdir(parents=True, exist_ok=True)
        # Clients know an installation by its makefile, and read the version there.
        (home / "makefile").write_bytes(f"{_MARK}CMDSTAN_VERSION := {'.'.join(map(str, STAN_VERSION))}\n".encode())
    except OSError as error:
        raise StorageError(say.CANNOT_MAKE_FOLDER(folder=home, reason=error.strerror)) from None
    for tool in ("stanc", "stansummary", "diagnose"):
        write_launcher(home / "bin" / f"{tool}{EXTENSION}", f"jigo.cmdstan.{tool}")
    write_launcher(home / "tools" / f"make{EXTENSION}", "jigo.cmdstan.make", str(home))
    write_launcher(home / "tools" / f"jigo{EXTENSION}", "jigo.cli.main")
    if os.name == "nt":
        write_launcher(home / "tools" / "grep.exe", "jigo.cmdstan.grep", str(home))
    return home


def _is_ours(home: Path) -> bool:
    makefile = home / "makefile"
    return makefile.is_file() and makefile.read_bytes().startswith(_MARK.encode())


def lines_for_r(home: Path, lang: str) -> list[str]:
    """CmdStanR asks `make` for its flags by that name, whatever MAKE says, so our tools go on the path too."""
    variables = _variables(home, lang)
    if os.name == "nt":
        variables["PYTHONIOENCODING"] = "utf-8"  # R's own since 4.2, where Python would take the system's code page
    tools = _quoted(f"{(home / 'tools').as_posix()}{os.pathsep}")
    return [
        f"Sys.setenv({', '.join(f'{name} = {_quoted(value)}' for name, value in variables.items())})",
        f'Sys.setenv(PATH = paste0({tools}, Sys.getenv("PATH")))',
        'cmdstanr::set_cmdstan_path(Sys.getenv("CMDSTAN"))',
    ]


def lines_for_python(home: Path, lang: str) -> list[str]:
    variables = ", ".join(f"{name}={_quoted(value)}" for name, value in _variables(home, lang).items())
    return ["import os", f"os.environ.update({variables})"]


def _variables(home: Path, lang: str) -> dict[str, str]:
    variables = {"CMDSTAN": home.as_posix(), "MAKE": (home / "tools" / f"make{EXTENSION}").as_posix()}
    return variables | {"JIGO_LANG": lang} if lang != "en" else variables


def _quoted(text: str) -> str:
    """A string that R and Python read alike."""
    return json.dumps(text, ensure_ascii=False)
