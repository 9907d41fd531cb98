"""The wording about making a model and choosing its method."""

from jigo.messages.text import Text

ONE_SOURCE = Text(
    "Give either the path of a Stan file, the program's text as code=, or a formula=.",
    "Stan ファイルのパス、code= でプログラムの本文、formula= で式のうち、どれか一つを指定してください。",
)
NOT_A_PATH = Text(
    "That looks like a program or a formula, not a path. Write jigo.Model(code=...) or jigo.Model(formula=...).",
    "パスではなく、プログラムか式のようです。jigo.Model(code=...) か jigo.Model(formula=...) と書いてください。",
)
NO_READING_OPTION = Text(
    "There is no option {name!r} for reading data. There are {known}.",
    "データの読み込みに {name!r} というオプションはありません。使えるのは {known} です。",
)
EXECUTOR_NEEDS_MANY = Text(
    "An executor shares out many fits. Give by=COLUMN too, or use fit_many.",
    "executor は多数の推定を分担するものです。by=列名 も指定するか、fit_many を使ってください。",
)
NO_METHOD = Text(
    "There is no method {name!r}.{hint} Choose {known}.",
    "{name!r} という方法はありません。{hint}{known} から選んでください。",
)
NO_METHOD_OPTION = Text(
    "The method {method} has no option {name!r}.{hint}",
    "方法 {method} に {name!r} というオプションはありません。{hint}",
)
ITS_OPTIONS = Text(" Its options are {known}.", "使えるオプションは {known} です。")
NO_PROGRAM_YET = Text(
    "A formula's program is written when it meets its table, since the priors are scaled to the data. Use fit.model, "
    "or model.for_table(table).",
    "事前分布をデータの尺度に合わせるため、式のプログラムは表を渡したときに書かれます。"
    "fit.model か model.for_table(table) を使ってください。",
)
ONE_TABLE_FOR_MANY = Text(
    "A formula's many fits share one program. Join the tables, and name the column that tells them apart with by=.",
    "式で多数の推定をするときは一つのプログラムを共有します。表を一つにまとめ、区別する列を by= で指定してください。",
)
FAMILY_NEEDS_FORMULA = Text(
    "family and link go with a formula. A Stan program states its own likelihood.",
    "family と link は式とともに使います。Stan プログラムは尤度を自分で定めます。",
)
DEFAULT_PRIORS = Text(
    "The evidence of {name}, and any Bayes factor from it, rests on default priors that were scaled to the data. "
    "Ten times the width for one coefficient makes the evidence about ten times less. State priors that you believe "
    "with priors= or --prior.",
    "{name} の周辺尤度と、それに基づくベイズファクターは、データの尺度に合わせた既定の事前分布に依存します。"
    "係数一つの事前分布の幅を 10 倍にすると、周辺尤度は約 10 分の 1 になります。priors= か --prior で、"
    "根拠のある事前分布を指定してください。",
)
