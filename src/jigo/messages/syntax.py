"""Wording for programs that cannot be read: their characters, includes, grammar and size."""

from jigo.messages.text import Text

WHERE = Text("{file}, line {line}", "{file} の {line} 行目")
OR = Text(" or ", " か ")
WRITE = Text("Write {what}.", "{what} と書いてください。")

# Limits

TOO_LONG = Text(
    "{name} makes the program longer than the limit of {limit:,} characters.",
    "{name} を読むと、プログラムが上限の {limit:,} 文字を超えます。",
)
TOO_DEEP = Text(
    "This is nested more than {limit} levels deep. Give some of its parts a variable or a function.",
    "入れ子が {limit} 段を超えています。一部を変数や関数に分けてください。",
)
TOO_MANY_DIMENSIONS = Text("An array can have at most {limit} dimensions.", "配列の次元は {limit} までです。")
TUPLES_TOO_DEEP = Text("Tuples can be nested at most {limit} levels deep.", "タプルの入れ子は {limit} 段までです。")
INT_TOO_LARGE = Text(
    "This is too large for an int. End it with '.0' to make it a real.",
    "int には大きすぎます。末尾に '.0' を付けると real になります。",
)
REAL_TOO_LARGE = Text(
    "This is too large for a real. Write positive_infinity() for infinity.",
    "real には大きすぎます。無限大は positive_infinity() と書きます。",
)
NO_COMPLEX = Text("jigo does not support complex numbers.", "jigo は複素数に対応していません。")
EMPTY_EXPRESSION = Text("The {name} is empty.", "式（{name}）が空です。")

# Includes

INCLUDE_NEEDS_NAME = Text(
    "#include needs the name of a file, as in #include functions.stan.",
    "#include にはファイル名が必要です（例：#include functions.stan）。",
)
INCLUDES_ITSELF = Text("{name!r} includes itself.", "{name!r} が自分自身を include しています。")
INCLUDES_TOO_DEEP = Text(
    "Files include one another more than {limit} levels deep.", "include の入れ子が {limit} 段を超えています。"
)
TOO_MANY_INCLUDES = Text(
    "The program includes more than {limit:,} files.", "include するファイルが {limit:,} 個を超えています。"
)

# Characters

OPEN_COMMENT = Text(
    "This comment never ends. Close it with '*/'.", "コメントが閉じられていません。'*/' で閉じてください。"
)
OPEN_STRING = Text(
    "This string does not end on its line. Close it with '\"'.",
    "文字列がこの行で終わっていません。'\"' で閉じてください。",
)
BAD_ENCODING = Text(
    "This character is neither ASCII nor UTF-8. Retype it in ASCII, or save the file as UTF-8.",
    "この文字は ASCII でも UTF-8 でもありません。半角で入力し直すか、ファイルを UTF-8 で保存してください。",
)
STRAY_CHARACTER = Text(
    "The character {character} cannot be used here. {advice}", "文字 {character} はここでは使えません。{advice}"
)
WRITE_ASCII_SPACE = Text("Write an ASCII space ' ' instead.", "半角スペース ' ' に直してください。")
WRITE_ASCII = Text("Write the ASCII {twin!r} instead.", "半角の {twin!r} に直してください。")
ASCII_NAMES_ONLY = Text(
    "A name can hold only ASCII letters, digits and '_', and a comment starts with '//'.",
    "名前に使えるのは半角の英数字と '_' だけです。コメントは '//' で始めます。",
)
WRITE_AND = Text("Write '&&' for \"and\".", "「かつ」は '&&' と書きます。")
NAME_CHARACTERS = Text("A name can hold only letters, digits and '_'.", "名前に使えるのは英数字と '_' だけです。")
NAME_START = Text("A name must start with a letter.", "名前は英字で始めてください。")
REMOVE_IT = Text("Remove it.", "削除してください。")

# Blocks

MADE_OF_BLOCKS = Text(
    "A program is made of blocks, such as data { ... } and model { ... }.",
    "プログラムは data { ... } や model { ... } などのブロックで書きます。",
)
BLOCK_START = Text(
    "A block starts with its name and a '{', as in model { ... }.",
    "ブロックは model { ... } のように、名前と '{' で始めます。",
)
BRACE_MISSING_BEFORE = Text("A '}}' is missing before the {block} block.", "{block} ブロックの前に '}}' がありません。")
BRACE_CLOSES_NOTHING = Text(
    "This '}' closes nothing. Remove it, or look for a missing '{' above.",
    "この '}' に対応する '{' がありません。削除するか、上で '{' が抜けていないか確認してください。",
)
OUTSIDE_BLOCKS = Text(
    "This is outside every block. Move it into one, or look for an extra '}' above.",
    "どのブロックにも入っていません。ブロックの中へ移すか、上に余分な '}' がないか確認してください。",
)
REPEATED_BLOCK = Text(
    "There is already a {block} block. Join the two.", "{block} ブロックはすでにあります。一つにまとめてください。"
)
BLOCK_ORDER = Text(
    "The {block} block must come before the {later} block.",
    "{block} ブロックは {later} ブロックより前に置いてください。",
)
NO_SUCH_BLOCK = Text("There is no block called '{name}'. {advice}", "'{name}' というブロックはありません。{advice}")
WRITE_BLOCK = Text("Write '{block}'.", "'{block}' と書いてください。")
THE_BLOCKS = Text("The blocks are: {blocks}.", "ブロックは {blocks} です。")
ONLY_FUNCTIONS = Text(
    "The functions block holds only functions, such as real f(real x) { return x; }.",
    "functions ブロックに書けるのは、real f(real x) { return x; } のような関数だけです。",
)
ONLY_DECLARATIONS = Text(
    "The {block} block holds only declarations. Move this to the {home} block.",
    "{block} ブロックに書けるのは宣言だけです。これは {home} ブロックへ移してください。",
)
CANNOT_BE_GIVEN_VALUE = Text(
    "A variable of the {block} block cannot be given a value. Declare it in transformed {block}.",
    "{block} ブロックの変数には値を代入できません。transformed {block} で宣言してください。",
)
MISPLACED_FUNCTION = Text(
    "A function can be defined only at the top level of the functions block.",
    "関数は functions ブロックの直下でしか定義できません。",
)

# Types

NOT_A_TYPE = Text("'{word}' is not a type. Write {advice}.", "'{word}' は型ではありません。{advice} と書いてください。")
COMMON_TYPES = Text("int, real, vector, matrix or array", "int、real、vector、matrix、array のいずれか")
MISPLACED_BOUNDS = Text(
    "Bounds come straight after the type's name, as in vector<lower=0>[N] x.",
    "上限・下限は vector<lower=0>[N] x のように、型名の直後に書きます。",
)
TYPE_TAKES_NO_BOUNDS = Text(
    "The type {type} cannot have bounds, an offset or a multiplier.",
    "{type} 型には上限・下限や offset、multiplier を付けられません。",
)
INT_TAKES_NO_OFFSET = Text(
    "An int cannot have an offset or a multiplier.", "int には offset や multiplier を付けられません。"
)
DATA_BEFORE_MEMBER = Text(
    "Write 'data' before the whole tuple, not before a member.",
    "'data' は成分の前ではなく、タプル全体の前に書いてください。",
)
NO_SUCH_BOUND = Text(
    "Write lower, upper, offset or multiplier here, not '{name}'.",
    "ここに書けるのは lower、upper、offset、multiplier です。'{name}' は使えません。",
)
REPEATED_BOUND = Text("This gives the same bound twice.", "同じ制約が二度指定されています。")
BOUNDS_WITH_OFFSET = Text(
    "A variable can have bounds, or an offset and a multiplier, but not both.",
    "上限・下限と、offset・multiplier は同時に指定できません。",
)
SIZE_MISSING = Text(
    "A variable needs each of its sizes, as in array[N] real or vector[N].",
    "変数には array[N] real や vector[N] のように、すべてのサイズが必要です。",
)
VOID_VARIABLE = Text("Only a function's result can be void.", "void にできるのは関数の戻り値だけです。")
TAKES_NO_SIZE = Text(
    "The type {type} takes no size. Write array[{sizes}] {type} for an array.",
    "{type} 型にサイズは付けられません。配列は array[{sizes}] {type} と書きます。",
)
TAKES_ONE_SIZE = Text(
    "The type {type} takes one size, as in {type}[N].", "{type} 型には {type}[N] のように、サイズを一つ書きます。"
)
TAKES_TWO_SIZES = Text(
    "The type {type} takes two sizes, as in {type}[M, N].",
    "{type} 型には {type}[M, N] のように、サイズを二つ書きます。",
)
CONSTRAINED_ARGUMENT = Text(
    "A function takes and returns plain types, without constraints: real, vector, matrix...",
    "関数の引数と戻り値には、real、vector、matrix など制約のない型を使います。",
)
SIZED_ARGUMENT = Text(
    "A function's types have no sizes. Write vector, matrix, array[] real or array[,] real.",
    "関数の型にはサイズを書きません。vector、matrix、array[] real、array[,] real のように書いてください。",
)
DIMENSIONS_TWICE = Text(
    "Give all the dimensions of '{name}' in array[...], and none after its name.",
    "'{name}' の次元はすべて array[...] に書き、名前の後ろには書かないでください。",
)

# Statements

UNUSED_VALUE = Text(
    "This computes a value and does nothing with it. Assign it, as in x = ...;",
    "計算した値が使われていません。x = ...; のように代入してください。",
)
LOOP_FORM = Text("Write a loop as for (n in 1:N) { ... }.", "ループは for (n in 1:N) { ... } と書きます。")
CONDITION_FORM = Text(
    "Put the condition in parentheses: {word} (...).", "条件は {word} (...) のように丸括弧で囲んでください。"
)
TARGET_IS_NO_VARIABLE = Text(
    "'target' is not a variable. Add to it with target += ...; and read it with target().",
    "'target' は変数ではありません。target += ...; で加算し、target() で値を読みます。",
)
TARGET_ONLY_ADDED_TO = Text(
    "The target can only be added to. Write target += ...",
    "target には加算しかできません。target += ... と書いてください。",
)
TRUNCATION_FORM = Text(
    "Write a truncation as T[lower, upper], T[lower, ] or T[ , upper].",
    "切断は T[下限, 上限]、T[下限, ]、T[ , 上限] のいずれかで書きます。",
)
MESSAGE_FORM = Text(
    '{name} takes strings and values, as in {name}("x = ", x);',
    '{name} には {name}("x = ", x); のように文字列と値を渡します。',
)
PROFILE_FORM = Text(
    'A profile takes one name in quotes, as in profile("likelihood") { ... }.',
    'profile には profile("likelihood") { ... } のように、引用符で囲んだ名前を一つ渡します。',
)
WRITE_ELSE_IF = Text("Write 'else if'.", "'else if' と書いてください。")
BEFORE_BRACE = Text(
    "Only if, else, for, while and profile can come before a '{'.",
    "'{' の前に置けるのは if、else、for、while、profile だけです。",
)
LONE_ELSE = Text(
    "This 'else' follows no 'if'. Put braces around the statements that the 'if' governs.",
    "この 'else' に対応する 'if' がありません。'if' で実行する文を波括弧で囲んでください。",
)
DISTRIBUTION_FORM = Text(
    "After '~' write a distribution and its arguments, as in y ~ normal(mu, sigma).",
    "'~' の後には y ~ normal(mu, sigma) のように、分布とその引数を書きます。",
)
BAR_AFTER_TILDE = Text(
    "After '~' the variate is on the left and there is no '|', as in y ~ normal(mu, sigma).",
    "'~' の文では y ~ normal(mu, sigma) のように確率変数を左辺に書き、'|' は使いません。",
)

# Operators of other languages

WRITE_POWER = Text("Write '^' for a power.", "べき乗は '^' と書きます。")
WRITE_MATRIX_PRODUCT = Text("Write '*' for a matrix product.", "行列の積は '*' と書きます。")
WRITE_REMAINDER = Text("Write '%' for a remainder.", "剰余は '%' と書きます。")
NO_INCREMENT = Text(
    "Stan has no '{operator}'. Write {sign}= 1.", "Stan に '{operator}' はありません。{sign}= 1 と書いてください。"
)
WRITE_EQUALS = Text(
    "Write '==' to compare. Arguments are given by position, without names.",
    "比較は '==' と書きます。引数は名前を付けず、順番で渡します。",
)
MISPLACED_BAR = Text(
    "A '|' can only follow the first argument of a density. Write '||' for \"or\".",
    "'|' は密度関数の第1引数の後にしか書けません。「または」は '||' と書きます。",
)
MISPLACED_RANGE = Text(
    "A range such as 1:N can be used only as an index or in a for loop.",
    "1:N のような範囲は、添字か for ループでしか使えません。",
)

# What the grammar expected

THE_END = Text("the end", "末尾")
A_NAME = Text("a name", "名前")
A_TYPE = Text("a type", "型")
AN_OPERATOR = Text("an operator", "演算子")
NEVER_CLOSED = Text(
    "This '{opener}' is never closed. Add a '{closer}'.",
    "この '{opener}' が閉じられていません。'{closer}' を加えてください。",
)
NOT_CLOSED = Text(
    "This '{opener}' is not closed. Add a '{closer}' before the {found}.",
    "この '{opener}' が閉じられていません。{found} の前に '{closer}' を加えてください。",
)
CLOSES_NOTHING = Text(
    "This {found} closes nothing. Remove it, or add its partner.",
    "この {found} に対応する括弧がありません。削除するか、開き括弧を加えてください。",
)
SEMICOLON_MISSING = Text("A ';' is missing at the end of this statement.", "この文の末尾に ';' がありません。")
EXPECTED_OPERATOR = Text("Expected an operator or a ';' before {found}.", "{found} の前に演算子か ';' が必要です。")
EXPECTED_COMMA = Text("Expected a ',' or a '{closer}' before {found}.", "{found} の前に ',' か '{closer}' が必要です。")
EXPECTED_OPERATOR_OR_COMMA = Text(
    "Expected an operator, a ',' or a '{closer}' before {found}.",
    "{found} の前に演算子、','、'{closer}' のいずれかが必要です。",
)
EXPECTED_VALUE = Text("Expected a value before {found}.", "{found} の前に値が必要です。")
EXPECTED = Text("Expected {kinds} before {found}.", "{found} の前に {kinds} が必要です。")
RESERVED_WORD = Text(
    "{found} is a reserved word, so it cannot be a name or a value.", "{found} は予約語なので、名前や値には使えません。"
)
BAD_STATEMENT_START = Text("A statement cannot start with {found}.", "文を {found} で始めることはできません。")

# Files

CANNOT_READ = Text("Cannot read the program {path}: {reason}.", "プログラム {path} を読み込めません：{reason}。")
FILE_TOO_LONG = Text(
    "{path} is longer than the limit of {limit:,} characters for a program.",
    "{path} はプログラムの上限 {limit:,} 文字を超えています。",
)
NO_INCLUDE_FOLDER = Text(
    "There is no folder in which to look for {name!r}. Name one in include_paths.",
    "{name!r} を探すフォルダがありません。include_paths で指定してください。",
)
INCLUDE_OUTSIDE = Text(
    "{name!r} is outside the model's folder. To allow it, name its folder in include_paths.",
    "{name!r} はモデルのフォルダの外にあります。使うには、そのフォルダを include_paths で指定してください。",
)
INCLUDE_NOT_FOUND = Text(
    "Cannot find {name!r} in {folders}. Name its folder in include_paths.",
    "{name!r} が {folders} に見つかりません。そのフォルダを include_paths で指定してください。",
)
