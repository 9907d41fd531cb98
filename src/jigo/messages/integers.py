"""The wording about integer parameters."""

from jigo.messages.text import Text

NEEDS_BOUNDS = Text(
    "The integer parameter '{name}' needs both bounds, as in int<lower=1, upper=K>, so that its values can be listed. "
    "They may come from the data.",
    "整数パラメータ '{name}' には、取りうる値を列挙できるように int<lower=1, upper=K> のような"
    "上限と下限の両方が必要です。上限と下限はデータで与えることもできます。",
)
BOUND_VARIES = Text(
    "The bounds of the integer parameter '{name}' can depend only on data. Give it its widest range, and rule out the "
    "other values in the model, as in `if (second <= first) target += negative_infinity();`.",
    "整数パラメータ '{name}' の上限と下限に使えるのはデータだけです。最も広い範囲で宣言し、"
    "`if (second <= first) target += negative_infinity();` のように model ブロックでほかの値を除いてください。",
)
IN_TUPLE = Text(
    "An integer parameter cannot be a member of a tuple. Declare it apart from '{name}'.",
    "整数パラメータはタプルの要素にできません。'{name}' とは別に宣言してください。",
)
NO_VALUES = Text(
    "The integer parameter '{name}' has no possible value: its lower bound is above its upper bound.",
    "整数パラメータ '{name}' は下限が上限を超えており、取りうる値がありません。",
)

BY_ELEMENT = Text(
    "{name} is summed out one element at a time{given}.", "{name} は{given}要素ごとに和をとって消去します。"
)
BY_VALUE = Text(
    "{name} is summed out over its values{given}.", "{name} は{given}すべての値について和をとって消去します。"
)
AS_CHAIN = Text(
    "{name} is summed out as a chain, by the forward algorithm{given}.",
    "{name} は{given}連鎖として前向きアルゴリズムで消去します。",
)
BY_RUNNING_SUMS = Text(
    "{name} is summed out as a change point, by running sums{given}.",
    "{name} は{given}変化点として累積和で消去します。",
)
GIVEN = Text(", for each value of {names}", "、{names} の値ごとに、")
SAMPLED = Text(
    "{name} is sampled by Gibbs steps, because the sum over it does not factorise at line {line}.",
    "{name} は、{line} 行目で和を分解できないため、ギブスサンプリングで生成します。",
)
PAST_LIMIT = Text(
    "{names} will be sampled by Gibbs steps: the sum would have {count:,.0f} terms, and the limit is {limit:,}.",
    "和の項数が {count:,.0f} 個となり上限の {limit:,} 個を超えるため、{names} はギブスサンプリングで生成します。",
)
ONLY_SAMPLED = Text(
    "The sum over the integer parameters {names} is out of reach, so they can only be sampled, by 'nuts' or 'gibbs'. "
    "`jigo check` says why.",
    "整数パラメータ {names} は和をとって消去できないため、'nuts' か 'gibbs' でサンプリングするしかありません。"
    "理由は `jigo check` で確認できます。",
)
TOO_MANY_COMBINATIONS = Text(
    "There is no exact answer: the integer parameters have too many combinations of values to list. The limit is "
    "{limit:,}, or fewer for a large model.",
    "厳密な解は求められません。整数パラメータの値の組み合わせが多すぎます（上限は {limit:,} 通りで、大きなモデルでは"
    "さらに少なくなります）。",
)
ALL_IMPOSSIBLE = Text(
    "The data is impossible for every value of the integer parameters. {cause}",
    "整数パラメータがどの値をとっても、このデータは起こりえません。{cause}",
)
TOO_MANY_SAMPLED = Text(
    "{names} would have to be sampled, and has {count:,} elements. Each update evaluates the whole density, so the "
    "limit is {limit:,}. `jigo check` says why the sum does not factorise.",
    "{names} はサンプリングが必要ですが、要素が {count:,} 個あります。更新のたびに密度全体を計算するため、上限は "
    "{limit:,} 個です。和を分解できない理由は `jigo check` で確認できます。",
)
NOT_WHOLE = Text("An integer parameter must have a whole value.", "整数パラメータの値は整数でなければなりません。")
UPDATES = {
    "labels": Text("{names} jointly, given the rest", "{names} はほかの値を条件として同時に生成"),
    "integers": Text("{names} one element at a time", "{names} は 1 要素ずつ生成"),
    "nuts": Text("{names} by NUTS", "{names} は NUTS"),
}
LEFT_OUT = Text(
    "{names} is summed out, and has too many elements to draw unasked. Name it to see it.",
    "{names} は和をとって消去されており、要素が多いため表示を省きました。名前を指定すると表示します。",
)
FINITE_SUM = Text(
    "Every parameter is an integer, so the posterior is a finite sum, and exact.",
    "パラメータがすべて整数なので、事後分布は有限和として厳密に求まります。",
)
NO_PLAIN_CODE = Text(
    "No plain Stan program does the same. {reason}", "同じ内容の通常の Stan プログラムはありません。{reason}"
)
STAN_HELP = Text(
    "print a plain Stan program that sums out the integer parameters",
    "整数パラメータを和で消去した通常の Stan プログラムを表示する",
)
LABELS_DEPEND = Text(
    "Coordinate ascent needs integer parameters that are independent given the reals, as a mixture's labels are.",
    "座標上昇法を使えるのは、混合モデルのラベルのように、実数パラメータを与えると整数パラメータが互いに独立になる場合だけです。",
)
LABELS_IMPOSSIBLE = Text(
    "Coordinate ascent does not apply, because some values of the integer parameters are impossible.",
    "整数パラメータに起こりえない値があるため、座標上昇法は使えません。",
)
NO_UNITS = Text(
    "With integer parameters, an observation can be left out only if it has a distribution of its own, and line {line} "
    "gives it none.",
    "整数パラメータのあるモデルで観測値を除けるのは、その観測値が固有の分布をもつ場合だけですが、"
    "{line} 行目はそうなっていません。",
)
