"""Cross-validation, WBIC, the evidence, and the comparison of models."""

from jigo.messages.text import Text, translate

QUANTITY = Text("quantity", "量")
ESTIMATE = Text("estimate", "推定値")
SE = Text("SE", "標準誤差")
MCSE = Text("MCSE", "MCSE")

UNIT = Text("unit", "単位")
K_HEADING = Text("Pareto k", "パレート k")

CRITERIA = {
    "psis": Text(
        "Leave-one-out cross-validation, by Pareto-smoothed importance sampling", "一個抜き交差検証(PSIS による)"
    ),
    "exact": Text("Leave-one-out cross-validation, in closed form", "一個抜き交差検証(厳密解)"),
    "waic": Text("WAIC", "WAIC"),
}
ELPD = Text("elpd (log scale; higher is better)", "elpd(対数尺度、大きいほど良い)")
PARAMETERS = Text("effective parameters", "有効パラメータ数")
DEVIANCE = Text("deviance scale (-2 elpd)", "逸脱度尺度(-2 elpd)")
LOSS = Text("generalisation loss per unit (-elpd / n)", "1 単位あたりの汎化損失(-elpd / n)")
UNIT_COUNT = Text("Unit: {unit}; n = {count:,}.", "単位: {unit}、n = {count:,}。")
ONE_VALUE = Text("one value of {names}", "{names} の値ひとつ")
SOME_VALUES = Text("the values of {names} that one increment reads", "ひとつの加算が参照する {names} の値")
ONE_INCREMENT = Text("one increment of the likelihood", "尤度の加算ひとつ")
ONE_ELEMENT = Text("one element of the program's {name}", "プログラムの {name} の要素ひとつ")
ONE_GROUP = Text("the observations that share a value of {name}", "{name} の値が等しい観測のまとまり")
UNCHECKED = Text(
    "As asked, the increments are taken as they stand. If one reads another's outcome, this is not a prediction "
    "of held-out data.",
    "指定どおり、加算をそのまま単位としました。ほかの単位の応答変数を参照している場合、未知のデータの予測にはなりません。",
)
VARIATE_SCALE = Text(
    "This is on the scale of {text}, with no Jacobian added.", "ヤコビアンを加えない、{text} の尺度での値です。"
)
PARETO_K = Text(
    "Pareto k: at most {largest:.2f}; {high:,} of {count:,} above the limit of {limit:.2f}.",
    "パレート k: 最大 {largest:.2f}。{count:,} 個のうち {high:,} 個が上限 {limit:.2f} を超えています。",
)
SCREENED = Text(
    "{count:,} units have nearly equal weights, which need no smoothing and have no k.",
    "{count:,} 個の単位は重みがほぼ均等で、平滑化が不要なため k を求めていません。",
)
FEWER_DRAWS = Text(
    "With so many units, {kept:,} of the draws are used.", "単位が非常に多いため、乱数のうち {kept:,} 個を使いました。"
)
REFITTED = Text(
    "The model was fitted again without each of: {names}.", "次の単位をひとつずつ除いて推定し直しました: {names}。"
)
HIGH_K = Text(
    "Pareto k is above {limit:.2f} for {count:,} of the units ({names}), so elpd is probably too high. {advice}",
    "{count:,} 個の単位({names})でパレート k が {limit:.2f} を超えており、elpd は過大とみられます。{advice}",
)
ASK_REFITS = Text(
    "refits={count} fits the model again without each.", "refits={count} とすると、それぞれを除いて推定し直します。"
)
CANNOT_REFIT = Text("Use K-fold cross-validation.", "K 分割交差検証を使ってください。")
HIGH_VARIANCE = Text(
    "The log likelihood's posterior variance is above 0.4 for {count:,} of the units ({names}), so WAIC is "
    "unreliable. Use LOO.",
    "{count:,} 個の単位({names})で対数尤度の事後分散が 0.4 を超えており、WAIC は信頼できません。LOO を使ってください。",
)
UNSOUND_FIT = Text(
    "The fit has warnings, and this rests on its draws. The first: {text}",
    "もとの推定に警告があります。最初の警告: {text}",
)
APPROXIMATE_FIT = Text(
    "This rests on draws from an approximation, and not from the posterior. Fit by NUTS.",
    "事後分布ではなく近似分布の乱数に基づいています。NUTS で推定してください。",
)

NO_UNITS = Text(
    "The likelihood cannot be split into observations: {reason} Compute log_lik in the generated quantities, or "
    "name the outcome in by= to take each increment as it stands.",
    "尤度を観測ごとに分けられません。{reason} generated quantities で log_lik を計算するか、by= に応答変数を指定して"
    "加算をそのまま単位にしてください。",
)
ONE_UNIT = Text(
    "There is nothing to leave out: {where} gives all the data as one observation. If it holds several, compute "
    "log_lik in the generated quantities.",
    "除くものがありません。{where}はデータ全体をひとつの観測としています。"
    "複数の観測を含む場合は、generated quantities で "
    "log_lik を計算してください。",
)
TOO_FEW_UNITS = Text(
    "There is nothing to leave out: the units number {count}.", "除くものがありません。単位の数は {count} です。"
)
ONE_DRAW = Text("This needs more than one draw.", "乱数が 2 個以上必要です。")
NEEDS_EVERY_UNIT = Text(
    "Without one of the units there is no posterior: {reason}", "単位をひとつ除くと事後分布が定まりません。{reason}"
)
ALL_AT_ONCE = Text("{where} adds all of it at once.", "{where}が全体を一度に加算しています。")
BY_HAND = Text(
    "{where} is a formula that does not say which data are outcomes.",
    "{where}は式のため、どのデータが応答変数か分かりません。",
)
NO_OWN_OUTCOME = Text("{where} belongs to no single observation.", "{where}は特定の観測に属していません。")
CARRIED = Text(
    "{name} carries the outcome from one pass of the loop on line {line} to another.",
    "{name} が、{line} 行目のループの反復をまたいで応答変数の値を引き継いでいます。",
)
IN_ARGUMENTS = Text(
    "the arguments on {where} are computed from the outcome.", "{where}の引数が応答変数から計算されています。"
)
PARTLY_MISSING = Text("{where} joins observed and missing values.", "{where}は観測値と欠測値をまとめて扱っています。")
NOT_FINITE = Text(
    "The log likelihood of unit {unit:,} is not finite in some draws.",
    "単位 {unit:,} の対数尤度が有限でない乱数があります。",
)

EVIDENCE_TITLES = {
    "exact": Text("Evidence, in closed form", "周辺尤度(厳密解)"),
    "quadrature": Text("Evidence, by numerical integration", "周辺尤度(数値積分)"),
    "bridge": Text("Evidence, by bridge sampling", "周辺尤度(ブリッジサンプリング)"),
    "wbic": Text("Evidence, approximated by WBIC", "周辺尤度(WBIC による近似)"),
}
LOG_EVIDENCE = Text("log evidence", "対数周辺尤度")
FREE_ENERGY = Text("free energy", "自由エネルギー")
PRIOR_MASS = Text(
    "The prior's terms integrate to exp({mass:.4g}) over the declared support, and are divided by that.",
    "事前分布の項は宣言された範囲で積分すると exp({mass:.4g}) になるため、その値で割りました。",
)
WBIC_NOTE = Text(
    "WBIC, at inverse temperature 1 / log({count:,}), is right only to leading order in log n. The MCSE does not "
    "include that error.",
    "逆温度 1 / log({count:,}) の WBIC は、log n の主要項までの近似です。MCSE にその誤差は含まれません。",
)
TRUSTED = Text(
    "As you stated, the likelihood is taken to be normalised.", "指定どおり、尤度は正規化されているものとしました。"
)
CONDITIONAL = Text(
    "This is conditional on {count:,} of the values of {name}, to which the model gives no distribution.",
    "モデルが分布を与えていない {name} の値 {count:,} 個を所与とした値です。",
)
ROUGH = Text(
    "The log evidence has a Monte Carlo error of {mcse:.2f}, and so large an error is itself uncertain. "
    "Take more draws.",
    "対数周辺尤度のモンテカルロ誤差は {mcse:.2f} で、この大きさでは誤差の推定も不確かです。乱数を増やしてください。",
)
NO_EVIDENCE = Text("There is no evidence to report: {reason}", "周辺尤度を求められません。{reason}")
NOT_NORMALISED = Text(
    "The likelihood cannot be shown to be normalised: {reason} If it is a density of the data with all its "
    "constants, say normalised=True.",
    "尤度が正規化されていることを確認できません。{reason} "
    "定数項をすべて含むデータの密度であれば、normalised=True としてください。",
)
LABEL_SWITCHING = Text(
    "the components on {where} can swap labels, so the draws may miss whole modes. Order them, as with an ordered "
    'vector, or use method="wbic".',
    "{where}の成分はラベルが入れ替わりうるため、乱数が峰を見落とす恐れがあります。"
    'ordered 型などで順序を付けるか、method="wbic" を使ってください。',
)
NOT_CONVERGED = Text(
    "the chains disagree (R-hat is {rhat:.2f} for {name}).", "連鎖が一致していません({name} の R-hat は {rhat:.2f})。"
)
NEEDS_POSTERIOR = Text(
    "bridge sampling needs draws from the posterior, and these are from an approximation. Fit by NUTS.",
    "ブリッジサンプリングには事後分布の乱数が必要ですが、これは近似分布のものです。NUTS で推定してください。",
)
TOO_FEW_DRAWS = Text(
    "bridge sampling needs at least {least} draws.", "ブリッジサンプリングには {least} 個以上の乱数が必要です。"
)
NO_OVERLAP = Text(
    "with {dim:,} parameters, these draws are too few for bridge sampling to be accurate. Take more.",
    "パラメータが {dim:,} 個あり、この乱数の数ではブリッジサンプリングの精度が足りません。乱数を増やしてください。",
)
IMPROPER_PRIOR = Text(
    "The prior is improper. Without the likelihood: {reason}", "事前分布が非正則です。尤度を除くと: {reason}"
)
UNMIXED = Text(
    "The tempered chains disagree about the likelihood (R-hat is {rhat:.2f}). Take more draws.",
    "逆温度を下げた連鎖の間で尤度が一致しません(R-hat は {rhat:.2f})。乱数を増やしてください。",
)
TOO_FEW_FOR_WBIC = Text("WBIC needs at least 3 observations.", "WBIC には 3 個以上の観測が必要です。")

COMPARISON = Text("Comparison of models, the best first", "モデルの比較(良い順)")
MODEL = Text("model", "モデル")
ELPD_OF = Text("elpd\n({criterion})", "elpd\n({criterion})")
DIFFERENCE = Text("difference", "差")
DIFFERENCE_SE = Text("SE of\ndifference", "差の\n標準誤差")
EFFECTIVE = Text("effective\nparameters", "有効\nパラメータ数")
STACKING = Text("stacking\nweight", "スタッキング\nの重み")
EVIDENCE_HEADING = Text("log\nevidence", "対数\n周辺尤度")
BAYES_FACTOR = Text("Bayes\nfactor", "ベイズ\n因子")
PROBABILITY = Text("posterior\nprobability", "事後\n確率")
FACTOR_NOTE = Text("Bayes factors are against {name}.", "ベイズ因子は {name} に対する値です。")
EQUAL_ODDS = Text("The models are equally probable a priori.", "モデルの事前確率は等しいものとしました。")
OF_MODEL = Text("{name}: {text}", "{name}: {text}")
OTHER_OUTCOMES = Text(
    "{first} and {second} are fits to different outcomes ({one} and {other}), so they cannot be compared. They need "
    "the same values, on the same scale and in the same order.",
    "{first} と {second} は応答変数が異なる({one} と {other})ため比較できません。"
    "値、尺度、順序が同じである必要があります。",
)
OTHER_UNITS = Text(
    "{first} and {second} leave out different units, so their elpds cannot be compared. Give both the same by=.",
    "{first} と {second} は除く単位が異なるため、elpd を比較できません。同じ by= を指定してください。",
)
VALUES_OF = Text("{count:,} values of {names}", "{names} の {count:,} 個の値")
NOTHING_TO_COMPARE = Text(
    "The models have neither an elpd nor an evidence in common.",
    "すべてのモデルに共通して求められる elpd も周辺尤度もありません。",
)


def joined(lines: list[str]) -> Text:
    return Text("\n".join(lines), "\n".join(translate(line, "ja") for line in lines))
