"""The wording that the commands share: the help of common options, and argparse's own phrases."""

from jigo.messages.text import Text

DATA = Text(
    "files (CSV, TSV, xlsx, Parquet, Stan JSON, R dump) and words such as N=100, y=1,0,1, y=COLUMN or X=A,B",
    "ファイル（CSV、TSV、xlsx、Parquet、Stan JSON、R dump）と、N=100、y=1,0,1、y=列名、X=A,B のような指定",
)
ENCODING = Text(
    "of text data files, such as cp932 (default: detected)",
    "テキストのデータファイルの文字コード。cp932 など（既定: 自動判定）",
)
SHEET = Text(
    "a workbook's sheet, by name or number (default: the one with the columns)",
    "ブックのシートの名前か番号（既定: 必要な列のあるシート）",
)
DECIMAL = Text("a table's decimal mark: . or ,", "表の小数点の記号: . か ,")
MISSING = Text(
    "what to do with rows that lack a value (default: refuse)", "欠損のある行の扱い（既定: refuse、エラーにする）"
)
LEVELS = Text("an index variable's labels, in order", "添字変数や因子のラベル（順番どおりに）")
INCLUDE_PATH = Text("another folder for #include", "#include で探すフォルダの追加")
WARMUP = Text("warm-up iterations in each chain", "各チェーンのウォームアップの反復回数")
ADAPT_DELTA = Text("target acceptance; raise it against divergences", "目標の採択率。発散があれば大きくします")
MAX_TREEDEPTH = Text("the deepest tree (default: 10)", "木の深さの上限（既定: 10）")
THIN = Text("keep every N-th draw", "N 個ごとにサンプルを残す")
INITS = Text("a radius for random starts, or a JSON file", "ランダムな初期値の範囲、または JSON ファイル")
METRIC = Text("diag_e or dense_e (default: chosen during warm-up)", "diag_e か dense_e（既定: ウォームアップ中に選択）")
STEP_SIZE = Text(
    "NUTS's first step size, or a fixed one for Metropolis", "NUTS の最初のステップ幅、またはメトロポリス法の固定の幅"
)
ALGORITHM = Text(
    "for variational: coordinate, meanfield or fullrank", "variational の方式: coordinate、meanfield、fullrank"
)
PRIOR = Text(
    "in place of the program's own, such as 'pi=beta(5, 2)'",
    "プログラムの事前分布の代わりに使うもの。'pi=beta(5, 2)' など",
)
CHAINS = Text("the number of chains (default: 4)", "チェーンの数（既定: 4）")
DRAWS = Text("kept from each chain (default: 1000)", "各チェーンから残すサンプル数（既定: 1000）")
SEED = Text(
    "repeats a run (default: a random one, which is printed)", "実行を再現する乱数シード（既定: ランダムに選んで表示）"
)
CORES = Text("the most cores to use (default: all)", "使うコア数の上限（既定: すべて）")
NO_PROGRESS = Text("never show a bar", "進捗バーを表示しない")
ROLE = Text(
    "state that a line's term is a likelihood, latent, prior or jacobian",
    "その行の項の役割を指定: likelihood、latent、prior、jacobian",
)
EXECUTOR = Text(
    "for many fits: threads (default), processes, or a Dask scheduler's address, tcp://HOST:PORT",
    "多数の推定の実行先: threads（既定）、processes、Dask スケジューラのアドレス tcp://HOST:PORT",
)
FORMAT = Text("of the result on stdout (default: table)", "標準出力に出す結果の形式（既定: table）")
ALL = Text("print every row of a long table", "長い表もすべての行を表示する")
LANG = Text("English or Japanese (default: JIGO_LANG, or en)", "英語か日本語（既定: JIGO_LANG、なければ en）")
VARIABLES = Text("only these", "これらの変数だけを対象にする")
INTERVAL = Text("of the intervals (default: 0.95)", "区間の確率（既定: 0.95）")
PLOT = Text("save a plot as .png, .svg or .pdf", "図を .png、.svg、.pdf のいずれかで保存する")
SWAPPED_TWICE = Text(
    "--prior names a parameter twice. To compare priors, use jigo sensitivity.",
    "--prior で同じパラメータが二度指定されています。事前分布を比べるには jigo sensitivity を使ってください。",
)
MODEL = Text(
    "a Stan program, or a formula such as 'y ~ x + (1 | g)'", "Stan プログラム、または 'y ~ x + (1 | g)' のような式"
)
MODEL_OR_FIT = Text(
    "a Stan program, a formula such as 'y ~ x + (1 | g)', or a saved fit (.nc)",
    "Stan プログラム、'y ~ x + (1 | g)' のような式、または保存した推定結果（.nc）",
)
FAMILY = Text(
    "of a formula's outcome, such as bernoulli or poisson (default: gaussian)",
    "式の目的変数の分布族。bernoulli、poisson など（既定: gaussian）",
)
LINK = Text(
    "of a formula's family, such as probit (default: the family's own)",
    "式のリンク関数。probit など（既定: 分布族の標準のもの）",
)
METHOD = Text("auto (default), {methods}", "auto（既定）、{methods}")
PLOT_KIND = Text("{kinds}", "図の種類: {kinds}")
NEEDS_PROGRAM = Text(
    "{file} is a saved fit, and this command needs a Stan program. Try jigo summary.",
    "{file} は保存した推定結果ですが、このコマンドには Stan プログラムが必要です。jigo summary を試してください。",
)
BAD_PRIOR = Text(
    "write NAME=PRIOR, such as 'pi=beta(5, 2)', and not {word!r}",
    "{word!r} ではなく、'pi=beta(5, 2)' のように 名前=事前分布 と書いてください",
)
BAD_LEVELS = Text(
    "write NAME=LABEL,LABEL,... and not {word!r}", "{word!r} ではなく、名前=ラベル,ラベル,... と書いてください"
)
BAD_ROLE = Text(
    "write LINE=ROLE, as in 12=prior, and not {word!r}", "{word!r} ではなく、12=prior のように 行=役割 と書いてください"
)
PURPOSE = Text(
    "Bayesian estimation from Stan programs and formulas: exact where possible, sampled fast otherwise.",
    "Stan プログラムや式からのベイズ推定。可能なら厳密に、そうでなければ高速なサンプリングで求めます。",
)
COMMAND_FIRST = Text(
    "a command comes first, as in: jigo fit {model}", "最初にコマンドを書いてください。例: jigo fit {model}"
)
INTERRUPTED = Text("Interrupted.", "中断しました。")
OUT_OF_MEMORY = Text(
    "Out of memory. Ask for fewer draws, or for fewer variables with --variables.",
    "メモリが足りません。サンプル数を減らすか、--variables で変数を絞ってください。",
)
BUG = Text(
    "This is a bug in jigo; JIGO_TRACEBACK=1 shows where. {kind}: {error}",
    "jigo の不具合です。JIGO_TRACEBACK=1 で発生箇所を表示できます。{kind}: {error}",
)
EXIT_CODES = Text(
    """exit codes:
  0 success      2 bad input           4 the question has no answer
  1 our own bug  3 failed diagnostics  5 a result cannot be written, or a saved fit read""",
    """終了コード:
  0 成功           2 入力の誤り    4 答えのない問い
  1 jigo の不具合  3 診断で不合格  5 結果を書き込めない、または保存した推定結果を読めない""",
)
GROUPS = {
    title: Text(title, japanese)
    for title, japanese in {
        "commands": "コマンド",
        "input": "入力",
        "fitting": "推定",
        "sampler": "サンプラー",
        "output": "出力",
        "plot": "図",
        "results": "結果",
        "report": "レポート",
        "many fits": "多数の推定",
    }.items()
}
# The keys are argparse's, as Python 3.11 to 3.14 word them.
ARGPARSE = {
    "usage: ": "使い方: ",
    "positional arguments": "引数",
    "options": "オプション",
    "show this help message and exit": "このヘルプを表示して終了する",
    "show program's version number and exit": "バージョンを表示して終了する",
    "%(prog)s: error: %(message)s\n": "%(prog)s: エラー: %(message)s\n",
    "argument %(argument_name)s: %(message)s": "引数 %(argument_name)s: %(message)s",
    "unrecognized arguments: %s": "認識できない引数があります: %s",
    "the following arguments are required: %s": "次の引数が必要です: %s",
    "one of the arguments %s is required": "%s のどれか一つが必要です",
    "not allowed with argument %s": "引数 %s と同時には使えません",
    "expected one argument": "値を一つ指定してください",
    "expected at most one argument": "値は一つまでです",
    "expected at least one argument": "値を一つ以上指定してください",
    "ignored explicit argument %r": "値 %r は指定できません",
    "invalid %(type)s value: %(value)r": "%(value)r は正しい値ではありません（%(type)s）",
    "invalid choice: %(value)r (choose from %(choices)s)": "%(value)r は選べません（選べるのは %(choices)s）",
}
