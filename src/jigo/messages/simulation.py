"""Draws from the prior, predictions, and predictive checks."""

from jigo.messages.text import Text

PRIOR_ON_OUTCOME = Text(
    "This prior is computed from the observed {names}, so it is not a belief held before seeing the data.",
    "この事前分布は観測された {names} から計算されているため、データを見る前の信念ではありません。",
)
PRIOR_FAILED = Text(
    "The program failed at {share:.1%} of the prior's draws, which are left out. The first failure: {cause}",
    "事前分布からの乱数の {share:.1%} でプログラムが失敗したため、それらを除きました。最初の失敗: {cause}",
)
PRIOR_BY_NUTS = Text(
    "These are NUTS draws, since the prior's terms do not allow independent ones.",
    "事前分布の項から独立な乱数を生成できないため、NUTS でサンプリングしました。",
)
PREDICTION_FAILED = Text(
    "{failures:,} of {draws:,} predictions failed, and are NaN. The first failure: {cause}",
    "{draws:,} 回の予測のうち {failures:,} 回が失敗し、NaN になっています。最初の失敗: {cause}",
)
THINNED = Text(
    "To bound memory, {kept:,} of the {draws:,} draws are used; draws= asks for more.",
    "メモリを抑えるため、{draws:,} 個の乱数のうち {kept:,} 個を使いました。draws= で増やせます。",
)
KEPT_AS_OBSERVED = Text(
    "The model gives no distribution to {count:,} of the elements of {name}, which keep their given values.",
    "{name} の要素のうち {count:,} 個にはモデルが分布を与えていないため、与えられた値のままです。",
)
TRANSFORMED_OUTCOME = Text(
    "This is on the scale of {name}, which the program computes from {origins}.",
    "プログラムが {origins} から計算する {name} の尺度での値です。",
)

CHECK_TITLE = Text("Predictive checks of {name}", "{name} の予測チェック")
STATISTIC = Text("statistic", "統計量")
OBSERVED = Text("observed", "観測値")
PREDICTED = Text("predicted median", "予測の中央値")
PREDICTED_INTERVAL = Text("95% interval", "95% 区間")
P_VALUE = Text("P(predicted ≥ observed)", "P(予測 ≥ 観測)")
STATISTICS = {
    "mean": Text("mean", "平均"),
    "sd": Text("sd", "標準偏差"),
    "median": Text("median", "中央値"),
    "min": Text("min", "最小値"),
    "max": Text("max", "最大値"),
    "zeros": Text("zeros", "ゼロの割合"),
}
EXTREME_STATISTIC = Text(
    "The model seldom reproduces the observed {statistic}: fewer than 1% of its predictions reach it.",
    "モデルは観測された{statistic}をほとんど再現しません。そこに届く予測は 1% 未満です。",
)
