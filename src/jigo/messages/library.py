"""Wording for the faults that Stan's built-in functions and constrained types find while a program runs."""

from jigo.messages.text import Text

# Ways to name what is at fault

FULL_STOP = Text(".", "。")
ARGUMENT = Text("argument {number}", "第{number}引数")
OPERATOR = Text("operator {symbol}", "演算子 {symbol}")
ELEMENT_OF = Text("element {index} of {name}", "{name} の要素 {index}")
ROW_OF = Text("row {index} of {name}", "{name} の第 {index} 行")
COLUMN_OF = Text("column {index} of {name}", "{name} の第 {index} 列")
OPENING_ROW_OF = Text("Row {index} of {name}", "{name} の第 {index} 行")
OPENING_COLUMN_OF = Text("Column {index} of {name}", "{name} の第 {index} 列")
SIZE_OF = Text("the size of {name}", "{name} のサイズ")
ROWS_OF = Text("the number of rows of {name}", "{name} の行数")
COLUMNS_OF = Text("the number of columns of {name}", "{name} の列数")
DIMENSION_OF = Text("dimension {axis} of {name}", "{name} の第 {axis} 次元のサイズ")
DIAGONAL_OF = Text("the length of the diagonal of {name}", "{name} の対角成分の数")
THE_VARIABLE = Text("the variable", "この変数")
THE_MATRIX = Text("The matrix", "この行列")
THE_COVARIANCE_MATRIX = Text("The covariance matrix", "共分散行列")
THE_CORRELATION_MATRIX = Text("The correlation matrix", "相関行列")

# Clauses about a built-in's arguments, which follow its name

SIZES_DIFFER = Text("{first} is {a}, but {second} is {b}", "{first}は {a} ですが、{second}は {b} です")
MUST_BE_SQUARE = Text(
    "{name} is {rows} by {columns}, but must be square",
    "{name} は {rows} 行 {columns} 列ですが、正方行列でなければなりません",
)
SIZE_TOO_SMALL = Text(
    "the size in argument {number} is {size}, but must be at least {least}",
    "第{number}引数のサイズは {size} ですが、{least} 以上でなければなりません",
)
MUST_BE = Text("{name} is {value}, but must be {domain}", "{name} は {value} ですが、{domain}でなければなりません")
THE_EXPONENT = Text("the exponent", "指数")
THE_PROBABILITY = Text("the probability", "確率")
THE_COUNT_TO_TAKE = Text("the number of elements to take", "取り出す要素の数")
THE_SIZE = Text("the size", "サイズ")
IS_EMPTY = Text("{name} is empty", "{name} が空です")
IS_NAN = Text("{name} is NaN", "{name} が NaN です")
BAD_INDEX = Text("the index is {index}, but {extent} is {size}", "添字は {index} ですが、{extent}は {size} です")
BAD_RANGE = Text(
    "the range is {first}:{last}, but {extent} is {size}", "範囲は {first}:{last} ですが、{extent}は {size} です"
)
BAD_ENDS = Text(
    "the ends are {low} and {high}, but must be finite and in order",
    "両端は {low} と {high} ですが、有限で小さい順でなければなりません",
)
BAD_FREE_COUNT = Text(
    "{name} has {given} elements, but that matrix needs {needed}",
    "{name} の要素は {given} 個ですが、この行列には {needed} 個必要です",
)
DOES_NOT_FILL = Text(
    "{name} has {size} elements, which do not fill {rows} rows by {columns} columns",
    "{name} の要素は {size} 個なので、{rows} 行 {columns} 列には並べられません",
)
SERIES_DIVERGES = Text("the series does not converge in {terms:,} terms", "級数が {terms:,} 項までに収束しません")
SERIES_CANCELS = Text(
    "the terms of the series cancel, and too few digits are left", "級数の項が打ち消し合い、有効桁数が足りません"
)
UPPER_PARAMETERS = Text("the number of upper parameters", "分子のパラメータの数")
LOWER_PARAMETERS = Text("the number of lower parameters", "分母のパラメータの数")
THAT_OF_3F2 = Text("that of a 3F2", "3F2 に必要な数")
BAD_CHOICE = Text(
    "the arguments are {n} and {k}, but the second must be from -1 to one more than the first",
    "引数は {n} と {k} ですが、第2引数は -1 以上、第1引数 + 1 以下でなければなりません",
)
INTEGER_OVERFLOW = Text(
    "the result, about {size}, is too large for an integer", "結果（約 {size}）が大きすぎて整数で表せません"
)
BAD_ROW_STARTS = Text(
    "the size of {name} is {size}, but {rows} rows need {needed}",
    "{name} のサイズは {size} ですが、{rows} 行なら {needed} でなければなりません",
)
BAD_LAST_START = Text(
    "{name} is {value}, but {count} values need {needed}",
    "{name} は {value} ですが、値が {count} 個なら {needed} でなければなりません",
)
FALLING_STARTS = Text(
    "{name} is {value}, less than the one before", "{name} は {value} で、直前の要素より小さくなっています"
)
BEYOND_COLUMNS = Text(
    "{name} is {value}, but there are {columns} columns", "{name} は {value} ですが、列の数は {columns} です"
)

# Whole sentences

DIVISION_BY_ZERO = Text("An integer is divided by zero.", "整数を 0 で割っています。")
EIGENVALUES_FAILED = Text("The eigenvalues did not converge.", "固有値の計算が収束しませんでした。")
SINGULAR_VALUES_FAILED = Text("The singular values did not converge.", "特異値の計算が収束しませんでした。")
NOT_POSITIVE_DEFINITE = Text(
    "{name} is not positive definite, from its row and column {index} on.",
    "{name} は正定値ではありません（第 {index} 行・列から）。",
)
CONTAINER_TOO_LARGE = Text(
    "A container would hold {count} numbers; the limit is {limit:,}.",
    "配列の要素が {count} 個になります。上限は {limit:,} 個です。",
)

# Constraints

BELOW_BOUND = Text(
    "{name} is {value}, but must be at least {bound}.", "{name} は {value} ですが、{bound} 以上でなければなりません。"
)
ABOVE_BOUND = Text(
    "{name} is {value}, but must be at most {bound}.", "{name} は {value} ですが、{bound} 以下でなければなりません。"
)
BOUNDS_CROSS = Text(
    "The lower bound of {name} is {lower}, but must be below its upper bound, {upper}.",
    "{name} の下限は {lower} ですが、上限 {upper} より小さくなければなりません。",
)
BAD_OFFSET = Text(
    "The offset of {name} is {value}, but must be finite.",
    "{name} の offset は {value} ですが、有限でなければなりません。",
)
BAD_MULTIPLIER = Text(
    "The multiplier of {name} is {value}, but must be positive and finite.",
    "{name} の multiplier は {value} ですが、正で有限でなければなりません。",
)
ITS_LOWER_BOUND = Text("its lower bound", "その下限")
ITS_UPPER_BOUND = Text("its upper bound", "その上限")
ITS_OFFSET = Text("its offset", "その offset")
ITS_MULTIPLIER = Text("its multiplier", "その multiplier")
LIMIT_SIZE_DIFFERS = Text(
    "{name} needs size {wanted}, but {extent} is {size}.", "{name} のサイズは {wanted} ですが、{extent}は {size} です。"
)
CANNOT_BE_EMPTY = Text(
    "{name} is a {type}, which cannot have size 0.", "{name} は {type} なので、サイズを 0 にはできません。"
)
WIDE_FACTOR_DECLARED = Text(
    "{name} is a Cholesky factor with {columns} columns, but only {rows} rows.",
    "{name} はコレスキー因子ですが、{columns} 列に対して {rows} 行しかありません。",
)
NO_DIRECTION = Text(
    "A unit vector has no direction when its free values have length {length}.",
    "制約なしの値の長さが {length} なので、単位ベクトルの向きが定まりません。",
)
NOT_INCREASING = Text(
    "{name} is not in increasing order: element {before} is {previous} and element {index} is {value}.",
    "{name} が昇順ではありません：要素 {before} は {previous}、要素 {index} は {value} です。",
)
NOT_POSITIVE = Text(
    "{name} is not positive: element 1 is {value}.", "{name} が正ではありません：要素 1 は {value} です。"
)
SIMPLEX_NEGATIVE = Text(
    "{name} is not a simplex: element {index} is {value}, but must be at least 0.",
    "{name} は simplex ではありません：要素 {index} は {value} ですが、0 以上でなければなりません。",
)
SIMPLEX_SUM = Text(
    "{name} is not a simplex: its sum is {sum}, but must be 1.",
    "{name} は simplex ではありません：合計は {sum} ですが、1 でなければなりません。",
)
NOT_UNIT = Text(
    "{name} is not a unit vector: its sum of squares is {sum}, but must be 1.",
    "{name} は単位ベクトルではありません：二乗和は {sum} ですが、1 でなければなりません。",
)
SUM_NOT_ZERO = Text(
    "The sum of {name} is {sum}, but must be 0.", "{name} の合計は {sum} ですが、0 でなければなりません。"
)
NOT_SQUARE = Text(
    "{name} is not square: it is {rows} by {columns}.", "{name} は正方行列ではありません：{rows} 行 {columns} 列です。"
)
CELL = Text("element [{row},{column}] is {value}", "要素 [{row},{column}] は {value}")
NOT_SYMMETRIC = Text(
    "{name} is not symmetric: {cell} and {opposite}.", "{name} は対称ではありません：{cell}、{opposite} です。"
)
NOT_LOWER_TRIANGULAR = Text(
    "{name} is not lower triangular: {cell}.", "{name} は下三角行列ではありません：{cell} です。"
)
WIDE_FACTOR = Text(
    "{name} is not a Cholesky factor: it has {columns} columns, but only {rows} rows.",
    "{name} はコレスキー因子ではありません：{columns} 列に対して {rows} 行しかありません。",
)
FACTOR_DIAGONAL = Text(
    "{name} is not a Cholesky factor: {cell}, but must be positive.",
    "{name} はコレスキー因子ではありません：{cell} ですが、正でなければなりません。",
)
CORRELATION_DIAGONAL = Text(
    "{name} is not a correlation matrix: {cell}, but must be 1.",
    "{name} は相関行列ではありません：{cell} ですが、1 でなければなりません。",
)
