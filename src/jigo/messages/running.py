"""Wording for the faults of a program's own statements, and of its data, that are found while it runs."""

from jigo.messages.text import Text

SITE = Text("  in {where}:\n{excerpt}", "  場所：{where}\n{excerpt}")

# Indices and sizes

INDEX_OUTSIDE = Text("The index is {index}, but {extent}", "添字は {index} ですが、{extent}")
NAMED_INDEX_OUTSIDE = Text("The index {name} is {index}, but {extent}", "添字 {name} は {index} ですが、{extent}")
RANGE_OUTSIDE = Text("The range {low}:{high} does not fit: {extent}", "範囲 {low}:{high} が収まりません：{extent}")
HAS_ELEMENTS = Text(
    "{name} has {size} elements, counted from 1.", "{name} の要素は {size} 個です（添字は 1 から数えます）。"
)
HAS_ROWS = Text("{name} has {size} rows, counted from 1.", "{name} の行数は {size} です（添字は 1 から数えます）。")
HAS_COLUMNS = Text(
    "{name} has {size} columns, counted from 1.", "{name} の列数は {size} です（添字は 1 から数えます）。"
)
HAS_ELEMENTS_ALONG = Text(
    "{name} has {size} elements along dimension {axis}, counted from 1.",
    "{name} の第 {axis} 次元の要素は {size} 個です（添字は 1 から数えます）。",
)
SIZE = Text("size {size}", "サイズ {size}")
SHAPE = Text("shape [{sizes}]", "形状 [{sizes}]")
SHAPES_DIFFER = Text(
    "{name} has {wanted}, but {other} has {given}.", "{name} は{wanted} ですが、{other} は{given} です。"
)
THE_ASSIGNED_VALUE = Text("the value assigned to it", "代入する値")
THE_FIRST_ELEMENT = Text("The first element", "最初の要素")
ELEMENT = Text("element {index}", "要素 {index}")
SIZE_OUTSIDE = Text(
    "{name} is declared with size {size}; a size must be from 0 to {limit:,}.",
    "{name} がサイズ {size} で宣言されています。サイズは 0 以上 {limit:,} 以下でなければなりません。",
)

# Densities

BELOW_TRUNCATION = Text(
    "{name} is {value}, but its truncation needs it to be at least {end}.",
    "{name} は {value} ですが、切断分布なので {end} 以上でなければなりません。",
)
ABOVE_TRUNCATION = Text(
    "{name} is {value}, but its truncation needs it to be at most {end}.",
    "{name} は {value} ですが、切断分布なので {end} 以下でなければなりません。",
)
TARGET_IN_RECURSION = Text(
    "target() cannot be used in a recursive function.", "再帰関数の中では target() を使えません。"
)
IMPOSSIBLE_TERM = Text("This adds {value} to the log density.", "ここで対数密度に {value} が加えられます。")
IMPOSSIBLE_OUTCOME = Text(
    "{name} is {value}, which cannot come from {family}({parameters}).",
    "{name} は {value} ですが、{family}({parameters}) からは生じえない値です。",
)
NAN_IN_DATA = Text("In the data, {name} is NaN.", "データの {name} が NaN です。")

# Data against its declaration

MISSING_DATA = Text("The data has no value for {names}.", "データに {names} の値がありません。")
NEGATIVE_SIZE = Text(
    "{name} is declared with size {size}, which is negative.", "{name} が負のサイズ {size} で宣言されています。"
)
VARIABLE_TOO_LARGE = Text(
    "{name} would hold {count:,} numbers; the limit is {limit:,}.",
    "{name} の要素が {count:,} 個になります。上限は {limit:,} 個です。",
)
DATA_SIZE_DIFFERS = Text(
    "{name} is declared with size {wanted}, but the data has {given} value{s}.",
    "{name} はサイズ {wanted} で宣言されていますが、データの値は {given} 個です。",
)
DATA_SHAPE_DIFFERS = Text(
    "{name} is declared with shape [{wanted}], but the data has shape {given}.",
    "{name} は形状 [{wanted}] で宣言されていますが、データの形状は {given} です。",
)
MAY_BE_TRANSPOSED = Text(" It may be transposed.", "行と列が逆かもしれません。")
BOUND_SHAPE_DIFFERS = Text(
    "{name} has shape {shape}, but {bound} has shape {given}.",
    "{name} の形状は {shape} ですが、{bound}の形状は {given} です。",
)

# Calls of a bound model

TOO_MANY_DRAWS = Text(
    "There is not enough memory for {count:,} draws of {width:,} numbers each.",
    "1 回あたり {width:,} 個の数値を {count:,} 回分保持するメモリがありません。",
)
TOO_MANY_PARAMETERS = Text(
    "The parameters have {dim:,} dimensions; this machine's memory sets a limit of {limit:,}.",
    "パラメータが {dim:,} 次元あります。このマシンのメモリでは {limit:,} 次元が上限です。",
)
WRONG_WEIGHT_COUNT = Text(
    "The model has {terms} terms, so it needs as many weights, not {given}.",
    "モデルの項は {terms} 個なので、重みも同じ数だけ必要です（渡されたのは {given} 個）。",
)
POINT_NOT_NUMBERS = Text("A point must be an array of numbers.", "点は数値の配列で渡してください。")
WRONG_POINT_SHAPE = Text(
    "A point of this model has {dim} coordinates, not the shape {shape}.",
    "このモデルの点は {dim} 個の座標をもちます。形状 {shape} は使えません。",
)
