"""Wording for programs whose names or types are wrong."""

from jigo.messages.text import Text

A_TYPE = Text("{article} {type}", "{type}")
AND = Text(" and ", " と ")
OR = Text(" or ", " か ")
WRITE = Text("Write {what}.", "{what} と書いてください。")
DID_YOU_MEAN = Text("Did you mean '{name}'?", "'{name}' の誤りではありませんか。")

# Limits

TOO_MANY_FUNCTIONS = Text(
    "A program can have at most {limit:,} functions.", "一つのプログラムに書ける関数は {limit:,} 個までです。"
)
TOO_MANY_OPERATIONS = Text(
    "With the functions that it calls written out, this has more than {limit:,} operations. Use loops in place of "
    "repeated calls.",
    "呼び出す関数を展開すると、演算が {limit:,} 個を超えます。呼び出しを並べる代わりにループを使ってください。",
)
CALLS_TOO_DEEP = Text(
    "With the functions that it calls written out, this has more than {limit} levels of nesting. Use fewer layers of "
    "functions.",
    "呼び出す関数を展開すると、入れ子が {limit} 段を超えます。関数の階層を減らしてください。",
)
UNSUPPORTED = Text(
    "jigo does not support {feature}, which {name} needs.",
    "{name} には{feature}が必要ですが、jigo は対応していません。",
)
COMPLEX_NUMBERS = Text("complex numbers", "複素数")
DAES = Text("differential-algebraic equations", "微分代数方程式")
GAUSS_KRONROD = Text("Gauss-Kronrod quadrature", "ガウス＝クロンロッド求積法")
WIENER = Text("the Wiener distribution function", "ウィーナー分布の累積分布関数")
EMBEDDED_LAPLACE = Text("the embedded Laplace approximation", "組み込みのラプラス近似")

# Names

ALREADY_DECLARED = Text(
    "'{name}' is already declared, on line {line}. Rename one.",
    "'{name}' は {line} 行目ですでに宣言されています。どちらかの名前を変えてください。",
)
NOT_DECLARED = Text("'{name}' is not declared here. {advice}", "'{name}' はここでは宣言されていません。{advice}")
PASS_AS_ARGUMENT = Text(
    "A function sees only its arguments, so pass it as one.",
    "関数からは引数しか見えないので、引数として渡してください。",
)
LOCAL_TO_MODEL = Text(
    "It is local to the model block. Declare it in transformed parameters.",
    "model ブロックのローカル変数です。transformed parameters で宣言してください。",
)
USES_ITSELF = Text("A declaration cannot use its own variable.", "宣言の中でその変数自身は使えません。")
DECLARED_LATER = Text(
    "It is declared later, on line {line}. Move that before its first use.",
    "宣言は後の {line} 行目にあります。最初に使う場所より前へ移してください。",
)
IS_A_FUNCTION = Text(
    "It is a function: call it as {name}(...).", "これは関数です。{name}(...) のように呼び出してください。"
)
DECLARE_IT = Text("Declare it before its first use.", "最初に使う場所より前で宣言してください。")
WRITE_TARGET = Text(
    "Write target += ... to add to the log density, and target() to read it.",
    "対数密度への加算は target += ...、値の読み出しは target() と書きます。",
)
RESERVED_NAME = Text(
    "'{name}' is a reserved word, so it cannot be a name.", "'{name}' は予約語なので、名前には使えません。"
)
SAMPLERS_NAME = Text(
    "Names that end in '__' are kept for the sampler's own columns. Rename '{name}'.",
    "'__' で終わる名前はサンプラーの出力用です。'{name}' の名前を変えてください。",
)
UNNORMALISED_NAME = Text(
    "A name cannot end in {ending}. Define {stem}_l{kind}, which gives both.",
    "名前を {ending} で終えることはできません。{stem}_l{kind} を定義すれば両方使えます。",
)

# Places

WRONG_PLACE = Text(
    "{what} is allowed only in the {blocks} block{s}, and in functions whose names end in {endings}.",
    "{what} を使えるのは {blocks} ブロックと、名前が {endings} で終わる関数の中だけです。",
)
TILDE_STATEMENT = Text("A '~' statement", "'~' の文")
OUTSIDE_LOOP = Text("'{word}' is allowed only inside a loop.", "'{word}' はループの中でしか使えません。")
RETURN_OUTSIDE_FUNCTION = Text("'return' is allowed only inside a function.", "'return' は関数の中でしか使えません。")
MISPLACED_STRING = Text(
    "A string can be used only in print, reject and fatal_error.",
    "文字列を使えるのは print、reject、fatal_error の中だけです。",
)

# Expressions

MUST_BE_SCALAR = Text(
    "{what} must be an int or a real, but this is {type}.",
    "{what}は int か real でなければなりませんが、これは {type} です。",
)
MUST_BE_INT = Text(
    "{what} must be an int, but this is {type}.", "{what}は int でなければなりませんが、これは {type} です。"
)
MUST_BE_ALIKE = Text(
    "{what} must have one type, but this is {type}, after {earlier}.",
    "{what}は同じ型でなければなりませんが、{earlier} の後に {type} があります。",
)
EACH_SIDE = Text("Each side of '{operator}'", "'{operator}' の両辺")
A_CONDITION = Text("A condition", "条件")
BOTH_RESULTS = Text("Both results of '? :'", "'? :' の二つの結果")
ARRAY_ELEMENTS = Text("All elements of an array", "配列の要素")
ROW_ELEMENTS = Text("All elements in [...]", "[...] の要素")
RANGE_START = Text("The start of a range", "範囲の始まり")
RANGE_END = Text("The end of a range", "範囲の終わり")
LOOP_START = Text("The start of a loop", "ループの始まり")
LOOP_END = Text("The end of a loop", "ループの終わり")
TRUNCATION_BOUND = Text("A truncation's bound", "切断の境界")
VOID_HAS_NO_VALUE = Text(
    "{name} is void, so it has no value. Call it as a statement.",
    "{name} は void なので値がありません。文として呼び出してください。",
)
BAD_ROW_ELEMENT = Text(
    "[...] holds numbers or row_vectors, but this is {type}. {advice}",
    "[...] に入れられるのは数か row_vector ですが、これは {type} です。{advice}",
)
TRANSPOSE_IT = Text("Transpose it with '.", "' で転置してください。")
WRITE_ARRAY = Text("Write {...} for an array.", "配列は {...} と書きます。")
NOT_A_TUPLE = Text(
    "Only a tuple has members such as .{position}, but this is {type}.",
    ".{position} のような成分をもつのはタプルだけですが、これは {type} です。",
)
NO_SUCH_MEMBER = Text(
    "This tuple has members 1 to {count}, and no member {position}.",
    "このタプルの成分は 1 から {count} までで、{position} はありません。",
)
TAKES_NO_INDEX = Text("'{name}' is {type}, which takes no index.", "'{name}' は {type} なので、添字は付けられません。")
TAKES_ONE_INDEX = Text(
    "'{name}' is {type}, which takes only one index.", "'{name}' は {type} なので、添字は一つだけです。"
)
TAKES_FEWER_INDICES = Text(
    "'{name}' is {type}, which takes at most {count} indices.", "'{name}' は {type} なので、添字は {count} 個までです。"
)
BAD_INDEX = Text(
    "An index must be an int or an array[] int, but this is {type}.",
    "添字は int か array[] int でなければなりませんが、これは {type} です。",
)

# Calls

BAR_NOT_TAKEN = Text(
    "Only densities and CDFs take a '|'. Write ',' in this call of {name}.",
    "'|' を使うのは密度関数と累積分布関数だけです。{name} では ',' と書いてください。",
)
BAR_NEEDED = Text(
    "Write '|' after the first argument: {name}({variate} | ...).",
    "第1引数の後には '|' を書きます：{name}({variate} | ...)。",
)
CANNOT_BE_PASSED = Text("{function} cannot be passed to {name}.", "{function} は {name} に渡せません。")
AMBIGUOUS_CALL = Text(
    "This call fits the {name} of line {first} and that of line {second} equally well. Write an int argument as a "
    "real, such as 1.0, to choose.",
    "この呼び出しは {first} 行目と {second} 行目の {name} のどちらにも当てはまります。"
    "int の引数を 1.0 のように real で書いて区別してください。",
)
MUST_BE_DATA = Text(
    "Argument {number} of {name} must be data, but this may depend on parameters. ",
    "{name} の第{number}引数はデータでなければなりませんが、これはパラメータに依存する可能性があります。",
)
MARK_AS_DATA = Text("Mark the arguments that it uses `data`.", "ここで使う引数に `data` を付けてください。")
COMPUTE_AS_DATA = Text("Compute it in transformed data.", "transformed data で計算してください。")
NO_SUCH_FUNCTION = Text("There is no function called '{name}'. {advice}", "'{name}' という関数はありません。{advice}")
IS_A_VARIABLE = Text(
    "It is a variable: write {name}[...] to index it, or {name} * (...) to multiply.",
    "これは変数です。添字なら {name}[...]、掛け算なら {name} * (...) と書いてください。",
)
WRITE_ENDING = Text(
    "Write {density}(y | ...) for its log density, or {name}_rng(...) for a draw.",
    "対数密度は {density}(y | ...)、乱数は {name}_rng(...) と書きます。",
)
DEFINE_IT = Text("Define it in the functions block.", "functions ブロックで定義してください。")
NO_SUCH_DISTRIBUTION = Text(
    "There is no distribution called '{name}'. {advice}", "'{name}' という分布はありません。{advice}"
)
DROP_ENDING = Text(
    "After '~' write {family}, without the ending.", "'~' の後には接尾辞を付けず、{family} と書いてください。"
)
WRITE_HALF = Text(
    "Write {family}, and declare the variable with <lower=0>.", "{family} と書き、変数を <lower=0> で宣言してください。"
)
WRITE_NORMAL = Text(
    "Write normal, which takes a standard deviation and not a precision.",
    "normal と書いてください。引数は精度ではなく標準偏差です。",
)
DEFINE_DENSITY = Text(
    "Define {name}_lpdf or {name}_lpmf in the functions block.",
    "functions ブロックで {name}_lpdf か {name}_lpmf を定義してください。",
)
BAD_ARGUMENTS = Text("{name} cannot take ({types}).{advice}", "{name} に ({types}) は渡せません。{advice}")
VARIATE_MUST_BE_INT = Text(
    " Its variate must be declared as an int or an array of ints, so it cannot be a parameter.",
    "確率変数は int か int の配列で宣言する必要があるため、パラメータにはできません。",
)
VARIATE_COUNTS = Text(" The variate counts as the first argument.", "確率変数を第1引数として数えます。")
IT_TAKES = Text("It takes:", "渡せる型：")
MORE_SIGNATURES = Text("  and {count} more", "  ほか {count} 通り")
LEGEND = Text("where {meanings}.", "ここで {meanings}。")
REALS = Text(
    "reals is a real, vector, row_vector or array[] real", "reals は real、vector、row_vector、array[] real のいずれか"
)
INTS = Text("ints is an int or an array[] int", "ints は int か array[] int")
VECTORS = Text("vectors is a vector or a row_vector", "vectors は vector か row_vector")
NUMERIC = Text(
    "numeric is a real, vector, row_vector or matrix, or an array of them",
    "numeric は real、vector、row_vector、matrix かそれらの配列",
)
INTEGERS = Text("integers is an int or any array of ints", "integers は int か任意の次元の int の配列")
BAD_OPERANDS = Text(
    "'{operator}' cannot be applied to {operands}.{advice}", "'{operator}' は {operands} には使えません。{advice}"
)
USE_A_LOOP = Text(" It takes single numbers, so use a loop.", "単一の数にしか使えないので、ループで書いてください。")
TAKES_INTS = Text(" It takes ints; for reals write {call}.", "int にしか使えません。real では {call} と書きます。")
NO_ARRAY_ARITHMETIC = Text(
    " Arrays have no arithmetic: declare a vector, or convert with to_vector.",
    "配列に算術演算はありません。vector で宣言するか、to_vector で変換してください。",
)
WRITE_ELEMENTWISE = Text(
    " Write '.{operator}' to work element by element.", "要素ごとの計算は '.{operator}' と書きます。"
)
TRANSPOSE_ONE = Text(" Transpose one of them with '.", "どちらかを ' で転置してください。")

# Functions

ALREADY_DEFINED = Text(
    "{name} is already defined with these argument types, on line {line}.",
    "同じ引数の型をもつ {name} が {line} 行目ですでに定義されています。",
)
NEVER_DEFINED = Text(
    "{name} is declared with these types but never defined.", "{name} はこの型で宣言されていますが、定義がありません。"
)
MUST_RETURN = Text("{name} must return {type}.", "{name} は {type} を返さなければなりません。")
NEEDS_VARIATE = Text("{name} needs the variate as its first argument.", "{name} の第1引数には確率変数が必要です。")
WRONG_DENSITY_ENDING = Text(
    "The variate of {name} is {type}, so call the function {twin}.",
    "{name} の確率変数は {type} なので、関数名を {twin} にしてください。",
)
MAY_NOT_RETURN = Text(
    "{name} can reach its end without returning {type}. Add a return there.",
    "{name} は {type} を返さずに末尾へ達することがあります。末尾に return を加えてください。",
)
DID_NOT_RETURN = Text(
    "{name} reached its end without returning {type}.", "{name} が {type} を返さずに末尾へ達しました。"
)
VOID_RETURNS_VALUE = Text("{name} is void, so it cannot return a value.", "{name} は void なので、値を返せません。")
RESULT_OF = Text("The result of {name}", "{name} の戻り値")

# Statements

ADDS_NUMBERS = Text(
    "'{statement}' adds numbers, but this is {type}.", "'{statement}' で加えられるのは数ですが、これは {type} です。"
)
RESULT_UNUSED = Text(
    "{name} returns {type}, which is not used. {advice}", "{name} が返す {type} が使われていません。{advice}"
)
ADD_TO_TARGET = Text("Add it with target += ...", "target += ... で加えてください。")
ASSIGN_IT = Text("Assign it to a variable.", "変数に代入してください。")
BAD_LOOP = Text(
    "A loop runs over a range or a container, but this is {type}.{advice}",
    "ループで回せるのは範囲か配列・ベクトル・行列ですが、これは {type} です。{advice}",
)
WRITE_RANGE = Text(" Write 1:{end} to count.", "回数なら 1:{end} と書いてください。")
NOT_ASSIGNABLE = Text(
    "Only a variable, or a part of one, can be assigned to.", "代入できるのは変数かその一部だけです。"
)
READ_ONLY = Text(
    "'{name}' is {what}, so it cannot be assigned to. Copy it to a new variable.",
    "'{name}' は{what}なので代入できません。新しい変数にコピーしてください。",
)
LOOP_VARIABLE = Text("a loop's variable", "ループ変数")
FUNCTION_ARGUMENT = Text("a function's argument", "関数の引数")
OTHER_BLOCKS_VARIABLE = Text(
    "'{name}' belongs to the {block} block, so it cannot be assigned to here. {advice}",
    "'{name}' は {block} ブロックの変数なので、ここでは代入できません。{advice}",
)
COPY_IT = Text("Copy it to a new variable.", "新しい変数にコピーしてください。")
GIVE_DISTRIBUTION = Text(
    "Give it a distribution with '~', or declare it in transformed parameters.",
    "'~' で分布を与えるか、transformed parameters で宣言してください。",
)
RANGE_NOT_LAST = Text(
    "Here a range or an array of indices must be in the last [...]. Join the brackets.",
    "ここでは、範囲や添字の配列は最後の [...] にしか書けません。角括弧を一つにまとめてください。",
)
ASSIGNED_TWICE = Text("This assigns to '{name}' twice at once.", "'{name}' に同時に二度代入しています。")
INDEX_IS_ASSIGNED = Text(
    "'{name}' cannot be an index in the statement that assigns to it.",
    "'{name}' に代入する文の中で、それを添字に使うことはできません。",
)

# Truncation

TRUNCATED_CONTAINER = Text(
    "Only a distribution of single numbers can be truncated, but this is {type}.",
    "切断できるのは1次元の分布だけですが、これは {type} です。",
)
DISCRETE_BOUND = Text(
    "{family} is discrete, so this bound must be an int.",
    "{family} は離散分布なので、この境界は int でなければなりません。",
)
TAIL_MISSING = Text(
    "This truncation needs {name}, which does not exist. {advice}",
    "この切断には {name} が必要ですが、存在しません。{advice}",
)
BOUND_THE_VARIABLE = Text("Bound the variable in its declaration.", "変数の宣言で上限・下限を指定してください。")
UNCLEAR_PAIRING = Text(
    "It is not clear how the arguments of {family} pair with the elements. Use a loop.",
    "{family} の引数と各要素の対応が定まりません。ループで書いてください。",
)

# Declarations

WRONG_TYPE_ASSIGNED = Text(
    "{target} is {wanted}, but this is {given}.{advice}", "{target} は {wanted} ですが、これは {given} です。{advice}"
)
REAL_IS_NOT_INT = Text(
    " A real does not turn into an int by itself: declare a real, or use to_int on data.",
    "real は自動では int になりません。real で宣言するか、データなら to_int を使ってください。",
)
TRANSPOSE_VALUE = Text(" Transpose it with '.", "' で転置してください。")
FILL_IT = Text(" Fill it with rep_{container}.", "rep_{container} で埋めてください。")
CONVERT_IT = Text(" Convert it with {converter}.", "{converter} で変換してください。")
CONSTRAINED_LOCAL = Text(
    "A local variable cannot have constraints. Declare '{name}' as a plain {type}.",
    "ローカル変数には制約を付けられません。'{name}' は制約のない {type} で宣言してください。",
)
BAD_LIMIT_TYPE = Text(
    "The {limit} of '{name}' must be {allowed}, but this is {given}.",
    "'{name}' の {limit} は {allowed} でなければなりませんが、これは {given} です。",
)
BOUND = Text("{end} bound", "{end}")
A_SIZE = Text("A size", "サイズ")
SIZE_NOT_DATA = Text(
    "The size of '{name}' can depend only on data. Compute it in the transformed data block first.",
    "'{name}' のサイズはデータにしか依存できません。先に transformed data ブロックで計算してください。",
)
INT_TRANSFORMED_PARAMETER = Text(
    "The transformed parameters block cannot declare an int. Put it in braces, or declare a real.",
    "transformed parameters ブロックでは int を宣言できません。波括弧で囲んでローカル変数にするか、"
    "real で宣言してください。",
)
