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
    "To bound memory and time, {kept:,} of the {draws:,} draws are used; draws= asks for more.",
    "メモリと時間を抑えるため、{draws:,} 個の乱数のうち {kept:,} 個を使いました。draws= で増やせます。",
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

LINE = Text("line {line} ({text})", "{line} 行目({text})")
ON_LINE = Text("on line {line}, {reason}", "{line} 行目で、{reason}")
DECLARED_AT = Text("{names} (line {lines})", "{names}({lines} 行目)")
NO_DRAWS = Text(
    "This fit holds no draws of the parameters. Fit again.",
    "この推定結果にはパラメータの乱数がありません。推定し直してください。",
)
NOT_A_POSTERIOR = Text(
    "These draws are not from the posterior for this data. Ask the fit itself.",
    "この乱数は、このデータの事後分布のものではありません。もとの推定結果を使ってください。",
)
NO_LIKELIHOOD = Text(
    "The program has no likelihood: no statement gives the distribution of any data.",
    "プログラムに尤度がありません。データの分布を与える文がありません。",
)
TUPLE_OUTCOME = Text(
    "The outcome {name} is a tuple, whose observations cannot be told apart.",
    "応答変数 {name} はタプルのため、観測値を区別できません。",
)
PRIOR_READS_OUTCOME = Text(
    "the prior on {where} is computed from the outcome {name}.",
    "{where}の事前分布が応答変数 {name} から計算されています。",
)
CONSTRAINT_READS_OUTCOME = Text(
    "the constraint on {where} cuts the prior where the outcome says.",
    "{where}の制約が、応答変数に応じて事前分布を切断しています。",
)
BOUND_READS_OUTCOME = Text(
    "a bound of {variable} on line {line} is computed from the outcome {name}.",
    "{line} 行目の {variable} の範囲が応答変数 {name} から計算されています。",
)

NO_SIMULATION = Text(
    "The outcomes cannot be simulated: {reason} Draw them in the generated quantities block.",
    "応答変数を生成できません。{reason} generated quantities ブロックで生成してください。",
)
NO_DATA_SET = Text("No data set can be simulated: {reason}", "データセットを生成できません。{reason}")
NOT_DATA = Text(
    "the likelihood is of {name}, which is transformed data.", "尤度は transformed data の {name} の分布です。"
)
NOT_BUILT_IN = Text(
    "{where} is not a built-in distribution or a mixture of them.",
    "{where}は組み込みの分布でも、その混合でもありません。",
)
NO_GENERATOR = Text(
    "there is no way to draw from {family} on line {line}.",
    "{line} 行目の {family} から乱数を生成する方法がありません。",
)
COMPUTED_VARIATE = Text(
    "on line {line}, {text} is not simply some of the data.",
    "{line} 行目の {text} はデータそのものではありません。",
)
DERIVED_SOURCE = Text(
    "line {line} reads {name}, which is computed from the observed {origins}.",
    "{line} 行目が読む {name} は、観測された {origins} から計算されています。",
)
ALL_FAIL = Text("every draw fails, as in: {cause}", "すべての乱数で失敗します。例: {cause}")
CONSTANT_OUTCOMES = Text("the likelihood's outcomes are constants.", "尤度の応答変数が定数です。")
GIVEN_IN_PART = Text(
    "The model takes some of {name} as given, so the data must include it.",
    "モデルは {name} の一部を所与とするため、データに含める必要があります。",
)
NOT_OBSERVED = Text(
    "The data has no observed values of {name} to check against.",
    "比較の対象となる {name} の観測値がデータにありません。",
)

FLAT = Text(
    "The prior is improper: no statement gives a distribution to {names}, so it is flat on an unbounded range. "
    "Give it a distribution, or both bounds.",
    "事前分布が非正則です。{names} に分布を与える文がなく、有界でない範囲で一様です。"
    "分布か、上限と下限の両方を与えてください。",
)
PARTLY_FLAT = Text(
    "The prior is improper: some elements of {names} have no distribution, and are flat on an unbounded range. "
    "Give them a distribution, or both bounds.",
    "事前分布が非正則です。{names} の一部の要素に分布がなく、有界でない範囲で一様です。"
    "分布か、上限と下限の両方を与えてください。",
)
CENSORED = Text(
    "The prior cannot be told from the likelihood: the bounds of the variate on {where} look like censored data. "
    "Add their log probability with an _lccdf or _lcdf function instead.",
    "事前分布と尤度を区別できません。{where}の変量の範囲は、打ち切りデータを表しているとみられます。"
    "代わりに _lccdf か _lcdf 関数でその対数確率を加えてください。",
)
DRIFTS = Text(
    "The prior may be improper: its draws of {name} (line {line}) drift and do not settle.",
    "事前分布は非正則の恐れがあります。{line} 行目の {name} の乱数が漂い続け、収束しません。",
)
NOT_SHOWN_PROPER = Text(
    "The prior cannot be shown to be proper: {reason}", "事前分布が正則であることを確認できません。{reason}"
)
OFTEN_FAILS = Text(
    "the program fails at {share:.1%} of its draws, as in: {cause}",
    "乱数の {share:.1%} でプログラムが失敗します。例: {cause}",
)
UNSETTLED = Text(
    "the integral of its terms on lines {lines} does not settle.", "{lines} 行目の項の積分が収束しません。"
)
TUPLE_PARAMETER = Text("{name} is a tuple.", "{name} はタプルです。")
CIRCULAR = Text("the distributions of {names} depend on one another.", "{names} の分布が互いに依存しています。")

DRAWN_TWICE = Text("an element of {name} has two distributions.", "{name} の要素に分布がふたつ与えられています。")
READ_EARLY = Text(
    "an element of {name} is read before the statement that gives its distribution.",
    "{name} の要素が、その分布を与える文より前に参照されています。",
)
NO_DISTRIBUTION = Text(
    "some of {name} has no built-in distribution of its own.",
    "{name} に、組み込みの分布が直接与えられていない要素があります。",
)
BAD_WEIGHTS = Text("the mixture's weights do not sum to 1.", "混合比の和が 1 ではありません。")
BAD_PROBABILITIES = Text("the outcome's probabilities do not sum to 1.", "応答変数の確率の和が 1 ではありません。")
SHARED_CELL = Text(
    "a value of {name} is read for more than one observation, as in a time series.",
    "時系列のように、{name} のひとつの値が複数の観測で参照されています。",
)
UNEVEN_COUNT = Text("the number of observations differs from draw to draw.", "観測の数が乱数ごとに異なります。")
SELF_DEPENDENT = Text(
    "the distribution of some of {names} depends on its own value.",
    "{names} の一部の分布が、それ自身の値に依存しています。",
)
NO_CONDITIONAL = Text(
    "{family} has no way to draw some elements of {name} given the others.",
    "{family} には、{name} の一部の要素をほかの要素を所与として生成する方法がありません。",
)
UNEQUAL_SIZES = Text(
    "the sizes of the variate, its mean and its matrix differ.", "変量、平均、行列の大きさが異なります。"
)
NAN_WEIGHT = Text("A weight of the mixture is NaN.", "混合比が NaN です。")
NAN_ARGUMENT = Text("An argument of the distribution is NaN.", "分布の引数が NaN です。")
SIZE_OF_OUTCOME = Text("the size of the outcome", "応答変数の大きさ")
SIZE_OF_MEAN = Text("that of its mean", "その平均の大きさ")
OTHER_METHOD = Text("this way of simulating does not apply.", "この生成方法は使えません。")
CENSORING_UNKNOWN = Text(
    "the model does not say which rows {where} would censor.",
    "{where}がどの行を打ち切るかは、モデルからは分かりません。",
)
NO_MEANS = Text(
    "The outcomes have no expected value here: {reason} Summarise predictions instead.",
    "応答変数の期待値を求められません。{reason} 代わりに予測値を要約してください。",
)
NO_MEAN = Text(
    "the distribution on {where} has no mean, or none in closed form.",
    "{where}の分布には平均がないか、閉じた式で書けません。",
)
MEAN_UNDEFINED = Text(
    "the mean of {name} is not finite in any draw.", "{name} の平均がどの乱数でも有限ではありません。"
)
SEVERAL_CATEGORICAL = Text("there are several categorical outcomes.", "カテゴリの応答変数が複数あります。")
FEW_ACCEPTED = Text("Too few draws are accepted.", "受理される乱数が少なすぎます。")
