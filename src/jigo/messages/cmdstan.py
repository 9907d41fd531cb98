"""What `jigo cmdstan`, its tools and the CSV writer say.

Where a client looks for CmdStan's own words, such as "Syntax error", they stand in both languages.
"""

from jigo.messages.text import Text

FOLDER_HELP = Text("a new or empty folder", "新しいフォルダ、または空のフォルダ")
OUTPUT_GROUP = Text("output", "出力")
INSTALLED = Text(
    "jigo now stands in for CmdStan in {folder}.\n\nTo select it in R:\n\n{r}\n\nIn Python:\n\n{python}",
    "{folder} で、jigo が CmdStan の代わりに動くようになりました。\n\nR で選ぶには:\n\n{r}\n\nPython では:\n\n{python}",
)
FOLDER_IN_USE = Text(
    "{folder} holds files that jigo did not write, so it is left as it is. Name a new or empty folder.",
    "{folder} には jigo が作ったものではないファイルがあるため、変更しません。"
    "新しいフォルダか空のフォルダを指定してください。",
)

# Files
CANNOT_MAKE_FOLDER = Text("Cannot make the folder {folder}: {reason}.", "フォルダ {folder} を作れません: {reason}。")
CANNOT_WRITE = Text("Cannot write {file}: {reason}.", "{file} に書き込めません: {reason}。")
CANNOT_READ = Text("Cannot read {file}: {reason}.", "{file} を読めません: {reason}。")
STALE_CHAIN = Text(
    "{file} is from a fit with more chains, and would be read with these. Use another folder.",
    "{file} はチェーン数の多い別の推定のもので、今回のファイルと一緒に読まれてしまいます。"
    "別のフォルダを使ってください。",
)
NOT_STAN_CSV = Text("{file} is not a Stan CSV file: {reason}", "{file} は Stan の CSV ファイルではありません: {reason}")
NO_HEADER = Text("it has no row of column names.", "列名の行がありません。")
OTHER_WIDTH = Text(
    "it names {names} columns, but its rows have {values}.", "列名は {names} 個ですが、各行の値は {values} 個です。"
)
NO_DRAWS = Text("{file} holds no draws.", "{file} にはドローがありません。")
OTHER_FIT = Text(
    "{file} and {first} differ in their columns or their number of draws, so they are not chains of one fit.",
    "{file} と {first} は列またはドロー数が異なるため、同じ推定のチェーンではありません。",
)
NO_COLUMN = Text("{file} has no value for {name}.", "{file} には {name} の値がありません。")
EXTRA_COLUMN = Text(
    "{file} has {name}, which the program does not have with this data. Its draws are from another model or size.",
    "{file} には {name} がありますが、このデータのもとでプログラムにその要素はありません。"
    "別のモデルか、大きさの違うデータのドローです。",
)
BREAKS_CONSTRAINT = Text(
    "In draw {row} of {file}, {names} breaks its declared constraint.",
    "{file} の {row} 番目のドローで、{names} が宣言された制約を満たしていません。",
)

# Tools
TOOL_PURPOSE = Text("jigo, standing in for CmdStan's {tool}.", "CmdStan の {tool} の代わりに動く jigo です。")
BAD_OPTIONS = Text("{tool} cannot read its options: {reason}", "{tool} のオプションを解釈できません: {reason}")
NOT_HONOURED = Text(
    "This is jigo standing in for CmdStan, and it cannot honour `{argument}`.",
    "CmdStan の代わりに動いている jigo は、`{argument}` に対応していません。",
)
TUNES_ITSELF = Text(
    "jigo's own algorithm has no such setting: leave it out.",
    "jigo のアルゴリズムにはこの設定がありません。指定を外してください。",
)
NO_CXX = Text(
    "jigo makes no C++, so it has no compiler flags, C++ headers, exposed functions or model methods.",
    "jigo は C++ を生成しないため、コンパイラの設定、C++ ヘッダ、関数のエクスポート、モデルメソッドは使えません。",
)
NO_SYSTEM_TOOL = Text(
    "This `{tool}` serves only CmdStan's clients, and there is no other on the path.",
    "この `{tool}` は CmdStan のクライアント専用です。パス上にほかの {tool} はありません。",
)
NOTHING_TO_BUILD = Text(
    "This is {signature} standing in for CmdStan. There is nothing to build.",
    "CmdStan の代わりに {signature} が動いています。ビルドするものはありません。",
)
BUILT = Text(
    "{signature}, standing in for CmdStan, wrote {file}.", "CmdStan の代わりに {signature} が {file} を作りました。"
)
SYNTAX_ERROR = Text("Syntax error: {message}", "構文エラー (Syntax error): {message}")
SEMANTIC_ERROR = Text("Semantic error: {message}", "意味エラー (Semantic error): {message}")
INTEGER_PARAMETER = Text(
    "CmdStan's clients know no integer parameters. Fit this program with `jigo fit`, which does.",
    "CmdStan のクライアントは整数パラメータを扱えません。このプログラムは `jigo fit` で推定してください。",
)
NOT_UTF8 = Text(
    "{file} is not in UTF-8, so formatting could damage its comments. Save it as UTF-8 first.",
    "{file} は UTF-8 ではないため、整形するとコメントが壊れるおそれがあります。先に UTF-8 で保存してください。",
)
CANNOT_PRINT_PROGRAM = Text(
    "The program has characters that {encoding} cannot hold. Set the environment variable PYTHONUTF8=1.",
    "プログラムに {encoding} で表せない文字があります。環境変数 PYTHONUTF8=1 を設定してください。",
)
OUT_OF_MEMORY = Text("Out of memory. Ask for fewer draws.", "メモリが足りません。ドロー数を減らしてください。")
OUR_BUG = Text(
    "This is a bug in jigo; JIGO_TRACEBACK=1 shows where. {kind}: {reason}",
    "jigo のバグです。JIGO_TRACEBACK=1 で場所を表示できます。{kind}: {reason}",
)

# A model's executable
NO_METHOD = Text("Name a method: {methods}.", "メソッドを指定してください: {methods}。")
MISPLACED = Text(
    "`{word}` is not an argument, or not in this place. `help` lists the arguments.",
    "`{word}` という引数はないか、この位置には書けません。引数の一覧は `help` で表示できます。",
)
BAD_VALUE = Text(
    "{name} cannot be {value!r}. It takes {valid}.", "{name} に {value!r} は指定できません。使える値: {valid}。"
)
WHOLE_NUMBERS = Text("whole numbers with {range}", "{range} を満たす整数")
NUMBERS = Text("numbers with {range}", "{range} を満たす数")
NEEDS_FILE = Text("`{argument}` must name a file.", "`{argument}` にはファイルを指定してください。")
FILE_FOR_EACH_CHAIN = Text(
    "`{argument}` must name one file, or one for each of the {chains} chains.",
    "`{argument}` には、ファイルを 1 つ、または {chains} 本のチェーンそれぞれに 1 つずつ指定してください。",
)
UNKNOWN_INITS = Text(
    "{file} has values for {names}, which the program does not declare. They are not used.",
    "{file} にある {names} はプログラムで宣言されていないため、使われません。",
)
NOT_PROFILED = Text(
    "jigo runs profile blocks without timing them, and writes no profile file.",
    "jigo は profile ブロックの時間を測らずに実行します。プロファイルのファイルは作りません。",
)
SAMPLED_BY = Text(
    "Sampling by {signature}, in place of CmdStan.", "CmdStan の代わりに {signature} がサンプリングします。"
)
METRIC_REPLACED = Text(
    "jigo's warm-up estimates the metric afresh. To keep the one in metric_file, turn adaptation off.",
    "jigo のウォームアップは計量を一から推定します。metric_file の計量をそのまま使うには、適応を切ってください。",
)
BAD_METRIC = Text(
    "For the metric {kind}, {file} must hold inv_metric, positive definite and of shape {shape}.",
    "計量 {kind} では、{file} に形が {shape} で正定値の inv_metric が必要です。",
)
CONVERGED = Text("{signature} found a maximum.", "{signature} が極大点を見つけました。")
OUT_OF_ITERATIONS = Text(
    "{signature} used all its iterations, and has not reached a maximum.",
    "{signature} は反復回数の上限に達しました。極大点には到達していません。",
)
NO_MAXIMUM = Text(
    "Line search failed at a point that is no maximum: {reason}",
    "極大点ではない点で直線探索が止まりました (Line search failed): {reason}",
)
NOT_A_MODE = Text(
    "The density does not curve downwards in every direction at the given point, so it is not a mode.",
    "指定された点では密度がすべての方向に上に凸ではないため、最頻値ではありません。",
)
APPROXIMATED_BY = Text(
    "{signature} drew from a normal approximation to the posterior.",
    "{signature} が事後分布の正規近似からドローしました。",
)
NOTHING_TO_GENERATE = Text("The program has no generated quantities.", "プログラムに生成量がありません。")
ONE_SCALE = Text(
    "Give either constrained_params or unconstrained_params.",
    "constrained_params と unconstrained_params のどちらか一方を指定してください。",
)
BAD_PARAMS_R = Text(
    "{file} must hold params_r: {dim} numbers, or a row of as many for each point.",
    "{file} には params_r が必要です。{dim} 個の数、または点ごとに {dim} 個の数を並べた行を与えてください。",
)

# stansummary and diagnose
SUMMARY_OF = Text(
    "Inference for Stan model: {model}, summarised by {signature}\n"
    "{chains} chains of {draws} draws. Warm-up took {warmup:.3g} seconds in all, and sampling {sampling:.3g}.",
    "Stan モデル {model} の推定結果（{signature} による要約）\n"
    "{chains} チェーン、各 {draws} ドロー。ウォームアップは合計 {warmup:.3g} 秒、サンプリングは {sampling:.3g} 秒。",
)
CHECKING = Text(
    "{signature} is checking divergences, tree depth, E-BFMI, effective sample sizes and R-hat.",
    "{signature} が、発散・木の深さ・E-BFMI・有効サンプルサイズ・R-hat を調べます。",
)
NO_PROBLEMS = Text("Processing complete, no problems detected.", "問題は見つかりませんでした (no problems detected)。")
PROBLEMS = Text("Processing complete.", "診断を終えました。")
