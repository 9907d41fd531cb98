"""The prior audit and the sensitivity analysis."""

from jigo.messages.text import Text

NO_PARAMETERS = Text(
    "The model has no parameters, so it has no priors.", "パラメータがないため、事前分布もありません。"
)
FITTED_AGAIN = Text(
    "An approximation ({first}) can hide the prior's influence, so the model was fitted again by {second}.",
    "近似({first})では事前分布の影響を見落とすことがあるため、{second} で推定し直しました。",
)
ONLY_APPROXIMATE = Text(
    "An approximation ({method}) can hide the prior's influence. Fit by NUTS, or allow refits.",
    "近似({method})では事前分布の影響を見落とすことがあります。NUTS で推定するか、refits で再推定を許可してください。",
)
LENGTHENED = Text(
    "The fit's draws left a verdict in doubt, so these figures are from a longer run of {draws:,} draws.",
    "元の標本では判定が際どかったため、{draws:,} 標本で推定し直した値を示しています。",
)
GAP = Text(
    "The drawn prior is 0 between two of its parts, and a chain cannot cross that. Only quadrature can fit it, for up "
    "to two parameters. Give the gap a small height.",
    "手描きの事前分布は途中で高さが 0 になっており、連鎖はそこを越えられません。扱えるのは数値積分(パラメータ 2 個まで)"
    "だけです。その部分に小さな高さを与えてください。",
)

AUDIT_TITLE = Text("Priors of {file}", "{file} の事前分布")
PRIOR = Text("prior", "事前分布")
LINE = Text("line", "行")
TRUNCATION = Text("bounds", "範囲")
PROPER = Text("proper", "正則")
LEVEL = Text("level", "情報量")
FAULTS = Text("faults", "問題")
ANSWERS = {True: Text("yes", "はい"), False: Text("no", "いいえ"), None: Text("unknown", "不明")}
IMPLIED = Text("{name} ~ flat (implied)", "{name} ~ 一様(暗黙)")
PARTLY_IMPLIED = Text("{name} ~ flat (implied, on some elements)", "{name} ~ 一様(暗黙、一部の要素)")
KEEPS = Text("{bounds}, keeps {percent:.3g}%", "{bounds}、確率の {percent:.3g}%")
LEVELS = {
    "flat": Text("flat", "平坦"),
    "very vague": Text("very vague", "ほぼ無情報"),
    "very weak": Text("very weak", "ごく弱い情報"),
    "weakly informative": Text("weakly informative", "弱情報"),
    "informative": Text("informative", "情報あり"),
    None: Text("not measured", "未評価"),
}
FAULT_NAMES = {
    "epsilon": Text("tiny shape", "極小の形状母数"),
    "edge": Text("pressed edge", "端に集中"),
    "conflict": Text("conflict", "データと対立"),
    "improper": Text("improper", "非正則"),
    "jacobian": Text("no Jacobian", "ヤコビアンなし"),
}
LEVEL_NOTE = Text(
    "A level compares the prior's spread with what one observation tells about the parameter.",
    "情報量は、事前分布の広がりを、観測 1 個がそのパラメータについてもつ情報と比べたものです。",
)
DOMINANT_NOTE = Text(
    "{names}: the data narrow the prior little, so it is informative however wide it looks.",
    "{names} はデータによってほとんど絞り込まれないため、幅が広く見えても事前分布が結果を左右します。",
)
LATENT_NOTE = Text(
    "{names}: latent, with a distribution that the priors above govern.",
    "{names} は潜在変数で、その分布は上の事前分布によって決まります。",
)
FAULT = Text(
    "Line {line}, {statement}: {text}{consequence}{replacement}",
    "{line} 行目 {statement}：{text}{consequence}{replacement}",
)
REPLACEMENT = Text(" Replacement: {text}", "置き換え案：{text}")
EPSILON = Text(
    "So small a shape is not uninformative: where the data allow a small scale, it pulls the scale towards 0.",
    "形状母数を極端に小さくしても無情報にはなりません。データが小さな分散を許す場合、分散を 0 に引き寄せます。",
)
EDGE = Text(
    "The posterior presses against the limit {edge:g}: {share:.0%} of it lies within a quarter of an sd.",
    "事後分布が範囲の端 {edge:g} に押しつけられています。端から標準偏差の 4 分の 1 以内に {share:.0%} があります。",
)
CONFLICT = Text(
    "The prior conflicts with the data, which lie about {score:.1f} sds or more from what it predicts.",
    "事前分布がデータと対立しています。データは事前分布の予測から標準偏差の約 {score:.1f} 倍以上離れています。",
)
IMPROPER = Text(
    "An improper prior has no evidence and no prior predictive, and only the data keep the posterior proper.",
    "非正則な事前分布では周辺尤度も事前予測分布も定まらず、事後分布が正則かどうかはデータ次第です。",
)
PARTLY_IMPROPER = Text(
    "Some elements have no prior statement, which leaves their prior improper.",
    "一部の要素に事前分布の記述がなく、その事前分布は非正則です。",
)
NO_JACOBIAN = Text(
    "{variate} is a nonlinear function of parameters, and with no Jacobian its prior is not the one written.",
    "{variate} はパラメータの非線形な関数です。ヤコビアンがないため、実際の事前分布は記述と異なります。",
)
CONSEQUENCE = Text(
    " With the replacement, the 95% interval of {name} goes from {old} to {new}{shift}.",
    "置き換えると、{name} の 95% 確信区間は {old} から {new} になります{shift}。",
)
SHIFT = Text(
    ", and its mean moves by {shift:+z.2f} ± {mcse:.2f} sd",
    "(事後期待値の変化は標準偏差の {shift:+z.2f} ± {mcse:.2f} 倍)",
)
NOT_MEASURED = Text(" The consequence was not measured. {reason}", "影響は測定していません。{reason}")

SENSITIVITY_TITLE = Text("Prior sensitivity of {file}", "{file} の事前分布に対する感度分析")
AS_FITTED = Text("as fitted", "元の事前分布")
VERDICT = Text("verdict", "判定")
VERDICTS = {
    "robust": Text("robust", "頑健"),
    "sensitive": Text("sensitive", "敏感"),
    "unclear": Text("unclear", "判定不能"),
}
PRIOR_POWER = Text("prior\nscaling", "事前分布\nのべき感度")
LIKELIHOOD_POWER = Text("likelihood\nscaling", "尤度\nのべき感度")
SHIFT_HEADING = Text("shift\n(sd)", "変化\n(標準偏差)")
DISTANCE = Text("largest\nmove (sd)", "最大の移動\n(標準偏差)")
AT_FAULT = Text("prior at fault", "原因の事前分布")
METHOD = Text("method", "方法")
METHODS = {
    "exact": Text("exact", "厳密"),
    "quadrature": Text("quadrature", "数値積分"),
    "reweighted": Text("reweighted", "重みづけ"),
}
RULE = Text(
    "A variable counts as sensitive if prior scaling reaches {power}, or if another prior moves its 10%, 50% or 90% "
    "point by {distance} sd, beyond Monte Carlo error.",
    "「敏感」の基準：事前分布のべき感度が {power} 以上、または別の事前分布で 10%・50%・90% 点のいずれかが標準偏差の "
    "{distance} 倍以上動くこと(モンテカルロ誤差を超える場合)。",
)
NAMED_RULE = Text(
    "A variable counts as sensitive if one of these priors moves its 10%, 50% or 90% point by {distance} sd, "
    "beyond Monte Carlo error.",
    "「敏感」の基準：いずれかの事前分布で 10%・50%・90% 点のどれかが標準偏差の {distance} 倍以上動くこと"
    "(モンテカルロ誤差を超える場合)。",
)
UNCLEAR_RULE = Text(
    "Unclear: the draws are too few or too poorly mixed to tell, or a prior that may matter has no trusted answer.",
    "判定不能：標本が少ない、混合が悪い、または影響しうる事前分布で信頼できる結果が得られていません。",
)
VERDICT_OF = Text("{name}: {verdict}.", "{name}：{verdict}。")
SENSITIVE_TO = Text(
    "{name}: sensitive, most of all under {prior}.", "{name}：敏感。最も影響が大きいのは {prior} です。"
)
SCALED = Text("Power-scaled: {priors}.", "べき乗した事前分布：{priors}")
NOTHING_SCALED = Text(
    "Every prior is flat, so no power changes it.", "事前分布はすべて平坦なので、べき乗しても変わりません。"
)
LATENTS_KEPT = Text(
    "The distribution of {names} counts as part of the model, and is varied only if named in priors.",
    "{names} の分布はモデルの一部とみなし、priors で指定しない限り変更しません。",
)
TRIED = Text("Tried: {priors}.", "試した事前分布：{priors}")
UNTESTED = Text("No alternative was tried for: {priors}.", "次の事前分布には代替案を試していません：{priors}")
FAILED = Text("No answer under {prior}. {reason}", "{prior} では結果が得られません。{reason}")
NOT_REFITTED = Text(
    "Reweighting cannot be trusted here, and no refit was made; raise refits.",
    "重みづけは信頼できず、再推定もしていません。refits を増やしてください。",
)
REFIT_UNMIXED = Text("The refit's chains did not mix.", "再推定の連鎖が収束しませんでした。")
REFIT_WARNING = Text("Under {prior}: {text}", "{prior} のもとで：{text}")
PROBABILITY = Text("P({condition}) = {value} {prior}", "P({condition}) = {value} {prior}")
UNDER = Text("under {prior}", "({prior})")
OWN = Text("as fitted", "(元の事前分布)")
FLIPS = Text(
    "It crosses {level:g} when the priors are {strength:.3g} times as strong.",
    "事前分布の強さが {strength:.3g} 倍になると、確率は {level:g} をまたぎます。",
)
STAYS = Text(
    "It stays {side} {level:g} from {low:.3g} to {high:.3g} times the priors' strength.",
    "事前分布の強さが {low:.3g} 倍から {high:.3g} 倍の範囲で、確率は {level:g} {side}のままです。",
)
SIDES = {True: Text("at or above", "以上"), False: Text("below", "未満")}
SWEEP_FLIPS = Text(
    "Along {series}, it crosses {level:g} between {low:.3g} and {high:.3g}.",
    "{series} では、{low:.3g} と {high:.3g} の間で {level:g} をまたぎます。",
)

PRIOR_MEAN = Text("mean", "平均")
PRIOR_MEDIAN = Text("median", "中央値")
PRIOR_SD = Text("sd", "標準偏差")
PRIOR_INTERVAL = Text("95% ETI", "95%区間")

COMPARING = Text("Trying other priors", "ほかの事前分布を試しています")
REFITTING = Text("Fitting with other priors", "ほかの事前分布で再推定中")
FOLLOWING = Text("Varying the priors' strength", "事前分布の強さを変えています")
