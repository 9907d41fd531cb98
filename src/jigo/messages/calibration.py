"""Wording for simulation-based calibration."""

from jigo.messages.text import Text

TITLE = Text(
    "Simulation-based calibration of {methods}: {count:,} simulations, seed {seed}",
    "{methods} のシミュレーションに基づく較正（SBC）：{count:,} 回、シード {seed}",
)
SIMULATING = Text("Fitting simulations", "模擬データを推定中")
LOG_LIKELIHOOD = Text("log likelihood", "対数尤度")
QUANTITY = Text("quantity", "量")
RANKS = Text("ranks", "順位")
MEAN_RANK = Text("mean\nrank", "平均\n順位")
COVERAGE = Text("coverage of\n{percent}% ETI", "{percent}%確信区間\nの被覆率")
P_VALUE = Text("p-value", "p 値")
VERDICT = Text("verdict", "判定")
UNIFORM = Text("passes", "合格")
TOO_HIGH = Text("too high", "過大推定")
TOO_LOW = Text("too low", "過小推定")
TOO_NARROW = Text("too narrow", "幅が狭すぎる")
TOO_WIDE = Text("too wide", "幅が広すぎる")
MISSHAPEN = Text("wrong shape", "形が異なる")

PASSED = Text("No miscalibration was found.", "較正のずれは見つかりませんでした。")
FAILED = Text(
    "The posterior is miscalibrated for {names}. Look at the plot, and try another method or more draws.",
    "{names} の事後分布は較正がずれています。図を確認し、別の手法を使うか標本数を増やしてください。",
)
RULE = Text(
    "A quantity fails at a p-value of {threshold:.2g} or less, so a right method fails at most {alarm:.0%} of runs.",
    "p 値が {threshold:.2g} 以下の量を不合格とします。正しい手法が不合格になる確率は {alarm:.0%} 以下です。",
)
POWER = Text(
    "This many simulations will usually show a bias of {bias:.2g} posterior sds, but may miss a smaller one.",
    "この回数で検出できる偏りは事後標準偏差の約 {bias:.2g} 倍以上で、それより小さい偏りは見逃すことがあります。",
)
WARNED = Text("{count:,} of the fits had warnings, such as: {first}", "{count:,} 回の推定で警告が出ました。例：{first}")
LEFT_OUT = Text(
    "{count:,} of {total:,} simulations failed, so the verdict omits them. The first: {first}",
    "{total:,} 回のうち {count:,} 回は失敗したため除外しました。判定はそれらには及びません。最初の例：{first}",
)
PRIOR_BY_CHAINS = Text(
    "The prior allows no independent draws, so the true values are thinned draws by NUTS.",
    "事前分布から独立に標本を引けないため、真値には NUTS の標本を間引いて使いました。",
)
NOTHING_VARIES = Text(
    "The model has nothing that varies, so nothing to rank.", "変動する量がないため、順位を求められません。"
)
UNDEFINED = Text(
    "The model cannot be evaluated at the true values or at a draw.", "真値または標本でモデルを評価できません。"
)
ALL_FAILED = Text("No simulated data set could be fitted. {reason}", "どの模擬データも推定できませんでした。{reason}")
NOT_RANKED = Text(
    "{name} is a generated quantity. Name parameters or transformed parameters.",
    "{name} は生成量です。パラメータか変換パラメータを指定してください。",
)
TOO_FEW_DRAWS = Text(
    "Ranks need at least {least} draws from each fit, not {count}.",
    "順位を求めるには、1 回の推定につき {least} 個以上の標本が必要です。{count} 個では足りません。",
)
