"""Help and errors of the commands about priors, calibration, evidence and methods."""

from jigo.messages.text import Text

# jigo calibrate
SIMULATIONS = Text("data sets to fit (default: 1000)", "推定する模擬データの数（既定: 1000）")
CALIBRATION_GROUP = Text("calibration", "較正")

# jigo elicit
FAMILY = Text(
    "beta, gamma, inv_gamma, normal, lognormal or student_t",
    "beta、gamma、inv_gamma、normal、lognormal、student_t のどれか",
)
NAME = Text(
    "the parameter that the statement is for (default: theta)", "事前分布を与えるパラメータの名前（既定: theta）"
)
BETWEEN = Text("a range", "範囲")
RANGE_PROB = Text("the range's probability (default: 0.95)", "その範囲に入る確率（既定: 0.95）")
MEAN = Text("the parameter's mean", "パラメータの平均")
SD = Text(
    "of the parameter; with --observations, of one of them",
    "パラメータの標準偏差。--observations と一緒なら、観測 1 件の標準偏差",
)
OBSERVATIONS = Text("how many observations the mean is worth", "その平均が観測何件分に相当するか")
NU = Text("a student_t's degrees of freedom (default: 4)", "student_t の自由度（既定: 4）")
BELIEF_GROUP = Text("belief", "事前の見込み")

# jigo evidence
WBIC = Text("approximate it by WBIC, as for a singular model", "WBIC で近似する（特異モデル向け）")
NORMALISED = Text("state that the likelihood has all its constants", "尤度が定数項をすべて含むと宣言する")

# jigo methods
ONLY = Text("these methods (default: all)", "実行する手法（既定: すべて）")
COMPARISON_GROUP = Text("comparison", "比較")

# jigo prior
PREDICTIVE = Text("show the simulated outcomes, not the parameters", "パラメータではなく、生成した目的変数を表示する")
DRAWING_GROUP = Text("drawing", "生成")

# jigo priors
REFITS = Text(
    "the most runs of the sampler for priors not named (default: 4)",
    "指定していない事前分布のためにサンプラーを実行する回数の上限（既定: 4）",
)
SAVED_HAS_DATA = Text(
    "A saved fit has its own data and priors. To change them, give the Stan program.",
    "保存した推定結果には、データと事前分布が含まれています。変えるには Stan プログラムを指定してください。",
)
NEW_DATA_HINT = Text(" Data to predict for goes after --new.", "予測したいデータは --new の後に書きます。")
SAVED_NOT_REFITTED = Text(
    "A saved fit is not fitted again, so --{option} needs the Stan program.",
    "保存した推定結果は推定し直さないため、--{option} には Stan プログラムが必要です。",
)

# jigo sensitivity
ALTERNATIVE = Text(
    "a prior to set beside the fit's own, such as 'pi=beta(1, 1)' (default: flatter and other shapes)",
    "元の事前分布と比べる事前分布。例: 'pi=beta(1, 1)'（既定: より平坦なものと、形の違うもの）",
)
SWEEP = Text(
    "a blank in --prior, or a number in the data: s=1,2,5 or s=LOW:HIGH[:COUNT], in equal ratios if LOW > 0",
    "--prior の中の未定の値、またはデータの中の数値を動かす: s=1,2,5 か s=LOW:HIGH[:COUNT]（LOW > 0 なら等比）",
)
CONCLUSION = Text("a condition to follow, such as 'pi > 0.2'", "確率の変化を追う条件。例: 'pi > 0.2'")
LEVEL = Text("at which it counts as shown (default: 0.95)", "結論が示されたとみなす確率（既定: 0.95）")
HOW = Text(
    "reweight never samples, and refit never reweights", "reweight はサンプリングし直さず、refit は重みづけを使わない"
)
SENSITIVITY_GROUP = Text("sensitivity", "感度分析")
SWEEP_LENGTH = Text(
    "a sweep has from 1 to {most:,} values, not {count:,}",
    "動かす値は 1 個から {most:,} 個までです。{count:,} 個は指定できません",
)
BAD_SWEEP = Text(
    "write NAME=1,2,5 or NAME=LOW:HIGH[:COUNT], and not {word!r}",
    "{word!r} ではなく、NAME=1,2,5 か NAME=LOW:HIGH[:COUNT] の形で書いてください",
)
