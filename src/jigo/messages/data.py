"""What can be wrong with data, and what was done to it."""

from jigo.messages.text import Text

# Places
ROW = Text("row {number}", "{number} 行目")
COLUMN = Text("column {name!r}", "列 {name!r}")
BETWEEN_PLACES = Text(", ", "、")
AT_PLACE = Text("{name} ({place})", "{name}（{place}）")
AND = Text(" and ", "、")
THE_FRAME = Text("the data frame", "データフレーム")
TYPED = Text("a mapping or word", "直接の指定")
INFERRED_FROM = Text("inferred from {clue}", "{clue}から自動設定")
LEVELS_OF = Text("the levels of {name}", "{name} の水準")
LARGEST_OF = Text("the largest value of {name}", "{name} の最大値")
SIZE_OF = Text("the size of {name}", "{name} の大きさ")

# Options
NOT_WHOLE = Text(
    "{name} must be a whole number from {least} to {most:,}, not {value!r:.40}.",
    "{name} には {least} から {most:,} までの整数を指定します。{value!r:.40} は使えません。",
)
NOT_POSITIVE = Text(
    "{name} must be a number above 0, not {value!r:.40}.", "{name} には正の数を指定します。{value!r:.40} は使えません。"
)
NOT_BETWEEN = Text(
    "{name} must be a number between 0 and {below}, not {value!r:.40}.",
    "{name} には 0 より大きく {below} より小さい数を指定します。{value!r:.40} は使えません。",
)
NOT_A_CHOICE = Text(
    "{name} must be one of {choices}, or left out; not {value!r:.40}.",
    "{name} には {choices} のいずれかを指定するか、省略してください。{value!r:.40} は使えません。",
)
BAD_DECIMAL = Text("decimal must be '.' or ',', not {value!r}.", "decimal は '.' か ',' です。{value!r} は使えません。")
BAD_COLUMNS = Text(
    "columns must map variables to column names, such as {'y': 'sales', 'X': ['age', 'sex']}.",
    "columns には {'y': 'sales', 'X': ['age', 'sex']} のように、変数と列名の対応を指定します。",
)
BAD_LEVELS = Text(
    "levels must map an index variable to its labels, such as {'g': ['low', 'high']}.",
    "levels には {'g': ['low', 'high']} のように、添字変数とラベルの対応を指定します。",
)
BAD_BY = Text("by must be the name of one column, not {by!r}.", "by には列名を 1 つ指定します。{by!r} は使えません。")
BAD_SOURCE = Text(
    "Data must be a mapping, a data frame, the path of a file, a NAME=VALUE word, or a list of those, not {kind}.",
    "データには、辞書、データフレーム、ファイルのパス、名前=値 の文字列、またはそれらのリストを指定します。"
    "{kind} は使えません。",
)

# Files
CANNOT_READ = Text("Cannot read the data file {path}: {reason}.", "データファイル {path} を読み込めません：{reason}。")
EMPTY = Text("{source} is empty.", "{source} は空です。")
NOT_TEXT = Text(
    "{path} is not text in an encoding that jigo recognises. If it is text, name its encoding, as in "
    "encoding='utf-16-le' or --encoding utf-16-le.",
    "{path} は、判別できる文字コードのテキストではありません。テキストであれば、encoding='utf-16-le' や "
    "--encoding utf-16-le のように文字コードを指定してください。",
)
NO_ENCODING = Text(
    "There is no encoding {encoding!r}. Common ones are utf-8, cp932 and utf-16.",
    "{encoding!r} という文字コードはありません。よく使われるのは utf-8、cp932、utf-16 です。",
)
OTHER_ENCODING = Text(
    "{path} is not in the encoding {encoding}: {reason}.", "{path} の文字コードは {encoding} ではありません：{reason}。"
)
UNREADABLE = Text(
    "{name} is not a data file that jigo reads: CSV, TSV, xlsx, Parquet, Stan JSON or R dump.",
    "{name} は読み込める形式（CSV、TSV、xlsx、Parquet、Stan JSON、R dump）ではありません。",
)
JSON_TWICE = Text("{path} gives {name} twice, with different values.", "{path} には {name} が異なる値で 2 回あります。")
BAD_JSON = Text(
    "{path} is not valid JSON at line {line}, column {column}{near}: {reason}.",
    "{path} の {line} 行 {column} 文字目{near}が JSON として正しくありません：{reason}。",
)
NEAR = Text(", near {text!r}", "（{text!r} 付近）")
HUGE_JSON = Text(
    "{path} is not Stan JSON: a number is too long, or arrays are nested too deeply.",
    "{path} は Stan JSON ではありません。数が長すぎるか、配列の入れ子が深すぎます。",
)
JSON_NOT_OBJECT = Text(
    '{path} must hold one JSON object of variables, such as {{"N": 2, "y": [1.5, 2.5]}}.',
    '{path} には、{{"N": 2, "y": [1.5, 2.5]}} のように変数を並べた JSON オブジェクトを 1 つ書いてください。',
)
FORKED = Text(
    "A forked process could not read the table. Start it by 'spawn' instead.\n{cause}",
    "fork したプロセスで表を読み込めませんでした。代わりに 'spawn' で起動してください。\n{cause}",
)
NOT_A_TABLE = Text(
    "{source} is not a table: its first row is too long, or has a quotation mark left open.",
    "{source} は表として読めません。最初の行が長すぎるか、引用符が閉じていません。",
)
TOO_MANY_CELLS = Text(
    "{source}, row {row} has {count} cells, but the header in row {header} has {width}. "
    "A value that contains {separator!r} must be in quotation marks.",
    "{source} の {row} 行目にはセルが {count} 個ありますが、{header} 行目の見出しは {width} 個です。"
    "{separator!r} を含む値は引用符で囲んでください。",
)
STRAY_QUOTE = Text(
    "{source}, row {row} has a misplaced quotation mark ({reason}).",
    "{source} の {row} 行目の引用符の位置が正しくありません（{reason}）。",
)
EMPTY_ROW = Text(
    "{source}, row {row} is empty. In a table of one column that may be a missing value: "
    "fill it in, or remove the row.",
    "{source} の {row} 行目が空です。1 列だけの表では欠損値かもしれません。値を入れるか、行を削除してください。",
)
NO_ROWS = Text(
    "{source} has no rows of data under its header ({names}).",
    "{source} の見出し（{names}）の下にデータの行がありません。",
)
A_TOTAL = Text(
    "{source}, row {row} is marked {word!r}, so it seems to be a total and not an observation. "
    "Remove the row or, if it is an observation, change that word.",
    "{source} の {row} 行目は {word!r} とあり、観測値ではなく集計の行のようです。"
    "行を削除するか、観測値であればその語を変えてください。",
)
BAD_WORKBOOK = Text(
    "{source} cannot be read as a workbook: {reason}", "{source} をブックとして読み込めません：{reason}"
)
BAD_CELL = Text("a cell is at {place!r:.40}.", "セルの位置が {place!r:.40} になっています。")
HUGE_WORKBOOK = Text(
    "{source} unpacks to more than the limit of {limit} GiB. Save it as CSV.",
    "{source} は展開すると上限の {limit} GiB を超えます。CSV で保存してください。",
)
HUGE_SHEET = Text(
    "A sheet of {source} reaches as far as {cell}, which is past the limit of {limit:,} cells. "
    "Delete any stray cell far from the table, or save the table as CSV.",
    "{source} のシートは {cell} まで広がっており、上限の {limit:,} セルを超えます。"
    "表から離れた不要なセルを削除するか、表を CSV で保存してください。",
)
EMPTY_SHEET = Text("The sheet {sheet!r} of {source} is empty.", "{source} のシート {sheet!r} は空です。")
WHICH_SHEET = Text(
    "{source} has several sheets that could hold the data ({names}). Name the sheet, as in sheet={first!r} or "
    "--sheet {first!r}.",
    "{source} にはデータのありそうなシートが複数あります（{names}）。sheet={first!r} や --sheet {first!r} "
    "のようにシートを指定してください。",
)
NO_SHEET = Text(
    "{source} has no sheet {sheet!r}. Its sheets, numbered from 1, are {names}.",
    "{source} にシート {sheet!r} はありません。シートは 1 番から順に {names} です。",
)
BAD_PARQUET = Text("{source} cannot be read as Parquet: {reason}", "{source} を Parquet として読み込めません：{reason}")

# R dumps
ON_LINE = Text("{source}, line {line}: {cause}.", "{source} の {line} 行目：{cause}。")
NOT_ASSIGNMENT = Text(
    "expected `name <- value`, but found {name!r} and then {token!r}",
    "`名前 <- 値` があるはずの所に、{name!r} と {token!r} があります",
)
ASSIGNED_TWICE = Text("{name} is assigned twice", "{name} に 2 回代入しています")
TOO_DEEP = Text("calls are nested too deeply", "呼び出しの入れ子が深すぎます")
ENDS_EARLY = Text("the file ends in the middle of a value", "値の途中でファイルが終わっています")
NOT_A_VALUE = Text(
    "expected a number, c(...) or structure(...), but found {token!r}",
    "数、c(...)、structure(...) のいずれかがあるはずの所に、{token!r} があります",
)
R_CODE = Text(
    "{name}(...) is R code, which jigo does not run. Write the values with dump()",
    "{name}(...) は R のコードで、jigo は実行しません。値を dump() で書き出してください",
)
NO_COMMA = Text("expected ',' or ')', but found {token!r}", "',' か ')' があるはずの所に、{token!r} があります")
SEQUENCE_NOT_WHOLE = Text("a sequence needs whole numbers", "数列の両端は整数でなければなりません")
LONG_SEQUENCE = Text("a sequence may have at most {limit:,} elements", "数列の要素は {limit:,} 個までです")
BAD_FACTOR = Text("a factor has a missing value, or a code with no level", "因子に欠損値か、水準のないコードがあります")
BAD_DIMENSIONS = Text(
    "an array has {count} values, which does not fit its dimensions {shape}",
    "配列の値は {count} 個で、次元 {shape} と合いません",
)

# Words
WORD_TWICE = Text(
    "{name} is given twice: as {first!r} and as {second!r}.",
    "{name} が {first!r} と {second!r} の 2 回指定されています。",
)
WORD_TWO_WAYS = Text(
    "{name}={text} can be read in two ways. Write it without the comma.",
    "{name}={text} は 2 通りに読めます。カンマなしで書いてください。",
)
WORD_NOT_JSON = Text(
    "{name}={text:.40} is not a JSON array, such as [[1,2],[3,4]].",
    "{name}={text:.40} は [[1,2],[3,4]] のような JSON の配列ではありません。",
)
WORD_THOUSANDS = Text(
    "In {name}={text:.40}, commas separate values. Leave out thousands separators.",
    "{name}={text:.40} のカンマは値の区切りです。桁区切りは付けないでください。",
)

# Binding
NO_VARIABLE = Text(
    "The program has no data variable {name!r}.{hint}", "プログラムにデータ変数 {name!r} はありません。{hint}"
)
VARIABLES_ARE = Text(" Its data variables are {names}.", "データ変数は {names} です。")
NO_VARIABLES = Text(" It has no data variables.", "データ変数は 1 つもありません。")
NO_COLUMN = Text(
    "The data has no column {column!r} for {name}.{hint}", "{name} に使う列 {column!r} がデータにありません。{hint}"
)
COLUMNS_ARE = Text(" The columns are {names}.", "列は {names} です。")
NO_COLUMNS = Text(" It has no columns.", "列は 1 つもありません。")
WHICH_COLUMN = Text(
    "{source} has {count} columns that could be {name} ({names}). Rename them.",
    "{source} には {name} に当たりうる列が {count} 個あります（{names}）。列名を変えてください。",
)
NOT_A_MATRIX = Text(
    "A list of columns makes a matrix, but the number of dimensions of {name} is {rank}.",
    "列を並べると行列になりますが、{name} は {rank} 次元です。",
)
ONLY_CONSTANTS = Text(
    "The columns of {name} must include at least one column of the data.",
    "{name} の列には、データの列を 1 つ以上含めてください。",
)
UNEQUAL_COLUMNS = Text(
    "The columns of {name} ({columns}) must come from one table, and be equally long.",
    "{name} の列（{columns}）は、同じ表の同じ長さの列でなければなりません。",
)
GIVEN_TWICE = Text(
    "{name} is given twice with different values: in {first} and in {second}.",
    "{name} が、{first} と {second} で異なる値に指定されています。",
)
NOT_A_TUPLE = Text(
    '{name} is a tuple, so its data must look like {{"1": ..., "2": ...}}, not {value!r:.40}.',
    '{name} はタプルなので、データは {{"1": ..., "2": ...}} の形にします。{value!r:.40} は使えません。',
)
NO_VALUE = Text("The data has no value for {names}.", "データに {names} の値がありません。")
ADD_A_COLUMN = Text(
    " Add a column for it: all the present ones are in use.", "今ある列はすべて使用中です。列を追加してください。"
)
BIND_A_COLUMN = Text(
    " In {sources} the unused columns are {columns}; bind one as {name}={example}.",
    "{sources} で使われていない列は {columns} です。{name}={example} の形で指定してください。",
)
ONE_COLUMN, TWO_COLUMNS = Text("COLUMN", "列名"), Text("COLUMN,COLUMN", "列名,列名")
GIVE_A_VALUE = Text(" Give it as {name}=VALUE, or in the data.", "{name}=値 の形で指定するか、データに加えてください。")
SCALAR_NO_ROWS = Text("{name} has no value: the table has no rows.", "表に行がないため、{name} の値がありません。")
SCALAR_VARIES = Text(
    "{name} is one number in the program, but its column varies: it is {first} in {here}, and {second} in {there}.",
    "{name} はプログラムでは 1 つの数ですが、列の値が一定ではありません（{here} は {first}、{there} は {second}）。",
)
HUGE_EMPTY = Text(
    "{name} is declared with the sizes {shape}, too large even for no elements.",
    "{name} の宣言の大きさ {shape} は、要素がないとしても大きすぎます。",
)
SIZES_DISAGREE = Text(
    "The data disagrees about the size {size}: {claims}.", "大きさ {size} がデータの中で食い違っています：{claims}。"
)
MAKES_IT = Text("{name} makes it {length}", "{name} では {length}")
NO_SPLITTER = Text(
    "The data has no column {by!r} to split by.{hint}", "分割に使う列 {by!r} がデータにありません。{hint}"
)
ONLY_TABLES_SPLIT = Text(" Only a table or a data frame can be split.", "分割できるのは表かデータフレームだけです。")
NO_ROWS_TO_SPLIT = Text("{source} has no rows to split.", "{source} には分割する行がありません。")
NOTHING_TO_SPLIT = Text(
    "No variable comes from the table that has the column {by!r}, so there is nothing to split.",
    "列 {by!r} のある表から読む変数がないため、分割するものがありません。",
)

# Values
NULL = Text("{name} is missing (null). Give it a value.", "{name} が欠損（null）です。値を指定してください。")
OTHER_RANK = Text(
    "{name} {wanted} in the program, but the data gives {given}.",
    "{name} はプログラムでは{wanted}が、データは{given}です。",
)
HAS_DIMENSION = Text("has 1 dimension, [{sizes}]", " 1 次元 [{sizes}] です")
HAS_DIMENSIONS = Text("has {rank} dimensions, [{sizes}]", " {rank} 次元 [{sizes}] です")
IS_ONE_NUMBER = Text("is one number", " 1 つの数です")
AN_ARRAY = Text("an array of shape {shape}", "形状 {shape} の配列")
ONE_VALUE = Text("one value, {value}", " 1 つの値 {value} ")
NUMBER_AMONG_TEXT = Text(
    "{place} is the number {cell}, while other elements are text. Use one or the other.",
    "{place} は数 {cell} ですが、ほかの要素は文字列です。どちらかにそろえてください。",
)
NOT_A_NUMBER = Text("{place} is {cell}, which is not a number.{hint}", "{place} は {cell} で、数ではありません。{hint}")
ONLY_INDICES = Text(
    " Text becomes levels only in an array of int<lower=1, upper=J>.",
    "文字列を水準として読めるのは、int<lower=1, upper=J> の配列だけです。",
)
OTHER_TYPE = Text(
    "{place} holds values of type {kind}, which are not numbers.", "{place} の値は {kind} 型で、数ではありません。"
)
TOO_LARGE = Text("{place} is too large for a 64-bit number.", "{place} は 64 ビットの数には大きすぎます。")
NOT_AN_INT = Text(
    "{place} is {cell}, but the program declares it an int.", "{place} は {cell} ですが、プログラムでは int です。"
)
HUGE_INT = Text(
    "{place} is {cell:g}, which is too large for a 64-bit int.",
    "{place} は {cell:g} で、64 ビットの整数には大きすぎます。",
)
RAGGED = Text(
    "{place} {extent}, but {first} {usual}. Stan's arrays cannot be ragged.",
    "{place} は{extent}が、{first} は{usual}。Stan の配列は長さをそろえる必要があります。",
)
IS_MISSING, IS_SINGLE = Text("is missing", "欠損しています"), Text("is a single value", " 1 つの値です")
HAS_ELEMENT, HAS_ELEMENTS = (
    Text("has 1 element", "要素が 1 個です"),
    Text("has {count} elements", "要素が {count} 個です"),
)
NOT_AN_ARRAY = Text("{name} is not an array of numbers.", "{name} は数の配列ではありません。")
MIXED_MARKS = Text(
    "{here} is {rare!r}, but {there} is {usual!r}: the column mixes decimal points and decimal commas.",
    "{here} は {rare!r} ですが、{there} は {usual!r} です。小数点の記号にピリオドとカンマが混在しています。",
)
WHICH_MARK = Text(
    "{place} is {cell!r}, which can mean {large} or {small}. State the decimal mark (decimal='.' or ',', or "
    "--decimal), or save the numbers with a decimal point, no thousands separators, and commas between the columns.",
    "{place} の {cell!r} は {large} とも {small} とも読めます。小数点の記号を指定する（decimal='.' か ','、または "
    "--decimal）か、小数点はピリオド、桁区切りなし、列の区切りはカンマで保存してください。",
)

# Missing values
MISSING = Text(
    "{place} is missing{shown}{others}. Fill the cell in, or leave out the rows that have gaps with missing='drop' "
    "or --missing drop.",
    "{place} が欠損しています{shown}{others}。値を入れるか、missing='drop' または --missing drop "
    "で欠損のある行を除いてください。",
)
SHOWN_CELL = Text(" ({cell!r})", "（{cell!r}）")
MORE_MISSING = Text(", as are {count} more cells of the column", "（同じ列にほか {count} 個）")
DROPPED = Text(
    "Dropped {count:,} of {total:,} rows for missing values in {columns}.",
    "{columns} に欠損があるため、全 {total:,} 行のうち {count:,} 行を除きました。",
)
ALL_DROPPED = Text(
    "Every row has a missing value in {columns}, so none is left.",
    "すべての行で {columns} に欠損があるため、行が残りません。",
)
NOT_ROWS = Text(
    "{place} is missing, and cannot be dropped: {size} counts more than the rows of observations. Fill it in.",
    "{place} が欠損していますが、{size} は観測の行数以外にも使われているため、除けません。値を入れてください。",
)
GAP_IN_SERIES = Text(
    "{place} is missing, and the program reads its rows as a series, so dropping it would close the gap. "
    "Fill it in, or make the missing values parameters.",
    "{place} が欠損しています。プログラムは行を時系列として扱うため、除くと間が詰まってしまいます。"
    "値を入れるか、欠損値をパラメータにしてください。",
)

# Levels
NOT_DISTINCT = Text(
    "The levels of {name} must be a list of distinct labels, not {levels!r}.",
    "{name} の水準には、重複のないラベルのリストを指定します。{levels!r} は使えません。",
)
NO_LEVELS = Text(
    "{name} cannot have levels: it is neither an array of int<lower=1, upper=J> nor a size.",
    "{name} は int<lower=1, upper=J> の配列でも大きさでもないため、水準を持てません。",
)
LEVELS_OPTION = Text(
    "levels={{{name!r}: [{quoted}]}} or --levels {word}", "levels={{{name!r}: [{quoted}]}} または --levels {word}"
)
UNKNOWN_ORDER = Text(
    "The program treats the levels of {place} as ordered, but the order of its labels ({labels}) is unknown. "
    "State its levels in order, as in {option}; or use the numbers 1, 2, …",
    "プログラムは {place} の水準に順序があるものとして扱いますが、ラベル（{labels}）の順序がわかりません。"
    "{option} のように水準を順番に指定するか、1, 2, … の数を使ってください。",
)
NEAR_LABEL = Text(
    "{place} is {label!r}, which {cause}. Correct it or, if it is a level of its own, state the levels of {name} "
    "with levels= or --levels.",
    "{place} の {label!r} は{cause}。修正するか、独立した水準であれば levels= か --levels で {name} "
    "の水準を指定してください。",
)
OTHER_CASE = Text("differs from {other!r} only in letter case", " {other!r} と大文字・小文字だけが違います")
OTHER_PUNCTUATION = Text("differs from {other!r} only in punctuation", " {other!r} と句読点だけが違います")
MISSING_LABEL = Text(
    "{place} is {label!r}, which marks a missing value. Correct it, or leave out such rows with missing='drop' or "
    "--missing drop. If it is a level of its own, state the levels of {name}.",
    "{place} の {label!r} は欠損を表します。修正するか、missing='drop' または --missing drop でその行を除いてください。"
    "独立した水準であれば、{name} の水準を指定してください。",
)
NOT_A_LEVEL = Text(
    "{place} is {label!r}, which is not one of the levels {levels}.",
    "{place} の {label!r} は、水準 {levels} にありません。",
)
NUMBERS_AND_LABELS = Text(
    "{numbers} holds numbers and {labels} holds labels, but both count the same {size} levels. "
    "Use labels in both, or state the levels.",
    "{numbers} は数、{labels} はラベルですが、どちらも同じ {size} 個の水準を指します。"
    "両方をラベルにするか、水準を指定してください。",
)
OTHER_COUNT = Text(
    "{name} is declared with {count} levels, but its data has {found}: {levels}. Correct the labels or the bound; "
    "or state the levels with levels= or --levels, to include unused ones.",
    "{name} の水準数は宣言では {count} ですが、データでは {found} です（{levels}）。ラベルか上限を修正してください。"
    "データにない水準を含めるには、levels= か --levels で水準を指定します。",
)
WHICH_IS_WHICH = Text(
    "{place} has a value for each of the {size} levels ({levels}), but nothing says which is which. Put it in a table "
    "with one row per level and a column that holds every label, or state the levels in its order, as in {option}.",
    "{place} には {size} 個の水準（{levels}）ごとの値がありますが、どれがどの水準かわかりません。水準ごとに 1 行で"
    "ラベルの列がある表にするか、{option} のように値と同じ順で水準を指定してください。",
)
EACH_GROUP_ONCE = Text(
    "{place} must list each of the groups 1 to {size} exactly once.",
    "{place} には、グループ 1 から {size} までを 1 回ずつ並べてください。",
)
CODES = Text(
    "{name} goes up to {largest} but has only {used} distinct values, so they look like codes and not indices, and the "
    "program depends on their spacing. State them as its levels, as in {option}; or, if they are indices, give {size}.",
    "{name} は最大値が {largest} なのに値は {used} 種類しかなく、添字ではなくコードのようです。"
    "また、プログラムはその間隔に依存します。"
    "{option} のように水準として指定するか、添字であれば {size} を指定してください。",
)
