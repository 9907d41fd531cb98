"""Why a prior, a sweep or a belief that the user gave cannot be used."""

from jigo.messages.text import Text

BAD_SETTING = Text("In {prior}, the {role} must be {domain}.", "{prior} の{role}は {domain} でなければなりません。")
NOTHING_POSSIBLE = Text(
    "The prior {prior} leaves no value possible.", "事前分布 {prior} では、取りうる値がありません。"
)
HOW_TO_WRITE = Text(
    "A prior is written as in Stan, such as 'normal(0, 1)', or is 'flat'; not {given}.",
    "事前分布は 'normal(0, 1)' のように Stan の書き方で指定するか、'flat' とします。{given} は使えません。",
)
WRITTEN_FOR_ANOTHER = Text(
    "The prior given for {name} is written for {other}.",
    "{name} に指定した事前分布が {other} のものとして書かれています。",
)
SAME_LINE = Text(
    "Two of the priors both change line {line}. Name the whole parameter.",
    "2 つの事前分布がどちらも {line} 行目を書き換えます。パラメータ全体を指定してください。",
)
NO_PRIOR_ON_LINE = Text(
    "Line {line} holds no priors. Name the parameter instead.",
    "{line} 行目に事前分布はありません。パラメータ名で指定してください。",
)
SEVERAL_ON_LINE = Text(
    "Line {line} holds {count} priors. Name the parameter instead.",
    "{line} 行目には事前分布が {count} 個あります。パラメータ名で指定してください。",
)
NOT_A_PARAMETER = Text(
    "{name} is not a parameter and has no prior of its own. The parameters are {known}.",
    "{name} はパラメータではないため、固有の事前分布を持ちません。パラメータは {known} です。",
)
NO_SUCH_PARAMETER = Text("The model has no parameter {name}.{hint}", "モデルにパラメータ {name} はありません。{hint}")
IT_HAS = Text(" It has {known}.", "パラメータは {known} です。")
IT_HAS_NONE = Text(" It has none.", "このモデルはパラメータを持ちません。")
PART_OF_LIKELIHOOD = Text(
    "The distribution of {name} is part of the likelihood, on line {line}.",
    "{name} の分布は尤度の一部です({line} 行目)。",
)
JOINT_DISTRIBUTION = Text(
    "Line {line} gives {names} one distribution, so that of {name} cannot be changed alone. Use the line's number in "
    "place of the name, or edit the program.",
    "{line} 行目は {names} の同時分布なので、{name} の分布だけを変えることはできません。"
    "名前の代わりに行番号を指定するか、プログラムを編集してください。",
)
SHARED_JACOBIAN = Text(
    "The Jacobian on line {line} ties {name} to other parameters.",
    "{line} 行目のヤコビアンが {name} をほかのパラメータと結びつけています。",
)
NOT_AN_ELEMENT = Text(
    "{name} is not one element of {parameter}; elements count from 1.",
    "{name} は {parameter} の 1 つの要素ではありません。添字は 1 から数えます。",
)
CANNOT_TAKE_OUT = Text(
    "{name} cannot be taken out of line {line}. Give all of {parameter} a new prior, or write a statement for that "
    "element.",
    "{name} だけを {line} 行目から取り出すことはできません。"
    "{parameter} 全体に新しい事前分布を指定するか、その要素用の文を書いてください。",
)
TWO_PRIORS = Text("{name} is given two priors at once.", "{name} に事前分布が 2 つ同時に指定されています。")
SHARED_FUNCTION = Text(
    "The prior of {name} is on line {line}, in a function that serves other variables too. Write it in the model "
    "block.",
    "{name} の事前分布は {line} 行目の、ほかの変数にも使われる関数の中にあります。model ブロックに書いてください。",
)
BUILT_IN_JACOBIAN = Text(
    "The Jacobian on line {line} is built in, and cannot be taken out.",
    "{line} 行目のヤコビアンは組み込み関数によるもので、取り除けません。",
)
PART_OF_SUM = Text(
    "Line {line} is part of a sum, which cannot hold {prior}. Write it with ~.",
    "{line} 行目は和の一部なので、{prior} に置き換えられません。~ を使って書いてください。",
)
OUTSIDE_BOUNDS = Text(
    "The prior {prior} allows no value within the bounds of {name}.",
    "事前分布 {prior} では、{name} の範囲内に取りうる値がありません。",
)

PRIORS_ARE_A_MAPPING = Text(
    "priors must map names to priors, as in {{'pi': 'beta(5, 2)'}}, not {given}.",
    "priors には {{'pi': 'beta(5, 2)'}} のように名前と事前分布の対応を指定してください。{given} は使えません。",
)
NO_PRIOR_NAMED = Text(
    "priors names no prior. Leave it out to have alternatives chosen.",
    "priors に事前分布が 1 つもありません。省略すると、比較する事前分布が自動で選ばれます。",
)
TOO_MANY_PRIORS = Text(
    "That is {count:,} priors; the limit is {limit:,}.",
    "事前分布が {count:,} 通りになります。上限は {limit:,} 通りです。",
)
HOW_TO_SWEEP = Text(
    "sweep maps one name to its values, as in {{'s': [1, 2, 5]}}, not {given}.",
    "sweep には {{'s': [1, 2, 5]}} のように 1 つの名前とその値を指定してください。{given} は使えません。",
)
SWEEP_TOO_LONG = Text(
    "The sweep has {count:,} values; the limit is {limit:,}.",
    "sweep の値が {count:,} 個あります。上限は {limit:,} 個です。",
)
NAME_IS_TAKEN = Text(
    "The program has a variable {name}, which is not one number of the data. Use another name.",
    "プログラムには変数 {name} がありますが、データの 1 つの数値ではありません。別の名前を使ってください。",
)
WHOLE_NUMBERS = Text(
    "{name} is an int, so its sweep needs whole numbers.", "{name} は int なので、sweep の値は整数にしてください。"
)
NOTHING_TO_SWEEP = Text(
    "{name} is in neither the data nor a given prior, such as 'normal(0, {name})'.{hint}",
    "{name} はデータにも、'normal(0, {name})' のような指定された事前分布にもありません。{hint}",
)
CHANGES_SIZES = Text(
    "{label} changes the sizes of the model's variables, so it is no hyperparameter.",
    "{label} はモデルの変数の大きさを変えるので、ハイパーパラメータとしては扱えません。",
)
NO_SUCH_WAY = Text(
    "how must be 'auto', 'reweight' or 'refit', not {given}.",
    "how は 'auto'、'reweight'、'refit' のいずれかです。{given} は使えません。",
)
FAILED_UNDER = Text("Under {label}: {reason}", "{label} の場合:{reason}")
BETWEEN_IS_A_PAIR = Text(
    "between is a pair, as in between=(0.4, 0.6), not {given}.",
    "between には between=(0.4, 0.6) のように 2 つの値を指定してください。{given} は使えません。",
)
ONE_BELIEF = Text(
    "State one belief: a range and its probability, a mean and an sd, or a mean and observations.",
    "「範囲とその確率」「平均と標準偏差」「平均と観測数」のいずれか 1 組を指定してください。",
)
