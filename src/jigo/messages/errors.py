"""Every fault of the user's, and every question without an answer, is one of these."""

from jigo.messages.text import default_language, translate


class JigoError(Exception):
    """The base of all errors that jigo raises on purpose.

    It prints in the language of the call that raised it, or else in that of JIGO_LANG.
    """

    lang: str | None = None

    @property
    def message(self) -> str:
        """The message with both its languages, for quoting in another one."""
        return self.args[0] if self.args else ""

    def __str__(self) -> str:
        return translate(self.message, self.lang or default_language())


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
