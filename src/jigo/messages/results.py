"""What can go wrong in naming a fit's quantities, showing them, and writing or reading files."""

from jigo.messages.text import Text

# Names and expressions
NAME_NOT_TEXT = Text(
    "A variable is named by a string, such as 'beta' or 'beta[2]', not by {name!r:.60}.",
    "変数は 'beta' や 'beta[2]' のような文字列で指定します。{name!r:.60} は使えません。",
)
NO_VARIABLE = Text("The fit has no variable {name!r}.{hint}", "推定結果に変数 {name!r} はありません。{hint}")
IT_HAS = Text(" It has {names}.", "あるのは {names} です。")
NONE = Text("none", "なし")
TOO_MANY_INDICES = Text(
    "{name} has too many indices: {variable} has shape {shape}.",
    "{name} は添字が多すぎます。{variable} の形状は {shape} です。",
)
INDEXED_SCALAR = Text(
    "{name} has too many indices: {variable} is a single number.",
    "{name} は添字が多すぎます。{variable} は 1 つの数です。",
)
BAD_INDEX = Text(
    "In {name}, the index {index!r} must be a whole number from 1 to {length}.",
    "{name} の添字 {index!r} は、1 から {length} までの整数にしてください。",
)
BAD_LABEL = Text(
    "In {name}, the index {index!r} must be a whole number from 1 to {length}, or one of {labels}.",
    "{name} の添字 {index!r} は、1 から {length} までの整数か、{labels} のいずれかにしてください。",
)
OUT_OF_RANGE = Text(
    "There is no {name}: elements count from 1, and the last index is {length}.",
    "{name} はありません。添字は 1 から数え、最後は {length} です。",
)
LABEL_OR_POSITION = Text(
    "In {name}, {index} could count positions or name labels, since the labels are numbers ({labels}). "
    "Write the labels themselves as indices.",
    "ラベルが数（{labels}）であるため、{name} の {index} が位置とラベルのどちらを指すのか決められません。"
    "添字にはラベルをそのまま書いてください。",
)
ONLY_ELEMENTS = Text(
    "{name} is an expression, and here only a variable or a part of one can be named.",
    "{name} は式です。ここで指定できるのは、変数かその一部だけです。",
)
ONLY_DATA = Text(
    "{name} reads no parameter or generated quantity, so it has no posterior. The data is in fit.data.",
    "{name} はパラメータも生成量も含まないため、事後分布がありません。データは fit.data にあります。",
)
WHOLE_VARIABLES = Text(
    "This format holds only whole variables, and {name} is an expression. Add it to the generated quantities, "
    "or use to_polars or to_pandas.",
    "この形式に入るのは変数だけで、式 {name} は入りません。generated quantities に加えるか、"
    "to_polars または to_pandas を使ってください。",
)
A_TUPLE = Text("{name} is a tuple; ask for one of its members.", "{name} はタプルです。その要素を指定してください。")
SIZE_VARIES = Text("The size of {name} differs from draw to draw.", "{name} の大きさが標本ごとに異なります。")
NO_DRAWS = Text("This fit holds no draws of {name}.", "この推定結果には {name} の標本がありません。")
TOO_MANY_DRAWS = Text(
    "The draws of {names} come to more than {most:,} numbers. Name the variables you want.",
    "{names} の標本は {most:,} 個を超える数になります。必要な変数を指定してください。",
)
NO_ROOM = Text(
    "{chains:,} chains of {draws:,} draws come to {count:,} numbers; memory allows {most:,}. "
    "Ask for fewer draws, and use thin for a longer run.",
    "{chains:,} チェーン × {draws:,} 標本では {count:,} 個の数になり、メモリの上限 {most:,} 個を超えます。"
    "標本数を減らし、長く走らせたいときは thin を使ってください。",
)
DIAGNOSED_IN_PART = Text(
    "The warnings do not cover R-hat and ESS of {names}, for their size; each row shows its own.",
    "{names} は要素が多いため、R-hat と ESS を警告の対象にしていません。値は各行に示しています。",
)

# Conditions
CONDITION_NOT_TEXT = Text(
    "The condition must be a string of Stan, such as 'a > b', not {condition!r:.60}.",
    "条件は 'a > b' のような Stan の式を文字列で指定します。{condition!r:.60} は使えません。",
)
CHAINED = Text(
    "Stan does not chain comparisons. Write {advice}.", "Stan では比較をつなげられません。{advice} と書いてください。"
)
NOT_A_CONDITION = Text(
    "{text} is a value, not a condition. Compare it, as in '{text} > 0'.",
    "{text} は値であって、条件ではありません。'{text} > 0' のように比較してください。",
)
BLOCK_FAILED = Text(
    "{name} is NaN in {missing:,} of {count:,} draws, where its block failed.",
    "{name} は、ブロックの実行に失敗した {missing:,} 個の標本（全 {count:,} 個）で NaN です。",
)
COMPARED_NAN = Text(
    "{name} is NaN in {missing:,} of {count:,} draws. Test it with is_nan.",
    "{name} は {missing:,} 個の標本（全 {count:,} 個）で NaN です。is_nan で調べてください。",
)

# Given values of parameters
NO_PARAMETER = Text("The model has no parameter {name!r}.{hint}", "モデルにパラメータ {name!r} はありません。{hint}")
INVALID_VALUES = Text(
    "The given parameter values are invalid: {reason}", "指定されたパラメータの値は無効です：{reason}"
)
VALUE_NOT_NUMBERS = Text(
    "The value of {name} must be made of numbers, not {value!r:.40}.",
    "{name} の値は数で指定してください。{value!r:.40} は使えません。",
)
VALUE_SHAPE = Text(
    "{name} has shape {shape}, but its value has shape {given}.",
    "{name} の形状は {shape} ですが、指定された値の形状は {given} です。",
)
VALUE_NOT_FINITE = Text("The value of {name} must be finite.", "{name} の値は有限でなければなりません。")

# Tables
NO_COLUMN = Text("The table has no column {name!r}.{hint}", "表に列 {name!r} はありません。{hint}")
COLUMNS_ARE = Text(" It has {names}; for a row, use .row().", "列は {names} です。行には .row() を使ってください。")
NO_ROW = Text("The table has no row {name!r}.{hint}", "表に行 {name!r} はありません。{hint}")
BAD_ROPE = Text(
    "rope must be two numbers in increasing order, such as (-0.1, 0.1), not {rope!r:.60}.",
    "rope には (-0.1, 0.1) のように 2 つの数を小さい順に指定します。{rope!r:.60} は使えません。",
)
BAD_REFERENCE = Text(
    "reference must be a finite number, not {value!r:.60}.",
    "reference には有限の数を指定します。{value!r:.60} は使えません。",
)
BAD_STATISTIC = Text(
    "A statistic is a function of the outcome or one of {names}, not {statistic!r:.60}.",
    "統計量には、目的変数の関数か {names} のいずれかを指定します。{statistic!r:.60} は使えません。",
)
PREDICTS_LESS = Text(
    "The model seldom reproduces the observed {statistic}: over 99% of its predictions are smaller.",
    "モデルは観測された{statistic}をほとんど再現しません。予測の 99% 超が観測値より小さい値です。",
)
PREDICTS_MORE = Text(
    "The model seldom reproduces the observed {statistic}: over 99% of its predictions are larger.",
    "モデルは観測された{statistic}をほとんど再現しません。予測の 99% 超が観測値より大きい値です。",
)
STATISTIC_NOT_SCALAR = Text(
    "A statistic must give one number for each data set.", "統計量は、データ 1 組につき 1 つの数を返す必要があります。"
)

# Files
NOT_A_PATH = Text(
    "Expected the path of a file, not {file!r:.60}.", "ファイルのパスを指定してください。{file!r:.60} は使えません。"
)
CANNOT_WRITE = Text("Cannot write {file}: {reason}.", "{file} に書き込めません：{reason}。")
NO_FOLDER = Text("there is no folder {folder}", "フォルダ {folder} がありません")
NOT_A_FILE = Text("it is a folder or a device, not a file", "ファイルではなく、フォルダかデバイスです")
DENIED = Text("permission denied", "権限がありません")
OTHER_KIND = Text(
    "it holds something of another kind, which would be lost. Choose another name, or delete the file first",
    "別の種類の内容が入っており、上書きすると失われます。別の名前にするか、先にそのファイルを削除してください",
)
AN_INPUT = Text("this command reads it. Choose another name", "このコマンドの入力ファイルです。別の名前にしてください")
CANNOT_PRINT = Text("Cannot write the result: {reason}.", "結果を書き出せません：{reason}。")
CANNOT_READ = Text("Cannot read {file}: {reason}.", "{file} を読み込めません：{reason}。")
DAMAGED = Text(
    "{file} is truncated or damaged. Copy it again, or fit again and save.",
    "{file} は途中で切れているか壊れています。コピーし直すか、推定し直して保存してください。",
)
NOT_NETCDF = Text(
    "{file} is not a saved fit: it is not netCDF-4.",
    "{file} は保存された推定結果ではありません（netCDF-4 ではありません）。",
)
NOT_OURS = Text(
    "{file} is not a fit saved by jigo. If ArviZ wrote it, use arviz.from_netcdf.",
    "{file} は jigo が保存した推定結果ではありません。ArviZ のファイルなら arviz.from_netcdf で開いてください。",
)
NEWER_FORMAT = Text(
    "{file} is in format {version}, from a newer jigo; this one reads format {ours}. Upgrade jigo.",
    "{file} は新しい jigo の形式 {version} で保存されています。この jigo が読めるのは形式 {ours} までです。"
    "jigo を更新してください。",
)
NOT_KEPT = Text(
    "These draws were too large to keep, and cannot be made again. Fit again.",
    "この標本は大きすぎて保存されておらず、作り直すこともできません。推定し直してください。",
)
PICTURE_NAME = Text(
    "A plot is saved as .png, .svg or .pdf, and {file} is none of these.",
    "図は .png、.svg、.pdf のいずれかで保存します。{file} はどれにも当たりません。",
)
REPORT_NAME = Text(
    "A report's name must end in .html, and {file} does not. A browser prints it to PDF.",
    "レポートのファイル名は .html で終わる必要があります（{file}）。PDF にするにはブラウザで印刷してください。",
)
REPORT_TEXTS = Text("title and justification must be text.", "title と justification は文字列で指定してください。")
OTHER_SENSITIVITY = Text(
    "sensitivity must be a result of this same fit's sensitivity().",
    "sensitivity には、同じ推定結果の sensitivity() の戻り値を指定してください。",
)

# Commands
HELP_FIT = Text("a file from `jigo fit --save` or `fit.save`", "`jigo fit --save` か `fit.save` で保存したファイル")
HELP_PROB = Text("the probability of a condition: 'a > b'", "条件が成り立つ確率。'a > b' など")
HELP_ROPE = Text(
    "add the probabilities of this range and of direction: -0.1,0.1",
    "この範囲（ROPE）に入る確率と、方向の確率を加える。-0.1,0.1 など",
)
HELP_REFERENCE = Text("the value that direction is judged against (default: 0)", "方向の確率の基準とする値（既定: 0）")
HELP_SAVE = Text("save the fit as netCDF", "推定結果を netCDF で保存する")
HELP_CMDSTAN_CSV = Text("write the draws as CmdStan does", "標本を CmdStan と同じ形式で書き出す")
HELP_PLOT_X = Text(
    "plot against this column: the data with its curve, or the series that --variables names",
    "この列を横軸にして、データと曲線、または --variables の系列を描く",
)
HELP_BY = Text("fit the rows of each value of this column apart", "この列の値ごとに行を分けて推定する")
HELP_OUTPUT = Text("where to write (default: PROGRAM-report.html)", "出力先（既定: プログラム名-report.html）")
HELP_TITLE = Text("the page's heading", "ページの見出し")
HELP_JUSTIFICATION = Text("your reasons for the priors", "事前分布の設定根拠")
HELP_CONCLUSION = Text(
    "to follow through other priors, such as 'pi > 0.2'", "事前分布を変えて確かめる結論。'pi > 0.2' など"
)
ROPE_WORD = Text(
    "--rope takes two numbers, as in --rope -0.1,0.1, and not {word!r}.",
    "--rope には --rope -0.1,0.1 のように 2 つの数を指定します。{word!r} は使えません。",
)
PROB_IS_NUMBER = Text(
    "--prob takes a condition, such as 'a > b'. For intervals, write --interval {word}.",
    "--prob には 'a > b' のような条件を指定します。区間の確率は --interval {word} と書いてください。",
)
NEEDS_PLOT = Text("--{option} needs --plot FILE.", "--{option} には --plot ファイル名 が必要です。")
EXECUTOR_NEEDS_BY = Text(
    "--executor shares out many fits, so it needs --by COLUMN.",
    "--executor は多数の推定を分担するためのもので、--by 列名 が必要です。",
)
NOT_WITH_BY = Text(
    "--{option} takes one fit, so it cannot go with --by. In Python, each fit has it.",
    "--{option} は 1 つの推定結果のためのもので、--by とは併用できません。Python なら推定結果ごとに使えます。",
)
BAD_EXECUTOR = Text(
    "--executor must be threads, processes or an address like tcp://HOST:PORT, not {where!r}.",
    "--executor には threads、processes、または tcp://HOST:PORT のようなアドレスを指定します。{where!r} は使えません。",
)
NEEDS_DASK = Text(
    'A scheduler\'s address needs Dask: pip install "jigo[dask]".',
    'スケジューラのアドレスを使うには Dask が必要です：pip install "jigo[dask]"',
)
NO_SCHEDULER = Text(
    "Cannot use the Dask scheduler at {address}: {reason}", "{address} の Dask スケジューラを使えません：{reason}"
)
