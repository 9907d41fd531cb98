"""The wording of the conjugate families: their summary, and their errors."""

from jigo.messages.text import Text

TITLE = Text("{family}, exact. Observations: {count:,}", "{family}（厳密解）　観測数: {count:,}")
PRIOR = Text("prior", "事前分布")
POSTERIOR = Text("posterior", "事後分布")
SD = Text("sd", "標準偏差")
IMPROPER = Text(
    "This distribution is improper, so there are no estimates until more data arrive.",
    "この分布は非正則のため、データが増えるまで推定値は求まりません。",
)
MORE_ROWS = Text("Rows not shown: {count:,}", "表示していない行: {count:,}")
WORTH = Text("The prior's worth in observations: {worth}", "事前分布の情報量（観測数に換算）: {worth}")
AVERAGE = Text(
    "EAP {posterior} = {weight} × prior mean {prior} + {rest} × MLE {data}",
    "EAP {posterior} = {weight} × 事前平均 {prior} + {rest} × 最尤推定値 {data}",
)
EVIDENCE = Text("Log evidence: {value:.4f}", "対数周辺尤度: {value:.4f}")
PARTS = {
    "probability": Text("probability", "確率"),
    "rate": Text("rate", "発生率"),
    "mean": Text("mean", "平均"),
    "precision": Text("precision", "精度"),
    "variance": Text("variance", "分散"),
    "covariance": Text("covariance", "共分散"),
    "coefficients": Text("coefficients", "係数"),
}

# What messages call an argument
WEIGHTS = Text("The weights", "重み")
POWER = Text("The power", "べき指数")
NUMBER_OF_DRAWS = Text("The number of draws", "標本数")
COUNTS = Text("The counts", "度数")
MEAN = Text("The mean", "平均")
THE_SD = Text("The sd", "標準偏差")
LOW_END = Text("The low end", "下端")
HIGH_END = Text("The high end", "上端")
COUNT = Text("The count", "観測数")
COVARIANCE = Text("The covariance", "共分散行列")
PRECISION = Text("The precision", "精度行列")
VALUE = Text("The value", "値")
SCALE = Text("The scale", "尺度行列")

# Parameters
BAD_PARAMETER = Text(
    "{name} must be {rule}, not {value:g}.", "{name} は{rule}でなければなりません。{value:g} は使えません。"
)
FINITE = Text("finite", "有限の値")
ABOVE = Text("finite and above {least:g}", " {least:g} より大きい有限の値")
AT_LEAST = Text("finite and at least {least:g}", " {least:g} 以上の有限の値")
NO_COMMON_SHAPE = Text("Shapes {shapes} do not broadcast.", "形 {shapes} はブロードキャストできません。")
AND = Text(" and ", " と ")
NO_PROBABILITIES = Text(
    "{distribution} is improper, so it has no probabilities. Add data, or use a proper prior.",
    "{distribution} は非正則のため、確率が定まりません。データを加えるか、正則な事前分布を使ってください。",
)
OTHER_FAMILY = Text(
    "The divergence needs another {family}, not {given!r:.60}.",
    "ダイバージェンスには別の {family} が必要です。{given!r:.60} は使えません。",
)
NO_SUCH_PART = Text(
    "There is no part {name!r:.60}. The parts are {parts}.",
    "{name!r:.60} という成分はありません。あるのは {parts} です。",
)
NOT_NEGATIVE = Text("finite and not negative", "0 以上の有限の値")
POSITIVE = Text("positive", "正の値")
NOT_OF_SIZE = Text(
    "{name} must be a {size} × {size} matrix, not of shape {shape}.",
    "{name} は {size} × {size} の行列でなければなりません。形が {shape} になっています。",
)
NOT_SQUARE = Text(
    "{name} must be a square matrix, not of shape {shape}.",
    "{name} は正方行列でなければなりません。形が {shape} になっています。",
)
NOT_DEFINITE = Text("{name} must be positive definite.", "{name} は正定値でなければなりません。")
NOT_SEMIDEFINITE = Text("{name} must be positive semidefinite.", "{name} は半正定値でなければなりません。")
NOT_SYMMETRIC = Text("{name} must be symmetric.", "{name} は対称行列でなければなりません。")
NOT_A_VECTOR = Text(
    "{name} must be a vector, not {given!r:.60}.", "{name} はベクトルでなければなりません。{given!r:.60} は使えません。"
)
COVARIANCE_OR_PRECISION = Text(
    "Give either a covariance or a precision.",
    "covariance（共分散）と precision（精度）のどちらか一方を指定してください。",
)
OTHER_LENGTH = Text(
    "{name} must have {size} elements along its last axis, but its shape is {shape}.",
    "{name} の最後の軸には {size} 個の要素が必要ですが、形が {shape} になっています。",
)
SINGULAR_NOISE = Text("The known precision must be positive definite.", "既知の精度行列は正定値でなければなりません。")
SD_ONCE = Text(
    "Give the known sd once: either to NormalMean, or with the data.",
    "既知の標準偏差 sd は、NormalMean かデータのどちらか一方に指定してください。",
)
SD_WITH_NORMAL_PRIOR = Text(
    "Give `sd` with a MultiNormal prior, and with no other.",
    "`sd` は、事前分布が MultiNormal のときにだけ、必ず指定してください。",
)
REPEATED_LABEL = Text("The labels must all be different.", "ラベルに重複があります。")
BAD_LABELS = Text(
    "labels must be a collection of names, not {given!r:.60}.",
    "labels には名前の並びを指定してください。{given!r:.60} は使えません。",
)
TOO_FEW_CATEGORIES = Text(
    "A Dirichlet needs two or more categories: give a vector, a mapping, or `labels`.",
    "ディリクレ分布には 2 つ以上のカテゴリが必要です。ベクトル、辞書、`labels` のどれかで指定してください。",
)

# Data
NO_SUCH_CATEGORY = Text(
    "{name!r:.60} is not one of the prior's {count:,} categories.",
    "{name!r:.60} は、事前分布の {count:,} 個のカテゴリにありません。",
)
A_CATEGORY = Text("a category from 0 to {last}", " 0 から {last} までのカテゴリ番号")
BAD_DATUM = Text(
    "{name} is {value:.15g}, but must be {rule}.", "{name} は {value:.15g} ですが、{rule}でなければなりません。"
)
NOT_NUMBERS = Text(
    "{name} must be numbers, with none missing, in a rectangular array, not {given!r:.60}.",
    "{name} は、欠損がなく各行の長さがそろった数値の配列でなければなりません。{given!r:.60} は使えません。",
)
MODERATE = Text("a finite number, less than 1e150 in size", "絶対値が 1e150 未満の数")
A_COUNT = Text("a whole number, 0 or more", "0 以上の整数")
SHAPES_DIFFER = Text(
    "The shapes do not match: {given}, and posteriors of shape {shape}.",
    "形が合いません。データは {given}、事後分布は {shape} です。",
)
AT_MOST_TRIALS = Text("at most the number of trials, {trials:.15g}", "試行回数 {trials:.15g} 以下")
BINARY = Text("0 or 1", "0 か 1 のどちらか")
ZERO_OR_MORE = Text("0 or more", "0 以上")
ZERO_WITHOUT_EXPOSURE = Text("0 where the exposure is 0", "exposure が 0 のところでは 0 ")

# Questions with no answer
NO_OVERDISPERSION = Text(
    "No concentration is best. The evidence never falls as it grows without limit: "
    "the counts vary no more than chance.",
    "最適な集中度はありません。度数のばらつきが偶然の範囲に収まっているため、集中度をいくら大きくしても周辺尤度が下がりません。",
)
CONCENTRATION_VANISHES = Text(
    "No concentration is best. The evidence never falls as it shrinks to 0.",
    "最適な集中度はありません。集中度を 0 に近づけても周辺尤度が下がりません。",
)
WRONG_PRIOR = Text(
    "{family} needs a prior that is a {wanted}, not {given!r:.60}.",
    "{family} の事前分布は {wanted} です。{given!r:.60} は使えません。",
)
OR = Text(" or ", " か ")
NO_WORTH = Text(
    "{family} does not say how many observations a prior is worth.", "{family} では、事前分布を観測数に換算できません。"
)
BAD_ARGUMENTS = Text("{call} cannot take these arguments: {reason}", "{call} はこの引数を受け取れません：{reason}")
NO_EVIDENCE = Text(
    "The prior is improper, so the evidence is undefined.", "事前分布が非正則のため、周辺尤度は定義されません。"
)
NO_PREDICTIVE = Text(
    "Only one continuous y, with `support` set, has a ready predictive. Use log_predictive.",
    "予測分布を自動で求められるのは、`support` を設定した 1 次元の連続な y だけです。log_predictive を使ってください。",
)
IMPROPER_WITHOUT_ONE = Text(
    "Leaving one observation out makes the posterior improper.", "観測を 1 つ除くと、事後分布が非正則になります。"
)
NO_DATA = Text(
    "There is no {answer} without data. Call update first, and keep what it returns.",
    "データがないため、{answer}は求まりません。先に update を呼び、その戻り値を使ってください。",
)
NO_MODE = Text(
    "There is no {answer}: the density has no single highest point.",
    "密度が最大になる点が 1 つに定まらないため、{answer}はありません。",
)
NO_PRIOR_MEAN = Text(
    "The prior has no finite mean to average.", "事前分布に有限の平均がないため、加重平均として表せません。"
)
LEAVE_ONE_OUT = Text("leave-one-out", "一つ抜き交差検証の値")
MLE = Text("MLE", "最尤推定値")
MAP = Text("MAP", "MAP 推定値")
PRIOR_WORTH = Text("worth", "事前分布の観測数への換算値")

# From a belief to a prior
NOT_ONE_NUMBER = Text("{name} must be one number.", "{name} には 1 つの数を指定してください。")
NO_SUCH_FAMILY = Text(
    "The family must be one of {names}, not {given!r:.60}.", "分布は {names} のどれかです。{given!r:.60} は使えません。"
)
OUTSIDE_SUPPORT = Text(
    "{name} of a {family} must lie strictly between {low} and {high}, not at {value:g}.",
    "{family} の{name}は {low} より大きく {high} より小さい値です。{value:g} は使えません。",
)
SD_TOO_LARGE = Text(
    "A proportion with mean {mean:g} has an sd below {most:.4g}.",
    "平均が {mean:g} の比率の標準偏差は、{most:.4g} 未満です。",
)
CERTAIN_RANGE = Text("The range must leave some probability outside it.", "範囲の外にも確率を残してください。")
REVERSED_RANGE = Text(
    "The range must run from low to high, not from {low:g} to {high:g}.",
    "範囲は小さい値から大きい値の順に指定してください。{low:g} から {high:g} になっています。",
)
UNREACHABLE_RANGE = Text(
    "No {family} that floats can hold has {prob:g} between {low:g} and {high:g}.",
    "{low:g} から {high:g} までの確率が {prob:g} になる {family} は、浮動小数点数で表せません。",
)
SD_FOR_NORMAL = Text(
    "Give the sd of one observation for a normal, and for no other family.",
    "観測 1 件の標準偏差は、normal のときにだけ、必ず指定してください。",
)
NOT_CONJUGATE = Text(
    "A {family} is not a conjugate prior, so it stands for no observations. Use from_moments.",
    "{family} は共役事前分布ではないため、観測数では指定できません。from_moments を使ってください。",
)
