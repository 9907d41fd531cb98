"""The wording about formulas."""

from jigo.messages.text import Text

BAD_TERM = Text(
    "The formula cannot be read at {term!r}. Put a column's name in `backquotes` if it has spaces or signs.",
    "式の {term!r} を読み取れません。空白や記号を含む列名は `バッククォート` で囲んでください。",
)
TOO_LONG = Text("A formula may have {most:,} characters.", "式の長さは {most:,} 文字までです。")
NEEDS_TWO_SIDES = Text(
    "A formula has the outcome, then ~, then its terms, as in 'y ~ x + (1 | g)'; {formula!r} does not. Separate a "
    "second formula with a semicolon.",
    "式は 'y ~ x + (1 | g)' のように、目的変数、~、項の順に書きます。{formula!r} はこの形ではありません。"
    "二つ目の式はセミコロンで区切ってください。",
)
TWO_FORMULAS = Text(
    "There are two formulas for {parameter}. Keep one.", "{parameter} の式が二つあります。一つにしてください。"
)
OUTCOME_PREDICTS_ITSELF = Text(
    "{outcome} is on both sides of the formula. Remove it from the right.",
    "{outcome} が式の両辺にあります。右辺から除いてください。",
)
UNKNOWN_ADDITION = Text(
    "After the outcome and a bar, a formula may have trials(COLUMN) and cens(COLUMN), but not {term}.",
    "目的変数と | の後に書けるのは trials(列) と cens(列) だけです。{term} は使えません。",
)
BAD_GROUP_TERM = Text(
    "In {formula!r}, add each group term in brackets of its own and with one bar, as + (1 + x | g) or + (1 + x || g).",
    "{formula!r} のグループ項は、+ (1 + x | g) や + (1 + x || g) のように、一つずつ括弧で囲んで足してください。",
)
STANDS_ALONE = Text(
    "{term} cannot be in an interaction or a group term. Add it as a term of its own.",
    "{term} は交互作用やグループ項には入れられません。単独の項として足してください。",
)
TOO_MANY_COLUMNS = Text(
    "The formula expands to more than {most:,} terms. Write only the interactions that you need.",
    "式を展開すると項が {most:,} 個を超えます。必要な交互作用だけを書いてください。",
)
TOO_WIDE = Text(
    "The design matrix would have {columns:,} columns; the limits are {most:,} columns and {cells:,} cells. If "
    "{term} has many levels, write it as (1 | {term}).",
    "計画行列が {columns:,} 列になります。上限は {most:,} 列、{cells:,} セルです。"
    "{term} の水準が多いなら (1 | {term}) と書いてください。",
)
NO_COLUMN = Text("There is no column {name!r} in {source}.", "{source} に列 {name!r} がありません。")
ITS_COLUMNS = Text(" Its columns are {columns}.", "列は {columns} です。")
NOT_FINITE = Text(
    "{term} is {value} in {place}. Correct that row, or change the term.",
    "{place} で {term} が {value} になります。その行を直すか、項を変えてください。",
)
IS_A_DATE = Text(
    "{term} holds dates or times. Write factor({term}) for a level each, or add a column of elapsed days.",
    "{term} は日付または時刻です。一つずつ水準にするなら factor({term}) と書き、"
    "傾向を見るなら経過日数の列を作ってください。",
)
NEEDS_NUMBERS = Text(
    "In {term}, {part} must be one column of numbers.", "{term} の {part} は、数値の列一つでなければなりません。"
)
NEEDS_CONSTANT = Text(
    'In {term}, write out a whole number, a "label", TRUE or FALSE in place of {part}.',
    '{term} の {part} には、整数、"ラベル"、TRUE、FALSE のうち適切なものを直接書いてください。',
)
NO_LEVEL = Text(
    "In {term}, {label!r} is not one of the levels {levels}.", "{term} の {label!r} は水準（{levels}）にありません。"
)
UNSEEN_LEVEL = Text(
    "{term} is {label!r} in {place}, which is not one of its levels, {levels}.",
    "{place} の {term} は {label!r} ですが、水準（{levels}）にありません。",
)
UNKNOWN_FUNCTION = Text(
    "In {term}, {name} is not a function that a formula may call. They are {known}. If it is part of a column's "
    "name, put that name in `backquotes`.",
    "{term} の {name} は式で使える関数ではありません。使えるのは {known} です。列名の一部なら、"
    "列名を `バッククォート` で囲んでください。",
)
BAD_ARGUMENTS = Text(
    "{term} has the wrong arguments. Write {usage}.", "{term} の引数が正しくありません。{usage} の形で書いてください。"
)
BAD_DEGREE = Text(
    "The degree of {term} must be from 1 to {most}, and less than the number of distinct values.",
    "{term} の次数は 1 以上 {most} 以下で、異なる値の個数より小さくなければなりません。",
)
BAD_DIMENSION = Text(
    "{term} has {distinct:,} distinct values. Its k must be from 3 to {most}, and no more than the number of well "
    "separated values. Lower k, or use the column as it is.",
    "{term} の異なる値は {distinct:,} 個です。k は 3 以上 {most} 以下で、"
    "十分に離れた値の個数以下でなければなりません。k を小さくするか、列をそのまま使ってください。",
)
SAME_LABEL = Text(
    "Two different things in the formula would both be called {label!r}. Rename a column or a level.",
    "式の中の別々のものが、どちらも {label!r} という名前になります。列名か水準名を変えてください。",
)
ONE_LEVEL = Text(
    "{term} has only one level, {label!r}, so nothing can be learnt about it. Remove it from the formula.",
    "{term} の水準は {label!r} だけなので、何も推定できません。式から除いてください。",
)
MORE_COLUMNS_THAN_ROWS = Text(
    "The formula has {columns:,} coefficients for {rows:,} rows, so its columns are collinear. Remove terms, or "
    "write a factor of many levels as (1 | factor).",
    "{rows:,} 行に対して係数が {columns:,} 個あり、列が線形従属になります。項を減らすか、"
    "水準の多い因子を (1 | 因子) と書いてください。",
)
CONSTANT_COLUMN = Text(
    "{label} is {value:g} in every row, so the data says nothing of its coefficient. Remove the term or, if no row "
    "has this combination of levels, join some levels.",
    "{label} はすべての行で {value:g} なので、係数を推定できません。その項を除くか、"
    "この水準の組み合わせの行がないなら水準をまとめてください。",
)
COLLINEAR = Text(
    "{label} is collinear with {others}, so the data cannot tell their coefficients apart. Remove one of these terms.",
    "{label} は {others} と線形従属（共線）なので、係数を区別できません。どれかの項を除いてください。",
)
NO_FAMILY = Text(
    "There is no family {name!r}. There are {known}.", "分布族 {name!r} はありません。使えるのは {known} です。"
)
NO_LINK = Text(
    "The family {family} has no link {link!r}. It has {known}.",
    "分布族 {family} にリンク {link!r} はありません。使えるのは {known} です。",
)
NEEDS_TRIALS = Text(
    "The family {family} needs the number of trials, once: 'successes | trials(n) ~ ...' or 'cbind(successes, "
    "failures) ~ ...'. For an outcome of 0 or 1, use bernoulli.",
    "分布族 {family} には試行回数を一度だけ指定します。"
    "'成功数 | trials(n) ~ ...' か 'cbind(成功数, 失敗数) ~ ...' と書いてください。"
    "結果が 0 か 1 なら bernoulli を使います。",
)
TRIALS_NEED_BINOMIAL = Text(
    "trials() and cbind() go with the family binomial, not {family}.",
    "trials() と cbind() は分布族 binomial で使います。{family} では使えません。",
)
CANNOT_BE_CENSORED = Text("The family {family} does not take cens().", "分布族 {family} では cens() を使えません。")
BAD_CENSORING = Text(
    "In cens(), {term} must be 0 or 'none', 1 or 'right', or -1 or 'left', but is not in {place}. For a column of "
    "events, write cens(1 - event).",
    "cens() の {term} は 0 か 'none'、1 か 'right'、-1 か 'left' でなければなりませんが、"
    "{place} はそうではありません。イベントの有無の列なら cens(1 - 列) と書いてください。",
)
OUTSIDE_SUPPORT = Text(
    "{term} is {value:.15g} in {place}, but under the family {family} it must be {rule}",
    "{place} の {term} は {value:.15g} ですが、分布族 {family} では{rule}",
)
A_COUNT = Text(
    "a count: 0, 1, 2 and so on. Correct the row, or choose another family.",
    "0 以上の整数でなければなりません。その行を直すか、別の分布族を選んでください。",
)
ABOVE_ZERO = Text(
    "above 0. Correct the row, or choose a family such as gaussian.",
    "0 より大きくなければなりません。その行を直すか、gaussian などを選んでください。",
)
A_PROPORTION = Text(
    "strictly between 0 and 1. Divide percentages by 100; zero_inflated_beta allows 0.",
    "0 より大きく 1 より小さくなければなりません。百分率は 100 で割ってください。"
    "0 を含むなら zero_inflated_beta を使えます。",
)
A_PROPORTION_OR_ZERO = Text(
    "at least 0 and below 1. Divide percentages by 100.",
    "0 以上 1 未満でなければなりません。百分率は 100 で割ってください。",
)
ZERO_OR_ONE = Text(
    "0 or 1. Write a comparison such as I(y == 2), or use binomial with trials().",
    "0 か 1 でなければなりません。I(y == 2) のような比較を書くか、binomial と trials() を使ってください。",
)
UP_TO_TRIALS = Text(
    "a count from 0 to the row's trials. Correct the row.",
    "0 以上、その行の試行回数以下の整数でなければなりません。その行を直してください。",
)
A_CATEGORY = Text(
    "a whole number or a label. Choose a family such as gaussian.",
    "整数かラベルでなければなりません。gaussian などを選んでください。",
)
OUTCOME_IS_TEXT = Text(
    "{term} holds labels ({levels}), but the family {family} needs numbers. Choose bernoulli, cumulative or "
    "categorical.",
    "{term} はラベル（{levels}）ですが、分布族 {family} には数値が必要です。bernoulli、cumulative、"
    "categorical のいずれかを選んでください。",
)
NOT_BINARY = Text(
    "{term} has more than two levels ({levels}). Choose the family categorical or cumulative.",
    "{term} の水準が三つ以上あります（{levels}）。分布族 categorical か cumulative を選んでください。",
)
WHICH_SUCCESS = Text(
    "{term} is {first!r} or {second!r}, and jigo cannot know which is the success. Write I({term} == {second!r}) ~ "
    "..., or state the levels with the success last: --levels {term}={first},{second}.",
    "{term} は {first!r} か {second!r} で、どちらを 1 とするか分かりません。I({term} == {second!r}) ~ ... と書くか、"
    "1 とするほうを後にして水準を指定してください: --levels {term}={first},{second}",
)
UNKNOWN_ORDER = Text(
    "{term} is an ordered outcome, but the order of its labels ({levels}) is unknown. State them from low to high, "
    "with levels= or --levels {term}=A,B,C.",
    "{term} は順序のある目的変数ですが、ラベル（{levels}）の順序が分かりません。levels= か --levels {term}=A,B,C で、"
    "低いほうから順に指定してください。",
)
TOO_MANY_CATEGORIES = Text(
    "{term} has more than {most} categories. Join some, or choose another family.",
    "{term} のカテゴリが {most} 個を超えます。カテゴリをまとめるか、別の分布族を選んでください。",
)
CONSTANT_OUTCOME = Text(
    "{term} is the same in every row, so there is no variation to explain.",
    "{term} はすべての行で同じ値なので、説明すべき変動がありません。",
)
LINK_NEEDS_POSITIVE_MEAN = Text(
    "The link {link} needs a positive mean, and that of {term} is not. Use the identity link.",
    "リンク {link} には正の平均が必要ですが、{term} の平均は正ではありません。identity リンクを使ってください。",
)
NO_PARAMETER = Text(
    "The family {family} has no parameter {name!r} that takes a formula. Those that do: {known}.",
    "分布族 {family} には、式を書けるパラメータ {name!r} がありません。書けるもの: {known}",
)
NEEDS_INTERCEPT = Text(
    "The formula for {parameter} needs its intercept. Remove the 0 or the -1.",
    "{parameter} の式には切片が必要です。0 や -1 を除いてください。",
)
NO_CATEGORICAL_OFFSET = Text(
    "The family categorical takes no offset().", "分布族 categorical では offset() を使えません。"
)
REPEATED_EFFECT = Text(
    "{label} varies by {group} in two terms, which the data cannot tell apart. Keep one; (0 + x | {group}) has no "
    "intercept.",
    "{group} ごとの {label} が二つの項にあり、区別できません。一つにしてください。"
    "(0 + x | {group}) と書けば切片は入りません。",
)
NO_ROWS = Text("{source} has no complete rows.", "{source} には欠測のない行がありません。")
BAD_LEVELS = Text(
    "levels must map a column to its labels, such as {'g': ['low', 'high']}.",
    "levels には {'g': ['low', 'high']} のように、列名とラベルの対応を指定してください。",
)
THE_DATA = Text("the data", "データ")
NEEDS_ONE_TABLE = Text(
    "A formula takes one table: a file, a data frame or a mapping of columns. It was given {count}.",
    "式には表を一つ渡します（ファイル、データフレーム、列の辞書）。渡されたのは {count} 個です。",
)
UNEQUAL_COLUMNS = Text(
    "The columns of {source} must be lists of one length.",
    "{source} の列は、すべて同じ長さのリストでなければなりません。",
)
FORMULA_IS_TEXT = Text(
    "formula, family and link must be text, as in formula='y ~ x', family='gaussian'.",
    "formula、family、link は formula='y ~ x', family='gaussian' のように文字列で指定してください。",
)
