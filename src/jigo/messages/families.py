"""The wording of a conjugate family's summary."""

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
