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
    "wilson": Text("{percent:.10g}% Wilson\ninterval", "{percent:.10g}%信頼区間\n(Wilson)"),
    "clopper-pearson": Text("{percent:.10g}% Clopper-\nPearson interval", "{percent:.10g}%信頼区間\n(Clopper-Pearson)"),
}
