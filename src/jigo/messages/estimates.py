"""The wording of point estimates, and of the reasons that one does not exist."""

from jigo.messages.text import Text

NAMES = {"mle": Text("MLE", "最尤推定値"), "map": Text("MAP", "MAP 推定値")}
NONE = {
    "mle": Text("No MLE: {reason}", "最尤推定値はありません：{reason}"),
    "map": Text("No MAP: {reason}", "MAP 推定値はありません：{reason}"),
}
NO_PARAMETERS = Text("the program has no parameters.", "プログラムにパラメータがありません。")
NO_LIKELIHOOD = Text("no statement gives the data a distribution.", "データの分布を定める文がありません。")
HAS_LATENTS = Text(
    "the model has latent variables ({names}), which its likelihood would have to integrate out.",
    "モデルに潜在変数（{names}）があり、尤度を得るにはそれを積分消去する必要があります。",
)
UNBOUNDED = Text(
    "the density is unbounded, and keeps growing as {names} goes to the edge of its range.",
    "{names} が取りうる範囲の端に近づくにつれて、密度が限りなく大きくなります。",
)
AT_INFINITY = Text(
    "the density keeps rising as {names} goes to infinity, as under separation, for example.",
    "{names} が無限大に向かうにつれて密度が増え続けます（完全分離などで起こります）。",
)
FLAT = Text(
    "the density is flat along {names}, so no single point is highest. These values are not identified.",
    "密度が {names} の方向に平坦で、最大点が一つに定まりません（識別できません）。",
)
NOT_FOUND = Text(
    "the search did not converge in {names}. The density may be unbounded, or not smooth.",
    "{names} について探索が収束しませんでした。密度が有界でないか、滑らかでない可能性があります。",
)
TOO_MANY_DIMENSIONS = Text(
    "the model has {count:,} dimensions, and a maximum can be verified in at most {limit:,}.",
    "モデルの次元は {count:,} ですが、最大点を確認できるのは {limit:,} 次元までです。",
)
TOO_MUCH_WORK = Text("the search was cut short.", "探索を途中で打ち切りました。")
TIED = Text(
    "The {estimate} is not unique: a separate maximum is just as high. An order or a sign constraint would pick one.",
    "{estimate}は一意ではありません。同じ高さの最大点がほかにもあります。順序や符号の制約を加えると一つに定まります。",
)
MANY_MAXIMA = Text(
    "The {estimate} is the highest of many local maxima that were found, and a higher one may have been missed. "
    "Narrow the bounds of the parameters, such as a frequency, that cause them.",
    "{estimate}は、見つかった多数の極大点のうち最も高いものです。さらに高い点を見落としているおそれがあります。"
    "周波数など、極大点を生むパラメータの範囲を狭めてください。",
)
IS_RANDOM = Text(
    "{name} has no point estimate: it is random, or is generated in a block that draws random numbers.",
    "{name} は乱数に依存するか、乱数を使うブロックで生成されるため、点推定値はありません。",
)
NOT_A_PROPORTION = Text(
    "{name} is not the proportion of a binomial or multinomial likelihood, so only the Wald and profile intervals "
    "apply.",
    "{name} は二項分布や多項分布の比率ではないため、使えるのは Wald 区間とプロファイル尤度区間だけです。",
)
NO_SUCH_INTERVAL = Text(
    "There is no interval {name!r}.{hint} Choose {known}.",
    "{name!r} という区間はありません。{hint}{known} から選んでください。",
)
CERTAIN_INTERVAL = Text("A confidence interval needs a probability below 1.", "信頼区間の確率は 1 未満にしてください。")
TOO_MANY_INTERVALS = Text(
    "{count:,} elements of {name} need an interval of their own, and the limit is {limit:,} at once. "
    "Name the elements.",
    "{name} の {count:,} 個の要素で区間を個別に計算する必要がありますが、一度に扱えるのは {limit:,} 個までです。"
    "要素を指定してください。",
)
NO_PROFILE = Text(
    "The profile likelihood interval of {name} did not converge.", "{name} のプロファイル尤度区間は収束しませんでした。"
)
FOR_A_PROPORTION = Text(
    " For a proportion, use method='wilson' or 'clopper-pearson'.",
    "比率には method='wilson' か 'clopper-pearson' を使ってください。",
)
MAP_HAS_NO_ERROR = Text(
    "A MAP has no standard error or confidence interval. Use the posterior's sd or hdi.",
    "MAP 推定値には標準誤差も信頼区間もありません。事後分布の sd か hdi を使ってください。",
)
TRANSFORMED = Text(
    "The intervals of {names} transform the ends of a linear predictor's Wald interval.",
    "{names} の区間は、線形予測子の Wald 信頼区間の両端を変換したものです。",
)
PROFILED = Text(
    "The intervals of {names} are from the profile likelihood.", "{names} の区間はプロファイル尤度によるものです。"
)
LEFT_OUT = Text(
    "The {estimate} is left out to save time; `jigo optimize` or `fit.{kind}()` looks for it.",
    "時間を節約するため{estimate}は省きました。`jigo optimize` または `fit.{kind}()` で求められます。",
)
NO_ERROR = Text(
    "An estimate on a boundary or at a kink has no standard error and no Wald interval.",
    "境界上や微分できない点にある推定値には、標準誤差と Wald 信頼区間がありません。",
)

TITLES = {
    ("mle",): Text("Maximum likelihood estimates", "最尤推定値"),
    ("map",): Text("Joint posterior mode", "事後確率最大値（同時事後分布の最頻値）"),
    ("mle", "map"): Text("Maximum likelihood estimates and joint posterior mode", "最尤推定値と事後確率最大値"),
}
HEIGHTS = {
    "mle": Text("Log likelihood at the MLE: {value:.10g}", "最大対数尤度：{value:.10g}"),
    "map": Text("Log density at the MAP: {value:.10g}", "MAP 推定値での対数密度：{value:.10g}"),
}
STANDARD_ERROR = Text("standard\nerror", "標準誤差")
INTERVALS = {
    "wald": Text("{percent:.10g}% Wald\ninterval", "{percent:.10g}%信頼区間\n(Wald)"),
    "profile": Text("{percent:.10g}% profile\ninterval", "{percent:.10g}%信頼区間\n(プロファイル)"),
    "wilson": Text("{percent:.10g}% Wilson\ninterval", "{percent:.10g}%信頼区間\n(Wilson)"),
    "clopper-pearson": Text("{percent:.10g}% Clopper-\nPearson interval", "{percent:.10g}%信頼区間\n(Clopper-Pearson)"),
}

OPTIONS = Text("estimates", "推定値")
ESTIMATE_HELP = Text(
    "only this one (default: both, where they exist)", "この推定値だけを求める（既定：存在するものすべて）"
)
CI_HELP = Text("the MLE's confidence interval", "最尤推定値の信頼区間の種類")
SEED_HELP = Text("for random numbers in the transformed data block", "transformed data ブロックの乱数のシード")
