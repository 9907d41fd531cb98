"""Wording for many fits: to several data sets, by several methods, or to ever more rows."""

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

NO_SUCH_DATA_SET = Text("There is no data set {name!r}.", "{name!r} というデータセットはありません。")
THERE_ARE = Text(" There are {names}.", "あるのは {names} です。")
ALL_FAILED = Text(
    "No data set has a fit. For {name}: {reason}", "どのデータセットも推定できませんでした。{name} の場合：{reason}"
)
NOT_DATA_SETS = Text(
    "Give a list of data sets, a mapping from names to data sets, or a table and by=COLUMN.",
    "データセットのリスト、名前からデータセットへの辞書、または表と by=列名 を指定してください。",
)
NO_DATA_SETS = Text("There are no data sets to fit.", "推定するデータセットがありません。")
NOT_AN_EXECUTOR = Text(
    "executor must be a concurrent.futures.Executor or a Dask client, not {given!r:.60}.",
    "executor は concurrent.futures.Executor か Dask のクライアントです。{given!r:.60} は使えません。",
)
TAKES_NO_WORK = Text("The executor takes no work: {reason}.", "executor が処理を受け付けません：{reason}。")
NO_RESULT = Text(
    "The executor gave no result. {kind}: {reason}", "executor から結果が返りませんでした。{kind}: {reason}"
)
OUT_OF_MEMORY = Text("There is not enough memory.", "メモリが足りません。")
OUR_BUG = Text("This is a bug in jigo. {kind}: {reason}", "jigo のバグです。{kind}: {reason}")

# Every method on one data set
ONLY_NAMES_METHODS = Text(
    "only must name some of the methods {names}.", "only には手法 {names} から選んで指定してください。"
)
NOTHING_TO_COMPARE = Text("The program has no variables to compare.", "プログラムに、比べる変数がありません。")

# One model on ever more of its data
BAD_STEPS = Text(
    "data must be a list of up to {most} data sets, and comes without at.",
    "data には {most} 個までのデータセットのリストを指定します。at と同時には使えません。",
)
IN_ONE_STEP = Text(
    "{problem}\nThis is in the data of one step. Choose other steps with at= or data=.",
    "{problem}\nこれは途中の段階のデータで起きています。at= か data= で別の段階を選んでください。",
)


def reason(error: Exception) -> str:
    """An error for a one-line warning, so without the source that it quotes."""
    if not isinstance(error, JigoError):
        return OUR_BUG(kind=type(error).__name__, reason=error)
    return error.problem
