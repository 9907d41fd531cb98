"""New rows, expected values, effects, forecasts, and their commands."""

from jigo.messages.text import Text

PREDICTING = Text("predicting", "予測中")

NOTHING_GIVEN = Text(
    "The new data has none of the program's variables.", "新しいデータにプログラムの変数がひとつもありません。"
)
UNBOUND = Text(
    "The new data has {name!r}, which the program does not read, while {kept} would keep the fit's values. "
    "Correct the name or leave it out.",
    "新しいデータの {name!r} はプログラムが読まない名前で、一方 {kept} は推定時の値のままになります。"
    "名前を直すか、取り除いてください。",
)
UNSEEN_LEVEL = Text(
    "{name} has the level {label!r}, which the fit did not. With new_levels=True (--new-levels), it is drawn from "
    "the population of its groups.",
    "{name} の水準 {label!r} は推定時にはありませんでした。new_levels=True（--new-levels）とすると、"
    "グループの母集団から生成します。",
)
COLUMN_ORDER = Text(
    "The new {name} has the columns {new}, but the fit had {old}. Give them in the fit's order.",
    "新しい {name} の列は {new} ですが、推定時は {old} でした。推定時と同じ順に並べてください。",
)
ANY_VALUES_DO = Text(
    "\nThe data lacks {name}; any valid values for it will do.",
    "\nデータに {name} がありません。有効な値なら何でも構いません。",
)
NO_SIZE = Text(
    "The data has no value for {name}. Any valid values of the right size will do.",
    "データに {name} の値がありません。大きさが合っていれば、有効な値なら何でも構いません。",
)
NO_OPTION = Text(
    "There is no option {name!r}. Those for reading data are {known}.",
    "オプション {name!r} はありません。データの読み込みに使えるのは {known} です。",
)

NO_NEW_LATENTS = Text("New values of {names} cannot be drawn: {reason}", "{names} の新しい値を生成できません。{reason}")
NO_POPULATION = Text(
    "The new data needs new elements of the parameter {name}, and the model gives them no population to be drawn "
    "from. That takes built-in distributions of its elements, as in {name} ~ normal(mu, tau), and no constraint "
    "that ties them together.",
    "新しいデータにはパラメータ {name} の新しい要素が必要ですが、それを生成する母集団がモデルにありません。"
    "{name} ~ normal(mu, tau) のように要素に組み込みの分布が与えられ、要素どうしを縛る制約がないことが必要です。",
)
OTHER_SHAPE = Text(
    "The new data changes the shape of the parameter {name} from {old} to {new}, and the fit has draws only of the "
    "first.",
    "新しいデータではパラメータ {name} の形が {old} から {new} に変わりますが、推定結果には前者の乱数しかありません。",
)
ASK_NEW_LEVELS = Text(
    " With new_levels=True (--new-levels), new groups are drawn from their population.",
    "new_levels=True（--new-levels）とすると、新しいグループを母集団から生成します。",
)
OTHER_BOUNDS = Text(
    "The new data changes the bounds or the scale that {name} is declared with.",
    "新しいデータでは、{name} の宣言にある範囲や尺度が変わってしまいます。",
)
STALE_LATENT = Text(
    "The new data changes {name}, which the distribution of {latent} on {where} reads. The draws of {latent} were "
    "made under the old values, and would not follow. Give the new values as those of new groups, or of a forecast.",
    "新しいデータでは {name} が変わりますが、これは{where}の {latent} の分布が参照しています。{latent} の乱数は"
    "もとの値のもとで得たもので、変化に追随しません。新しい値は、新しいグループか将来予測の値として与えてください。",
)
LATENT_NEEDS_OUTCOME = Text(
    "The new rows' {name} says something of their own {latent}, which a prediction from this fit cannot take in. "
    "Fit again with those rows, and with their other outcomes as parameters.",
    "新しい行の {name} はその行の {latent} についての情報ですが、この推定結果からの予測では取り込めません。"
    "ほかの応答変数をパラメータとしたうえで、それらの行を含めて推定し直してください。",
)
ORDERED_ROWS = Text(
    "In this model a row's distribution depends on its position or on other rows, so these rows would not mean what "
    "the fit's rows did. To continue a series, use forecast.",
    "このモデルでは行の分布がその位置やほかの行に依存するため、これらの行は推定時の行と同じ意味になりません。"
    "系列の続きを予測するには forecast を使ってください。",
)
ROWS_TIED = Text(
    "The fit's own rows, given as new data, do not predict as they did: {reason} Predict in the generated quantities.",
    "推定に使った行を新しいデータとして与えても、同じ予測になりません。{reason} "
    "generated quantities で予測してください。",
)
LATER_ROWS_MATTER = Text(
    "the distribution of a row of {name} changes with the rows that follow it.",
    "{name} のある行の分布が、それより後の行によって変わります。",
)
KERNEL_IN_GENERATED = Text(
    "The new data changes the inputs of a Gaussian process, so its draws would not mean what they did. Use predict, "
    "which conditions on the fit's points.",
    "新しいデータではガウス過程の入力が変わり、乱数の意味が変わってしまいます。"
    "推定時の点で条件付ける predict を使ってください。",
)
CANNOT_LENGTHEN = Text(
    "Rows cannot be added to {name}: its size is written in the program, or it has a value for each pair of rows.",
    "{name} には行を追加できません。大きさがプログラムに直接書かれているか、行の組ごとに値を持っています。",
)
NO_LENGTH = Text(
    "The outcome has no length in the data, as y has in vector[T] y, so the series cannot be cut or continued.",
    "vector[T] y の T のような長さが応答変数のデータにないため、系列を切ることも延ばすこともできません。",
)
NEEDS_PREDICTORS = Text(
    "A forecast needs {names} for each of the {steps:,} steps. Give them as data= (--new).",
    "将来予測には、{steps:,} 期それぞれの {names} が必要です。data=（--new）で与えてください。",
)
OTHER_STEPS = Text(
    "The data has {count:,} rows, but the forecast is of {steps:,} steps.",
    "データは {count:,} 行ですが、将来予測は {steps:,} 期です。",
)

KEPT = Text("Kept from the fit's data: {names}.", "推定時のデータのまま使ったもの: {names}。")
SUMMARIES_KEPT = Text(
    "Summaries over the rows, such as a mean that centres a predictor, keep the fit's values.",
    "説明変数を中心化する平均など、行全体の要約は推定時の値のままです。",
)
DRAWN_AFRESH = Text("Each new row draws its own {names}.", "新しい行ごとに {names} を新たに生成しました。")
SAME_UNITS = Text(
    "The rows are taken as the fit's own units, so {names} keeps its draws.",
    "行は推定時と同じ単位とみなし、{names} の乱数はそのまま使いました。",
)
SAME_POSITIONS = Text(
    "The rows are taken as a series from its start, and not as the continuation that forecast gives.",
    "行は系列の最初からのものとみなしました。続きの予測は forecast で得られます。",
)
CONDITIONED = Text("The process is conditioned on the fit's points.", "確率過程を推定時の点で条件付けました。")
NEW_LEVELS = Text(
    "New levels draw their {names} from the population.", "新しい水準の {names} は母集団から生成しました。"
)
UNCENSORED = Text("These values are not censored.", "打ち切りを加える前の値です。")
AFTER = Text("Element 1 is the step after the fit's last.", "要素 1 は、推定に使った最後の期の次の期です。")

NO_COLUMN = Text("The fit's rows have no column {name}.", "推定に使った行に列 {name} はありません。")
COLUMNS_ARE = Text(" They have {names}.", "列は {names} です。")
NAME_OUTCOME = Text("Name one of the model's outcomes: {names}.", "モデルの応答変数をひとつ指定してください: {names}。")
BAD_GROUPS = Text(
    "by names a column or a list of them, or has a value for each of the {count:,} rows.",
    "by には、列の名前かそのリスト、または {count:,} 行それぞれの値を指定してください。",
)
TOO_MANY_GROUPS = Text(
    "by makes {count:,} groups; the limit is {most:,}.",
    "by のグループが {count:,} 個あります。上限は {most:,} 個です。",
)
EFFECT_OF_OUTCOME = Text("{name} is an outcome, and not a predictor.", "{name} は応答変数で、説明変数ではありません。")
NEEDS_BETWEEN = Text(
    "{name} has no slope, since its values are {levels}. Name two of them as between= (--between).",
    "{name} の値は {levels} のため、傾きはありません。between=（--between）でふたつを指定してください。",
)
BAD_BETWEEN = Text(
    "between takes two values, as in between=('f', 'm').",
    "between には between=('f', 'm') のように値をふたつ指定してください。",
)
NO_LEVEL = Text(
    "{name} has no level {label!r}. It has {levels}.", "{name} に水準 {label!r} はありません。水準は {levels} です。"
)
BETWEEN_NUMBERS = Text(
    "between must be two numbers that {name} can take.", "between には {name} がとりうる数をふたつ指定してください。"
)
NO_SLOPE = Text(
    "The expected outcome jumps with {name} at some rows, so it has no slope. Name two values as between= (--between).",
    "一部の行で期待値が {name} に対して不連続なため、傾きはありません。"
    "between=（--between）で値をふたつ指定してください。",
)
NOT_BY_ROW = Text(
    "{name} does not have one value for each row.", "{name} は行ごとにひとつの値を持つ変数ではありません。"
)
SLOPE = Text(
    "The slope of the expected {outcome} in {name}, averaged over the rows.",
    "{outcome} の期待値の {name} に対する傾きを、行について平均した値です。",
)
CONTRAST = Text(
    "The expected {outcome} at {name} = {high} less that at {name} = {low}, averaged over the rows.",
    "{name} = {high} での {outcome} の期待値から {name} = {low} での期待値を引き、行について平均した値です。",
)
EFFECT_FAILED = Text(
    "In {failures:,} of {draws:,} draws the outcome has no mean, and the effect is NaN.",
    "{draws:,} 個の乱数のうち {failures:,} 個では応答変数の平均が存在せず、効果は NaN です。",
)

SOME_GROUPS = Text("The first {shown} of {total:,} groups", "{total:,} グループのうち最初の {shown} 個")
AVERAGED = Text("Averaged over the rows' other columns", "ほかの列については行の平均")
EXPECTED = Text("expected, {percent:g}%", "期待値、{percent:g}%")
PREDICTED = Text("predicted, {percent:g}%", "予測値、{percent:g}%")
OBSERVED = Text("observed", "観測値")
MEDIAN = Text("median", "中央値")
STEP = Text("step", "期")
PROBABILITY = Text("probability", "確率")
SURVIVAL = Text("share surviving", "生存割合")
KAPLAN_MEIER = Text("observed (Kaplan–Meier)", "観測値（カプラン・マイヤー）")
SURVIVAL_AT = Text("survival at {time:.3g}", "{time:.3g} での生存割合")
REWEIGHTED = Text("by reweighting", "重み付けによる")
FROM_NEW_FIT = Text("from a new fit", "推定し直した結果による")

PREDICTION = Text("prediction", "予測")
RESULTS = Text("results", "結果")
NEW = Text("a file or a NAME=VALUE word to predict for", "予測する対象のファイル、または NAME=VALUE")
NEW_LEVELS_HELP = Text("draw unseen groups from their population", "未知のグループを母集団から生成する")
GENERATE = Text("run the generated quantities, not the likelihood", "尤度ではなく generated quantities を実行する")
EXPECTED_HELP = Text(
    "the outcome's mean given each draw, not a draw of it", "応答変数の乱数ではなく、各乱数のもとでの平均"
)
CHECK = Text(
    "set the observed outcome against the predicted, by some of mean,sd,median,min,max,zeros",
    "観測値と予測値を mean,sd,median,min,max,zeros のいずれかで比べる",
)
NOT_WITH_GENERATE = Text(
    "--check, --plot, --expected and --new-levels are for the likelihood's predictions, so they do not go "
    "with --generate.",
    "--check、--plot、--expected、--new-levels は尤度による予測のためのもので、--generate とは併用できません。",
)
NO_CHECK_OF_MEANS = Text(
    "Expected values lack the outcome's noise, so they cannot be checked against it. Use predictions.",
    "期待値は応答変数のばらつきを含まないため、観測値とは比べられません。予測値を使ってください。",
)
STEPS = Text("how many steps to forecast", "予測する期の数")
FUTURE = Text(
    "a file or a NAME=VALUE word with those steps' predictors", "その期の説明変数のファイル、または NAME=VALUE"
)
OF = Text("the column whose effect is wanted", "効果を求める列")
BETWEEN = Text("two of its values, in place of its slope", "傾きの代わりに比べるふたつの値")
BY = Text("a column, or several, to average within", "その値ごとに平均する列（複数可）")
OUTCOME = Text("which outcome, if the model has several", "応答変数が複数あるとき、そのひとつ")
CURVE = Text(
    "save the data and its curve along the column as .png, .svg or .pdf",
    "データとその列に沿った曲線を .png、.svg、.pdf で保存する",
)
