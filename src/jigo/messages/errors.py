"""Every fault of the user's, and every question without an answer, is one of these."""

from jigo.messages.text import default_language, translate


class JigoError(Exception):
    """The base of all errors that jigo raises on purpose.

    It prints in the language of the call that raised it, or else in that of JIGO_LANG.
    """

    lang: str | None = None
    # For a check that failed in compiled code, its wording before the fields were filled, to compare with a Text.
    reason: str | None = None
    line: int | None = None  # of the Stan program, where the error is about one
    _problem: str | None = None

    @property
    def message(self) -> str:
        """The message with both its languages, for quoting in another one."""
        return self.args[0] if self.args else ""

    @property
    def problem(self) -> str:
        """The message without the place and the source line that it may quote."""
        return self.message if self._problem is None else self._problem

    def about(self, problem: str, line: int) -> "JigoError":
        """This error, marked as stating `problem` about a line of the program."""
        self._problem, self.line = problem, line
        return self

    def recast(self, kind: "type[JigoError]") -> "JigoError":
        """The same error as one of another kind."""
        error = kind(*self.args)
        vars(error).update(vars(self))
        return error

    def __str__(self) -> str:
        return translate(self.message, self.lang or default_language())

    def _render_traceback_(self) -> list[str]:
        """What IPython and Jupyter show: the fault is in the user's input, so jigo's own frames would not help."""
        return [f"{type(self).__name__}: {self}"]


class ProgramError(JigoError):
    """The Stan program has a syntax or type error."""


class UnsupportedError(ProgramError):
    """The program is valid Stan, but uses a feature that jigo does not have."""


class DataError(JigoError):
    """The data cannot be read, or does not fit the program."""


class EvaluationError(JigoError):
    """The program failed while it ran: a rejection, a bad index or an invalid argument."""


class UsageError(JigoError):
    """An argument or option is invalid."""


class NoAnswerError(JigoError):
    """The question has no answer for this model, or jigo cannot prove the one it would give."""


class ImproperError(NoAnswerError):
    """The density has no finite integral, so no method can answer."""


class LimitError(JigoError):
    """The input is past a stated limit."""


class StorageError(JigoError):
    """A file cannot be written, or a saved fit cannot be read."""
