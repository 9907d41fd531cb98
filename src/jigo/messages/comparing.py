"""Cross-validation, WBIC, the evidence, and the comparison of models."""

from jigo.messages.text import Text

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
    "kfold": Text("K-fold cross-validation", "K 分割交差検証"),
    "lfo": Text("Leave-future-out cross-validation, one step ahead", "将来抜き交差検証（1 期先）"),
}
SHORT_NAMES = {"psis": "LOO", "exact": "LOO", "waic": "WAIC", "kfold": Text("K-fold", "K 分割"), "lfo": "LFO"}
SCORING = Text("scoring", "尤度を計算中")
REWEIGHTING = Text("reweighting", "重み付け中")
REFITTING = Text("fitting again", "推定し直し中")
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
    "refits={count} fits the model again without each, and kfold (--kfold) takes fewer fits.",
    "refits={count} とすると、それぞれを除いて推定し直します。kfold（--kfold）なら推定の回数が少なくて済みます。",
)
CANNOT_REFIT = Text(
    "Use K-fold cross-validation: kfold (--kfold).", "K 分割交差検証 kfold（--kfold）を使ってください。"
)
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
WITH_JACOBIAN = Text(
    "This is on the scale of {names} as given, with the Jacobian of its transformation added.",
    "変換のヤコビアンを加えた、与えられたままの {names} の尺度での値です。",
)
INTEGRATED = Text("Each unit's own {names} is integrated out.", "各単位に固有の {names} は積分消去しました。")
USES_FUTURE = Text(
    "This is a series, and each value is scored with the help of later ones. To score forecasts, use lfo (--lfo).",
    "これは系列であり、各値の評価にそれより後の値も使われています。"
    "将来予測を評価するには lfo（--lfo）を使ってください。",
)
OFF_SCALE = Text(
    "This elpd cannot be compared with that of another likelihood: {reason}",
    "この elpd は、ほかの尤度の elpd とは比較できません。{reason}",
)
WRONG_MASS = Text(
    "the likelihood on {where} integrates to {mass:.3g} over an observation, and not to 1.",
    "{where}の尤度を観測値について積分すると、1 ではなく {mass:.3g} になります。",
)
MASS_UNKNOWN = Text(
    "the likelihood on {where} cannot be shown to have all its constants.",
    "{where}の尤度が定数項をすべて含むことを確認できません。",
)
LOG_LIK_DISAGREES = Text(
    "{name} is not the likelihood that the model block states.", "{name} は、model ブロックが定める尤度と一致しません。"
)
MODEL_BLOCK_USED = Text(
    " The model block's is used; by={name!r} takes the variable as it stands.",
    "model ブロックの尤度を使いました。by={name!r} とすると、この変数をそのまま使います。",
)
SCALED_RESIDUAL = Text(
    "The variate on {where} is the outcome transformed by parameters, so its density is not that of the data. State "
    "the outcome's own distribution, as in y ~ normal(mu, sigma).",
    "{where}の変量は応答変数をパラメータで変換したものであり、"
    "その密度はデータの密度ではありません。"
    "y ~ normal(mu, sigma) のように、応答変数そのものの分布を書いてください。",
)
TOBIT_ON_OTHER_SCALE = Text(
    "The outcome is both transformed and censored at a limit, so its Jacobian is not known. Transform it in the data.",
    "応答変数が変換されたうえに限界値で打ち切られているため、ヤコビアンが分かりません。データの側で変換してください。",
)
UNKNOWN_BY = Text(
    "by names {name!r}, which is neither data nor an array that is computed.",
    "by の {name!r} は、データでも計算された配列でもありません。",
)
BY_SPLITS_UNIT = Text(
    "by gives different groups to values that the likelihood takes together.",
    "尤度がまとめて扱う値に、by が別々のグループを与えています。",
)
BY_SIZE = Text(
    "by needs one group for each of the {count:,} units, but has {size:,} values.",
    "by には {count:,} 個の単位それぞれのグループが必要ですが、値は {size:,} 個です。",
)

FOLDS = Text(
    "Of {folds:,} folds, {refits:,} took a new fit, and the rest reweight this one.",
    "{folds:,} 分割のうち {refits:,} 個は推定し直し、残りはこの推定結果を重み付けしました。",
)
TOO_MANY_FOLDS = Text("{count:,} units cannot make {folds:,} folds.", "{count:,} 個の単位は {folds:,} 分割できません。")
NO_REFITS = Text(
    "Some folds need a new fit, but these units are not parts of the model block's likelihood, so they cannot be left "
    "out of it.",
    "推定し直しが必要な分割がありますが、これらの単位は model ブロックの尤度の一部ではないため、取り除けません。",
)
FOLD_UNMIXED = Text(
    "The chains of the fit without fold {fold} disagree, so its elpd is unreliable.",
    "分割 {fold} を除いた推定で連鎖が一致しないため、その elpd は信頼できません。",
)
ONE_STEP = Text(
    "one row after the first {first:,}, given those before it", "最初の {first:,} 行より後の 1 行（それ以前の行を所与）"
)
FITS = Text(
    "This took {count:,} fits; the other rows reweight the last one.",
    "推定は {count:,} 回で、ほかの行は直前の推定結果を重み付けしました。",
)
FIRST_TOO_LATE = Text(
    "first can be at most {most:,}, since the series has {count:,} rows.",
    "系列は {count:,} 行なので、first は {most:,} 以下にしてください。",
)
NO_ROWS = Text(
    "The series cannot be cut short: {where} is a formula of all its rows together. Add each row's term in a loop.",
    "系列を途中で切れません。{where}はすべての行をまとめた式です。各行の項をループで加算してください。",
)
NO_PREFIX = Text(
    "The program does not take the first {count:,} rows alone: {reason}",
    "最初の {count:,} 行だけではプログラムが動きません。{reason}",
)
WHOLE_SUMMARIES = Text(
    "Summaries over the rows, such as a mean that centres a predictor, are those of the whole series.",
    "説明変数を中心化する平均など、行全体の要約は系列全体での値です。",
)
STEPS_UNMIXED = Text(
    "The chains disagree in {count:,} of the fits, first in that to {row:,} rows. Give a larger first, or more draws.",
    "{count:,} 回の推定で連鎖が一致しません（最初は {row:,} 行での推定）。"
    "first を大きくするか、乱数を増やしてください。",
)

NO_UNITS = Text(
    "The likelihood cannot be split into observations: {reason} Compute log_lik in the generated quantities, or "
    "name the outcome in by= to take each increment as it stands. For a series, use lfo (--lfo).",
    "尤度を観測ごとに分けられません。{reason} generated quantities で log_lik を計算するか、by= に応答変数を指定して"
    "加算をそのまま単位にしてください。系列には lfo（--lfo）を使ってください。",
)
ONE_UNIT = Text(
    "There is nothing to leave out: {where} gives all the data as one observation. If it holds several, compute "
    "log_lik in the generated quantities, or for a series use lfo (--lfo).",
    "除くものがありません。{where}はデータ全体をひとつの観測としています。"
    "複数の観測を含む場合は、generated quantities で "
    "log_lik を計算してください。系列には lfo（--lfo）が使えます。",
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
    "{first} and {second} leave out different units, so their elpds cannot be compared. "
    "Give both the same by=, folds and first.",
    "{first} と {second} は除く単位が異なるため、elpd を比較できません。同じ by=、folds、first を指定してください。",
)
VALUES_OF = Text("{count:,} values of {names}", "{names} の {count:,} 個の値")
NOTHING_TO_COMPARE = Text(
    "The models have neither an elpd nor an evidence in common.",
    "すべてのモデルに共通して求められる elpd も周辺尤度もありません。",
)

NO_BAYES_FACTOR = Text("There are no Bayes factors: {reason}", "ベイズ因子は求められません。{reason}")
OTHER_CRITERIA = Text(
    "{first} and {second} were scored by different criteria, so they cannot be compared.",
    "{first} と {second} は異なる規準で評価されているため、比較できません。",
)
NOT_COMPARABLE = Text(
    "Its elpd is not on the scale of the others: {reason} If it is a density of the data with all its constants, say "
    "normalised=True.",
    "elpd の尺度がほかのモデルと同じではありません。{reason} 定数項をすべて含むデータの密度であれば、"
    "normalised=True としてください。",
)
NO_CRITERION = Text(
    "criterion is one of {known}, not {given}.", "criterion は {known} のいずれかです。{given} は使えません。"
)
BAD_PRIOR = Text(
    "prior must give each model's name a probability, and not all of them 0.",
    "prior では、各モデルの名前に確率を対応させてください。すべてを 0 にはできません。",
)
BAD_ROLES = Text(
    "roles must map a model's name to its roles, as in roles={'a': {12: 'likelihood'}}.",
    "roles では、roles={'a': {12: 'likelihood'}} のようにモデルの名前に役割を対応させてください。",
)
NEEDS_FITS = Text(
    "compare takes two or more fits by name, as in jigo.compare({'a': fit_a, 'b': fit_b}), or results of "
    "one criterion.",
    "compare には、jigo.compare({'a': fit_a, 'b': fit_b}) のように名前を付けた推定結果を、"
    "または同じ規準の結果を、ふたつ以上渡してください。",
)
NO_MODEL = Text("There is no model {name}.", "モデル {name} はありません。")
LACKS_EVIDENCE = Text(
    "{name} has no evidence; the table's notes say why.", "{name} の周辺尤度はありません。理由は表の注にあります。"
)
NO_EVIDENCE_METHOD = Text(
    "The evidence's method is 'auto', 'bridge' or 'wbic', not {method}.",
    "周辺尤度の方法は 'auto'、'bridge'、'wbic' のいずれかです。{method} は使えません。",
)

CROSS_VALIDATION = Text("cross-validation", "交差検証")
POINTWISE_HELP = Text("a row for each unit, with its Pareto k", "単位ごとの行を、パレート k とともに表示する")
WAIC_HELP = Text("WAIC in place of leave-one-out", "一個抜き交差検証の代わりに WAIC を使う")
KFOLD_HELP = Text("K-fold cross-validation in place of leave-one-out", "一個抜きの代わりに K 分割交差検証を使う")
LFO_HELP = Text(
    "predict each row of a series, after the first so many, from those before it",
    "系列の最初の FIRST 行より後の各行を、それ以前の行から予測する",
)
BY_HELP = Text(
    "data that groups the observations, pointwise log likelihoods, or the outcome",
    "観測をグループに分けるデータ、観測ごとの対数尤度、または応答変数",
)
REFITS_HELP = Text(
    "the most units to refit for a high Pareto k (default: 8)", "パレート k が大きいとき推定し直す単位の上限（既定: 8）"
)
ONE_CRITERION = Text(
    "Give just one of --waic, --kfold and --lfo; --lfo takes no --by.",
    "--waic、--kfold、--lfo はひとつだけ指定してください。--lfo に --by は使えません。",
)
NEEDS_PROGRAMS = Text(
    "Give two or more different programs (.stan), formulas or saved fits (.nc).",
    "異なるプログラム（.stan）、式、または保存した推定結果（.nc）をふたつ以上指定してください。",
)
ROLE_NEEDS_MODEL = Text(
    "Say which model the role is for, as in --role {name}:{line}={role}.",
    "--role {name}:{line}={role} のように、どのモデルの役割かを指定してください。",
)
