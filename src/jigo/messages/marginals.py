"""What can be wrong in making a distribution, or in asking something of it."""

from jigo.messages.text import Text

# What an argument is called
VALUE, PROBABILITY = Text("The value", "値"), Text("The probability", "確率")
DRAWS, WEIGHTS = Text("The draws", "標本"), Text("The weights", "重み")
BOUND, BOUNDS, HINTS = Text("A bound", "範囲の端"), Text("The bounds", "範囲"), Text("The hints", "hints ")
POINTS, HEIGHTS = Text("The points", "点"), Text("The heights", "高さ")
EXPONENT, SCALE, SHIFT = Text("The exponent", "指数"), Text("The scale", "倍率"), Text("The shift", "移動量")
PARAMETER = Text("{family}'s {name}", "{family} の {name} ")
THE_QUANTITY = Text("the quantity", "この量")

NOT_NUMBERS = Text(
    "{what} must be a number or an array of numbers, not {value!r:.60}.",
    "{what}には数か数の配列を指定します。{value!r:.60} は使えません。",
)
NOT_ONE_NUMBER = Text(
    "{what} must be one finite number, not {value!r:.60}.",
    "{what}には有限の数を 1 つ指定します。{value!r:.60} は使えません。",
)
NOT_NONZERO = Text(
    "{what} must be one finite number other than 0, not {value!r:.60}.",
    "{what}には 0 でない有限の数を 1 つ指定します。{value!r:.60} は使えません。",
)
BAD_SEED = Text(
    "The seed must be a whole number, 0 or more, or a generator, not {value!r:.60}.",
    "シードには 0 以上の整数か乱数生成器を指定します。{value!r:.60} は使えません。",
)
BAD_SIZE = Text(
    "size must be whole numbers that end in the quantity's shape, {shape}, not {value!r:.60}.",
    "size には、末尾がこの量の形状 {shape} になる整数の組を指定します。{value!r:.60} は使えません。",
)
BAD_MASS = Text(
    "The probability must be one number above 0 and at most 1, such as 0.95, not {value!r:.60}.",
    "確率には 0.95 のように、0 より大きく 1 以下の数を 1 つ指定します。{value!r:.60} は使えません。",
)
BAD_PROBABILITY = Text(
    "A probability must be between 0 and 1, not {value!r:.60}.",
    "確率は 0 以上 1 以下です。{value!r:.60} は使えません。",
)
BAD_SIDE = Text(
    "side must be 'upper' or 'lower', not {value!r}.", "side は 'upper' か 'lower' です。{value!r} は使えません。"
)
NO_BROADCAST = Text(
    "{what} has shape {given}, which does not broadcast against the quantity's, {shape}.",
    "{what}の形状 {given} は、この量の形状 {shape} にブロードキャストできません。",
)
BAD_INDEX = Text(
    "Index {index!r} does not fit a quantity of shape {shape}. Python indices count from 0.",
    "添字 {index!r} は形状 {shape} の量に合いません。Python の添字は 0 から数えます。",
)

# Named distributions
BAD_PARAMETER = Text(
    "{what} must be {rule}, not {value:g}.", "{what}は{rule}でなければなりません（指定は {value:g}）。"
)
FINITE, POSITIVE = Text("finite", "有限の数"), Text("positive and finite", "正の有限の数")
NONZERO, A_COUNT = Text("finite and not 0", " 0 でない有限の数"), Text("a whole number, 0 or more", " 0 以上の整数")
CORRELATION = Text("between -1 and 1", " -1 より大きく 1 より小さい数")
PARAMETER_SHAPES = Text(
    "{family}'s parameters have shapes {shapes}, which do not broadcast.",
    "{family} のパラメータの形状 {shapes} はブロードキャストできません。",
)
NOT_A_VARIABLE = Text(
    "{name!r:.60} is not the name of a Stan variable.", "{name!r:.60} は Stan の変数名ではありません。"
)
ONLY_SCALARS = Text(
    "Only a scalar has a Stan statement, and this has shape {shape}: index it first.",
    "Stan の文にできるのはスカラーだけです（形状は {shape}）。先に添字で要素を選んでください。",
)
NO_BETA_PRIME = Text("Stan has no beta prime distribution.", "Stan には第 2 種ベータ分布がありません。")
NO_GAMMA_POWER = Text(
    "Stan has no distribution for a power of a gamma variable.",
    "Stan には、ガンマ分布に従う変数のべき乗の分布がありません。",
)
NO_ENTRY = Text(
    "Stan has no distribution for one entry of a matrix.", "Stan には、行列の 1 つの成分の分布がありません。"
)

# Draws, stacks and drawn densities
NO_DRAWS = Text(
    "A marginal needs at least one draw, along the first axis.", "最初の軸に沿って 1 個以上の標本が必要です。"
)
BAD_WEIGHTS = Text(
    "There must be one finite weight for each draw, none negative and not all zero.",
    "重みは標本ごとに 1 つの有限の数で、負であってはならず、すべてが 0 でもいけません。",
)
BOUND_SHAPE = Text(
    "A bound has shape {given}, but the quantity has shape {shape}.",
    "範囲の端の形状は {given} ですが、この量の形状は {shape} です。",
)
BAD_STACK = Text(
    "A stack of shape {shape} needs one scalar marginal for each element.",
    "形状 {shape} に並べるには、要素ごとにスカラーの周辺分布が 1 つ必要です。",
)
FEW_POINTS = Text(
    "A drawn prior needs two or more points, and one height for each.",
    "手描きの事前分布には、2 つ以上の点と各点の高さが必要です。",
)
MANY_POINTS = Text(
    "A drawn prior may have {most:,} points, not {count:,}.",
    "手描きの事前分布の点は {most:,} 個までです（指定は {count:,} 個）。",
)
BAD_POINTS = Text(
    "The points of a drawn prior must be finite and all different.",
    "手描きの事前分布の点は、有限で互いに異なる必要があります。",
)
BAD_HEIGHTS = Text(
    "The heights of a drawn prior must be finite, none negative and not all zero.",
    "手描きの事前分布の高さは有限の数で、負であってはならず、すべてが 0 でもいけません。",
)
DAMAGED = Text(
    "The saved distribution {name!r:.60} is unknown or damaged: {reason}",
    "保存された分布 {name!r:.60} は不明であるか、壊れています：{reason}",
)

# Comparisons and transforms
NOT_MARGINALS = Text(
    "Both sides must be marginals. To compare with a number, use the marginal's sf or cdf.",
    "両辺とも周辺分布でなければなりません。数と比べるには、周辺分布の sf か cdf を使ってください。",
)
SHAPES_DIFFER = Text(
    "Shapes {first} and {second} do not broadcast.", "形状 {first} と {second} はブロードキャストできません。"
)
LONG_SUM = Text(
    "The comparison needs a sum of more than {most:,} terms. Compare draws instead.",
    "この比較には {most:,} 項を超える和が必要です。代わりに標本どうしを比べてください。",
)
NOT_CONTINUOUS = Text(
    "Only a continuous distribution can be transformed. For counts or draws, transform the draws, or name the "
    "expression itself, as in fit['exp(b)'].",
    "変換できるのは連続分布だけです。度数や標本の場合は、標本を変換するか、"
    "fit['exp(b)'] のように式を指定してください。",
)
NO_FUNCTION = Text(
    "The function must be an exponent or one of {known}, not {value!r:.60}.",
    "関数には指数か、{known} のいずれかを指定します。{value!r:.60} は使えません。",
)
OUTSIDE_DOMAIN = Text(
    "The transform {function!r} needs a quantity that lies between {least} and {most}.",
    "変換 {function!r} は、{least} から {most} の間にある量にしか使えません。",
)

# Numerical integration
BAD_BOUNDS = Text(
    "The bounds must be two numbers in increasing order, not {lower} and {upper}.",
    "範囲には 2 つの数を小さい順に指定します。{lower} と {upper} は使えません。",
)
INFINITE_DENSITY = Text(
    "The density of {name} is infinite at {place:g}, inside its range.",
    "{name} の密度が、範囲内の {place:g} で無限大になります。",
)
IMPROPER = Text(
    "The distribution of {name} is improper: its density does not fall fast enough toward {bound:g} to have a finite "
    "integral.",
    "{name} の分布は非正則です。{bound:g} に向かう密度の減り方が遅く、積分が有限になりません。",
)
NARROW_BOUNDS = Text(
    "The bounds of {name} are too close together to integrate between.", "{name} の範囲が狭すぎて積分できません。"
)
NO_DENSITY = Text(
    "The density of {name} is zero or undefined at every point tried.",
    "{name} の密度は、試したすべての点で 0 か未定義です。",
)
TOO_ROUGH = Text(
    "The density of {name} is too rough to integrate with {most:,} panels.",
    "{name} の密度は変化が激しく、{most:,} 個の区間では積分できません。",
)
INACCURATE = Text(
    "The density of {name} cannot be integrated accurately: it has a pole, or too much noise.",
    "{name} の密度は正確に積分できません。発散する点があるか、丸め誤差が大きすぎます。",
)
BEYOND_FLOATS = Text(
    "Part of this distribution lies beyond what floats can hold. Summarise its draws instead.",
    "この分布の一部は浮動小数点数で表せる範囲の外にあります。代わりに標本を要約してください。",
)
