"""The roles of a model's terms, and why each term has the one it has."""

from jigo.messages.text import Text

ROLE_NAMES = {
    "likelihood": Text("likelihood", "尤度"),
    "latent": Text("latent", "潜在変数"),
    "prior": Text("prior", "事前分布"),
    "jacobian": Text("Jacobian", "ヤコビアン"),
    "unknown": Text("unknown", "不明"),
}

STATED = Text("you stated its role", "役割が指定されています")
OBSERVED = Text("it is the distribution of the data {names}", "データ {names} の分布です")
OBSERVED_CONSTANT = Text(
    "it is the probability of a value written in the program", "プログラムに直接書かれた観測値の確率です"
)
RESIDUAL = Text("its variate is a residual of the data {names}", "データ {names} の残差の分布です")
PARTLY_OBSERVED = Text(
    "its variate holds the data {names} and parameters for the missing values",
    "データ {names} と、その欠測値を表すパラメータの分布です",
)
READS_OUTCOME = Text("it depends on the outcome {names}", "応答変数 {names} に依存します")
ONLY_DATA_TERM = Text(
    "no other part of the model joins the data {names} to the parameters",
    "データ {names} とパラメータを結びつける項はほかにありません",
)
NORMALISER = Text("it normalises the density on line {line}", "{line} 行目の密度の正規化項です")
TOP_LEVEL = Text(
    "it is a distribution of {names} that depends on no other parameter",
    "ほかのパラメータに依存しない {names} の分布です",
)
CONDITIONAL_PRIOR = Text(
    "it depends only on {names}, which the likelihood uses directly", "尤度が直接使う {names} だけに依存します"
)
HYPERPARAMETERS = Text("its distribution depends on {names}", "分布がパラメータ {names} に依存します")
SELF_DEPENDENT = Text("it ties the elements of {names} to one another", "{names} の要素どうしを関係づけています")
SCALED = Text(
    "{noise} is standard noise, later scaled by {names}",
    "{noise} は標準化された変数で、後で {names} によりスケールされます",
)
ON_LATENTS = Text("it constrains {names}, which is latent", "潜在変数 {names} への制約です")
PENALTY = Text("it is a formula in {names} that reads no data", "データを含まない {names} の式です")
CONSTANT = Text("it is a constant", "定数です")
DECLARED_JACOBIAN = Text("the program calls it a Jacobian", "プログラムがヤコビアンとして加えています")
CHANGE_OF_VARIABLES = Text(
    "it is a formula in {names}, whose transform has a distribution on line {line}",
    "{names} の式で、その変換の分布が {line} 行目にあります",
)

MIXED_DENSITIES = Text(
    "it adds distributions of both data and parameters in one statement",
    "データの分布とパラメータの分布をひとつの文で加えています",
)
MIXED_VARIATE = Text(
    "its variate is computed from both parameters and the data {names}, which may be outcomes or fixed inputs",
    "変量がパラメータとデータ {names} の両方から計算されており、このデータが応答変数かどうか判別できません",
)
FORMULA_WITH_DATA = Text(
    "it is a formula in parameters and the data {names}, which may be outcomes or a prior's settings",
    "パラメータとデータ {names} の式で、このデータが応答変数か事前分布の設定値か判別できません",
)
FORMULA_NEAR_LIKELIHOOD = Text(
    "it is a formula in {names} that may be part of the likelihood or of a prior",
    "{names} の式で、尤度の一部か事前分布の一部か判別できません",
)
REVERSED = Text(
    "it has a parameter as its variate, but may be the likelihood of {names} written the other way round",
    "変量はパラメータですが、{names} の尤度を逆向きに書いたものかもしれません",
)
UNPROVEN = Text(
    "The role of line {line} ({text}) is not certain: {reason}. State it, as in roles={{{line}: 'likelihood'}}.",
    "{line} 行目({text})の役割を確定できません。{reason}。roles={{{line}: 'likelihood'}} のように指定してください。",
)

ROLES_ARE_A_MAPPING = Text(
    "roles must map line numbers to roles, as in roles={12: 'likelihood'}.",
    "roles には roles={12: 'likelihood'} のように、行番号と役割の対応を指定してください。",
)
NO_SUCH_ROLE = Text(
    "A role is 'likelihood', 'latent', 'prior' or 'jacobian', not {name}.",
    "役割は 'likelihood'、'latent'、'prior'、'jacobian' のいずれかです。{name} は使えません。",
)
NO_SUCH_TERM = Text(
    "roles names {place}, which is no term's line or variate. Lines with terms: {lines}.",
    "roles の {place} は、どの項の行番号でも変量名でもありません。項のある行: {lines}。",
)

TERMS_TITLE = Text("What each line of the model is", "モデルの各行の役割")
LINE = Text("line", "行")
ROLE = Text("role", "役割")
STATEMENT = Text("statement", "文")
REASON = Text("because", "理由")
FLAT_PRIORS = Text(
    "No line gives {names} a prior, so it is flat.", "{names} には事前分布の文がないため、一様(flat)です。"
)
SOLVED_EXACTLY = Text(
    "{names} will be solved exactly: the posterior is {family}.", "{names} は厳密に解けます。事後分布は {family} です。"
)
NO_CLOSED_FORM = Text(
    "There is no closed form (line {line}): {reason}", "閉じた形の解はありません({line} 行目)。{reason}"
)
BY_QUADRATURE = Text(
    "The posterior will be found by numerical integration, or by NUTS if that proves slow.",
    "事後分布は数値積分で求めます。時間がかかる場合は NUTS を使います。",
)
BY_NUTS = Text("The posterior will be sampled by NUTS.", "事後分布は NUTS でサンプリングします。")
ONLY_SIMULATED = Text(
    "There is no parameter, so only the generated quantities will run.",
    "パラメータがないため、generated quantities だけを実行します。",
)
GIVE_DATA = Text(
    "Give the data too, to see how the model will be fitted.", "データも指定すると、推定の方法が表示されます。"
)
PRINT_PROGRAM = Text(
    "print only the plain Stan program: that of a formula, or one with its int parameters summed out",
    "Stan プログラムだけを出力します(式から生成したもの、または int パラメータを周辺化したもの)",
)
