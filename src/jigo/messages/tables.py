"""Headings and notes of tables. A line break in a heading marks where a narrow column may wrap it."""

from jigo.messages.text import Text

VARIABLE = Text("variable", "変数")
DENSITY = Text("density", "密度")
MEAN = Text("mean\n(EAP)", "事後期待値\n(EAP)")
MEDIAN = Text("median\n(MED)", "事後中央値\n(MED)")
MODE = Text("mode", "事後\n最頻値")
SD = Text("sd", "事後\n標準偏差")
ETI = Text("{percent:.10g}% ETI", "{percent:.10g}%確信区間\n(ETI)")
HDI = Text("{percent:.10g}% HDI", "{percent:.10g}%最高事後密度区間\n(HDI)")
MCSE = Text("MCSE", "MC\n誤差")
ESS_BULK = Text("bulk\nESS", "bulk\nESS")
ESS_TAIL = Text("tail\nESS", "tail\nESS")
RHAT = Text("R-hat", "R-hat")
IN_ROPE = Text("in\nROPE", "ROPE\n内の確率")
DIRECTION = Text("prob. of\ndirection", "方向の\n確率")
ROPE_NOTE = Text(
    "The ROPE is [{low:g}, {high:g}]. The probability of direction is that of the likelier side of {reference:g}.",
    "ROPE（実質的等価範囲）は [{low:g}, {high:g}] です。方向の確率は、{reference:g} より大きい確率と小さい確率のうち、"
    "高いほうです。",
)
POINT_ESTIMATES = {"mle": Text("MLE", "最尤推定値\n(MLE)"), "map": Text("MAP", "事後確率\n最大値 (MAP)")}

METHODS = {
    "prior": Text("Prior", "事前分布"),
    "prior predictive": Text("Prior predictive distribution", "事前予測分布"),
    "posterior predictive": Text("Posterior predictive distribution", "事後予測分布"),
    "prior expected": Text("Prior of the expected outcome", "期待値の事前分布"),
    "posterior expected": Text("Posterior of the expected outcome", "期待値の事後分布"),
    "effect": Text("Average effect", "平均効果"),
    "exact": Text("Exact posterior", "厳密な事後分布"),
    "quadrature": Text("Posterior by numerical integration", "数値積分による事後分布"),
    "nuts": Text("Posterior by NUTS", "NUTS による事後分布"),
    "gibbs": Text("Posterior by Gibbs sampling", "ギブスサンプリングによる事後分布"),
    "metropolis": Text("Posterior by Metropolis sampling", "メトロポリス法による事後分布"),
    "variational": Text("Variational approximation to the posterior", "変分推論による近似事後分布"),
    "laplace": Text("Laplace approximation to the posterior", "ラプラス近似による近似事後分布"),
}
FROM_CHAINS = Text(
    "{method}: {chains} x {draws:,} draws, seed {seed}", "{method}：{chains} チェーン × {draws:,} 標本、シード {seed}"
)
FROM_DRAWS = Text("{method}: {draws:,} draws, seed {seed}", "{method}：{draws:,} 標本、シード {seed}")
PARTLY_SAMPLED = Text(
    "Rows with an MCSE come from {draws:,} draws (seed {seed}); the others have no Monte Carlo error.",
    "MC 誤差のある行は {draws:,} 個の標本（シード {seed}）から求めました。ほかの行にモンテカルロ誤差はありません。",
)
LEFT_OUT = Text(
    "Left out of the table and the diagnostics for their size: {names}. Ask for them by name.",
    "大きすぎるため表と収束診断から除いた変数：{names}。必要なら変数名を指定してください。",
)
MORE_ROWS = Text("... {count:,} more", "... ほか {count:,} 行")
ROWS_SHOWN = Text(
    "{shown:,} of {total:,} rows are shown; CSV, JSON and data frames hold them all.",
    "全 {total:,} 行のうち {shown:,} 行を表示しています。CSV・JSON・データフレームには全行が含まれます。",
)
SAMPLING = Text("Sampling", "サンプリング中")
WARNING = Text("Warning: {text}", "警告：{text}")

SHAPE = Text("shape", "形状")
TYPE = Text("type", "型")
VALUES = Text("values", "値")
SOURCE = Text("source", "読み込み元")
RANGE = Text("{low} to {high}", "{low} 〜 {high}")
LEVELS = Text("{count:,} levels: {labels}", "{count:,} 水準：{labels}")
FROM_COLUMNS = Text("{source}: {columns}", "{source}：{columns}")
INFERRED = Text("inferred", "自動設定")
PROGRAM_IS_VALID = Text("{file} is a valid Stan program.", "{file} は正しい Stan プログラムです。")
DATA_IS_VALID = Text(
    "{file} is a valid Stan program, and the data fits it. Dimensions to estimate: {dim:,}.",
    "{file} は正しい Stan プログラムで、データも宣言に合っています。推定する次元の数：{dim:,}",
)
PROBABILITY = Text("P({condition}) = {value:.3g}", "P({condition}) = {value:.3g}")


def without_posterior(heading: str | None) -> str | None:
    """A heading for a prior's table, since the usual Japanese ones say "posterior"."""
    if not isinstance(heading, Text):
        return heading
    return Text(heading.replace("(EAP)", "").strip(), heading.ja.replace("事後", "").replace("(EAP)", "").strip())
