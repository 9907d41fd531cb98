"""Labels, legends and notes of plots, and the reasons why one cannot be drawn."""

from jigo.messages.text import Text

POINTS = {
    "mean": Text("mean", "事後期待値"),
    "median": Text("median", "事後中央値"),
    "mode": Text("mode", "事後最頻値"),
}
INTERVALS = {
    "hdi": Text("{percent:.10g}% HDI", "{percent:.10g}%最高事後密度区間"),
    "eti": Text("{percent:.10g}% ETI", "{percent:.10g}%確信区間"),
}
# For a distribution that need not be a posterior.
PLAIN_POINTS = {"mean": Text("mean", "期待値"), "median": Text("median", "中央値"), "mode": Text("mode", "最頻値")}
PLAIN_INTERVALS = {
    "hdi": Text("{percent:.10g}% HDI", "{percent:.10g}%最高密度区間"),
    "eti": Text("{percent:.10g}% ETI", "{percent:.10g}%等裾区間"),
}
DENSITY = Text("density", "確率密度")
VALUE = Text("value", "値")
UNDEFINED = Text("no finite values", "有限の値がありません")
SOME_SHOWN = Text("{shown:,} of {total:,} are shown", "全 {total:,} 個のうち {shown:,} 個を表示")
HARDEST_SHOWN = Text(
    "{shown:,} of {total:,} are shown: in each variable, those with the lowest ESS",
    "全 {total:,} 個のうち、変数ごとに有効サンプルサイズの小さい {shown:,} 個を表示",
)
SORTED = Text("{total:,} elements, sorted", "{total:,} 個の要素（値の順）")
SORTED_SOME = Text("{shown:,} of {total:,}, sorted", "{total:,} 個中 {shown:,} 個（値の順）")

CHAIN = Text("chain {number}", "チェーン {number}")
DRAW = Text("draw after warm-up", "反復回数（ウォームアップ後）")
DIVERGENT = Text("divergent ({count:,})", "発散した遷移（{count:,} 回）")
DRAWS = Text("draws", "事後分布からの標本")
RANK = Text("rank among all draws", "全標本の中での順位")
COUNT = Text("count", "度数")
IF_MIXED = Text("expected if mixed", "収束している場合の期待度数")

PRIOR = Text("prior", "事前分布")
IMPROPER_PRIOR = Text("improper prior (scaled)", "非正則な事前分布（高さは任意）")
NO_DISTRIBUTION = Text("no proper distribution", "正則な分布なし")
LIKELIHOOD = Text("likelihood (scaled)", "尤度（高さは任意）")
INTEGRATED_LIKELIHOOD = Text("integrated likelihood (scaled)", "他のパラメータを積分消去した尤度（高さは任意）")
POSTERIOR = Text("posterior", "事後分布")
AFTER = Text("n = {count:,}", "n = {count:,}")
DOUBTFUL = Text("{label} *", "{label} *")
HAS_WARNINGS = Text(
    "* this fit has warnings, and may be inaccurate", "* この推定には警告があり、不正確な可能性があります"
)
STEP = Text("step {number}", "第 {number} 段階")

AS_FITTED = Text("as fitted", "元の事前分布")
MEAN_AS_FITTED = Text("mean as fitted", "元の事前分布での事後期待値")
THIN_PRIORS = Text("thin lines: the priors", "細線：各事前分布")
POSTERIOR_DENSITY = Text("posterior density", "事後密度")
MOST_DIFFERENT = Text(
    "Of {total:,} other priors, the {shown:,} that matter most are shown",
    "代替の事前分布 {total:,} 個のうち、影響の大きい {shown:,} 個を表示",
)
SOME_PRIORS = Text(
    "{shown:,} of {total:,} other priors are shown", "代替の事前分布 {total:,} 個のうち {shown:,} 個を表示"
)
MOST_AFFECTED = Text(
    "{shown:,} of {total:,} are shown: in each variable, those most affected",
    "全 {total:,} 個のうち、変数ごとに影響の大きい {shown:,} 個を表示",
)
SWEPT = Text("{name} in {prior}", "{prior} の {name}")
STRENGTH = Text("power of the prior (1 is as fitted)", "事前分布の指数（1 が元の事前分布）")
LEVEL = Text("decision level {level:g}", "判断の基準 {level:g}")

OBSERVED = Text("observed", "観測値")
REPLICATED = {
    "posterior": Text("posterior predictive", "事後予測分布"),
    "prior": Text("prior predictive", "事前予測分布"),
}
BANDS = {
    "posterior": Text("{percent}% predicted", "{percent}%予測区間"),
    "prior": Text("{percent}% prior predicted", "{percent}%事前予測区間"),
}
CUMULATIVE = Text("cumulative share", "累積相対度数")
OBSERVATION = Text("observation", "観測の番号")
BY_PREDICTION = Text(
    "{shown:,} of {total:,} observations, sorted by prediction", "観測 {total:,} 件中 {shown:,} 件（予測値の順）"
)
OWN_REPLICATES = Text(
    "The simulated data is the program's own {names}.", "生成したデータには、プログラム中の {names} を使いました。"
)
SETS = Text("{what} ({count} data sets)", "{what}（{count} 組）")
P_VALUE = Text("P(≥ observed) = {value:.2f}", "P(≥ 観測値) = {value:.2f}")

ELPD_DIFFERENCE = Text("elpd, less the best model's", "最良のモデルとの elpd の差")
LOG_BAYES_FACTOR = Text("log Bayes factor against the best", "最良のモデルに対する対数ベイズ因子")
STANDARD_ERRORS = Text("± {count} SE", "±{count} 標準誤差")
NO_PARETO = Text(
    "This answer needed no importance sampling, so it has no Pareto k.",
    "重点サンプリングを使っていないため、Pareto k はありません。",
)

FRACTIONAL_RANK = Text("fractional rank", "相対順位")
ECDF_DIFFERENCE = Text("ECDF difference", "経験分布関数の差")
RANKS = Text("ranks of the true values", "真値の順位")
SIMULTANEOUS = Text("{percent:.10g}% simultaneous band", "{percent:.10g}%同時信頼帯")

NOTHING = Text("There is no variable to plot.", "図にする変数がありません。")
NO_CHAINS = Text(
    "A {kind} plot shows Markov chains, and the method {method} runs none.",
    "{kind} の図はマルコフ連鎖を描くものですが、手法 {method} は連鎖を使いません。",
)
NO_PAIRS = Text("A pairs plot needs at least two quantities.", "散布図行列には 2 つ以上の量が必要です。")
NO_DENSITY = Text("{name} is a whole number, so it has no density.", "{name} は整数のため、密度がありません。")
NO_OTHER_PRIORS = Text("No other prior has an answer to draw.", "図にできる代替の事前分布の結果がありません。")
NO_SWEEP = Text(
    "Nothing was swept. Give sweep= to sensitivity.",
    "設定値を動かしていません。sensitivity に sweep= を指定してください。",
)
NO_CONCLUSION = Text(
    "No conclusion was stated. Give sensitivity one, such as 'pi > 0.2'.",
    "結論が指定されていません。sensitivity に 'pi > 0.2' のような条件を渡してください。",
)
NO_STRENGTHS = Text(
    "There is no curve to draw: the priors are flat, or no other strength of them has an answer.",
    "事前分布が一様であるか、強さを変えたときの結果が得られないため、曲線を描けません。",
)
NO_ROWS = Text(
    "The data has no rows of observations to take in order. Give the data of each step as data=[..., ...].",
    "データに、順に取り込める観測の並びがありません。各段階のデータを data=[..., ...] で指定してください。",
)

ROPE = Text("ROPE [{low:g}, {high:g}]", "ROPE [{low:g}, {high:g}]")
DECISIONS = Text(
    "in ROPE {rope:.1%}, P({side} {reference:g}) {direction:.1%}",
    "ROPE 内 {rope:.1%}、P({side} {reference:g}) {direction:.1%}",
)
LOG_SCALE = Text("{name} (log scale)", "{name}（対数目盛）")
NOT_POSITIVE = Text(
    "A log axis needs positive values, and {name} has others.",
    "対数目盛には正の値が必要ですが、{name} はそうではありません。",
)
BAD_AXES = Text(
    "ax must be Matplotlib axes, or a list or an array of them, not {value!r:.60}.",
    "ax には Matplotlib の Axes か、そのリストまたは配列を指定します。{value!r:.60} は使えません。",
)
TOO_FEW_AXES = Text(
    "This plot has {panels} panels, and ax holds {given}. Name fewer variables, or give an array of axes.",
    "この図のパネルは {panels} 個ですが、ax は {given} 個です。変数を減らすか、Axes の配列を渡してください。",
)
PAIRS_AXES = Text(
    "A pairs plot needs one ax, or a square array of them, not {given}.",
    "散布図行列の ax は、1 つか正方形の配列にしてください（{given} 個が指定されました）。",
)
NO_KIND = Text(
    "There is no plot {kind!r:.40}.{hint} Choose {kinds}.",
    "{kind!r:.40} という図はありません。{hint}{kinds} から選んでください。",
)
NO_OPTION = Text("This plot has no option {name!r}.{hint}", "この図にオプション {name!r} はありません。{hint}")
OPTIONS_ARE = Text(" Its options are {names}.", "使えるのは {names} です。")
TOO_MANY_EYES = Text(
    "A panel holds {most} half-eyes, not {count:,}. Name elements, or use a forest.",
    "1 つのパネルに描ける half-eye は {most} 個までです（{count:,} 個）。要素を指定するか、forest を使ってください。",
)
BAD_PROBS = Text(
    "prob must be from one to four probabilities below 1, not {value!r:.60}.",
    "prob には 1 未満の確率を 1〜4 個指定します。{value!r:.60} は使えません。",
)
BAD_CHOICE = Text(
    "{name} must be one of {choices}, not {value!r:.60}.",
    "{name} は {choices} のいずれかです。{value!r:.60} は使えません。",
)
BARS_NEED_INTEGERS = Text(
    "Bars count whole numbers, and {name} is real. Use kind='density' or 'ecdf'.",
    "棒グラフは整数の度数を描くものですが、{name} は実数です。kind='density' か 'ecdf' を使ってください。",
)

INDEX = Text("index", "添字")
IN_ORDER = Text("{total:,} elements, in order", "{total:,} 個の要素（添字の順）")
IN_ORDER_SOME = Text("{shown:,} of {total:,}, in order", "{total:,} 個中 {shown:,} 個（添字の順）")
NOT_A_SERIES = Text(
    "{name} is a single number, so it cannot be plotted against a column.",
    "{name} は 1 つの数なので、列に対して描けません。",
)
NO_X = Text(
    "The fit's data has no column {name!r}.{hint} A saved fit keeps, beside the program's data, only dates that are in "
    "order and evenly spaced numbers. x also takes the values themselves.",
    "推定に使ったデータに列 {name!r} がありません。{hint}保存した推定結果には、プログラムのデータのほかは、"
    "順に並んだ日付と等間隔の数だけが残ります。x には値の並びを直接渡すこともできます。",
)
COLUMNS_ARE = Text(" It has {names}.", "あるのは {names} です。")
X_LENGTH = Text(
    "{name} has the shape {shape}, and {x} has {count:,} values. x needs one value for each element of the series.",
    "{name} の形状は {shape} ですが、{x} の値は {count:,} 個です。x には系列の要素ごとに 1 つの値が必要です。",
)
BAD_RANKS = Text(
    "The ranks of {name} must be one or more numbers from 0 to {most}.",
    "{name} の順位は、0 以上 {most} 以下の数を一つ以上指定してください。",
)
BAD_STEPS = Text(
    "at must be up to {most} whole numbers from 0 to {total:,}, not {given!r:.60}.",
    "at には 0 以上 {total:,} 以下の整数を {most} 個まで指定してください。{given!r:.60} は使えません。",
)
