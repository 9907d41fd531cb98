"""Wording for fits to many data sets."""

from jigo.messages.errors import JigoError
from jigo.messages.text import Text

DATA_SET = Text("data set", "データセット")
METHOD = Text("method", "手法")
FITTING = Text("Fitting", "推定中")
TITLE = Text("{method}: {count:,} data sets, seed {seed}", "{method}：{count:,} 個のデータセット、シード {seed}")
TITLE_BY = Text(
    "{method} for each {by}: {count:,} groups, seed {seed}", "{by} ごとの{method}：{count:,} グループ、シード {seed}"
)
POSTERIOR = Text("Posterior", "事後分布")
FAILED = Text("{name} has no fit. {reason}", "{name} は推定できませんでした。{reason}")
ABOUT = Text("{name}: {text}", "{name}：{text}")


def reason(error: Exception) -> str:
    """An error for a one-line warning, so without the source that it quotes."""
    if not isinstance(error, JigoError):
        return f"This is a bug in jigo. {type(error).__name__}: {error}"
    return error.args[0] if isinstance(error.args[0], Text) else str(error).partition("\n  in ")[0]
