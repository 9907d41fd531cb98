"""Wording for the arguments of distributions and special functions: what each is, and the values that it may take."""

from jigo.messages.text import Text

OUTSIDE_DOMAIN = Text(
    "{name} is {value}, but {role} must be {domain}", "{name} は {value} ですが、{role}は {domain}でなければなりません"
)
THE = Text("the {role}", "{role}")
IT = Text("it", "この値")
A_WEIGHT = Text("a weight", "重み")

# What an argument is

OUTCOME = Text("outcome", "観測値")
LOCATION = Text("location", "位置")
SCALE = Text("scale", "尺度")
SHAPE = Text("shape", "形状パラメータ")
FIRST_SHAPE = Text("first shape", "第1形状パラメータ")
SECOND_SHAPE = Text("second shape", "第2形状パラメータ")
RATE = Text("rate", "レート")
LOG_RATE = Text("log rate", "レートの対数")
MEAN = Text("mean", "平均")
LOG_MEAN = Text("log mean", "平均の対数")
PRECISION = Text("precision", "精度")
CONCENTRATION = Text("concentration", "集中度")
DEGREES_OF_FREEDOM = Text("degrees of freedom", "自由度")
SKEWNESS = Text("skewness", "歪み")
SLANT = Text("slant", "歪みパラメータ")
MINIMUM = Text("minimum", "最小値")
LOWER_BOUND = Text("lower bound", "下限")
UPPER_BOUND = Text("upper bound", "上限")
PROBABILITY = Text("probability", "確率")
LOG_ODDS = Text("log odds", "対数オッズ")
NUMBER_OF_TRIALS = Text("number of trials", "試行回数")
NUMBER_DRAWN = Text("number drawn", "抽出数")
NUMBER_OF_SUCCESSES = Text("number of successes", "成功数")
NUMBER_OF_FAILURES = Text("number of failures", "失敗数")

# What it must be. A numbered field stands for the argument at that position, where 0 is the outcome.

A_NUMBER = Text("a number", "NaN 以外の数")
AN_INTEGER = Text("an integer", "整数")
FINITE = Text("finite", "有限の値")
BELOW_INFINITY = Text("a number below infinity", "無限大より小さい数")
POSITIVE = Text("positive", "0 より大きい値")
POSITIVE_FINITE = Text("positive and finite", "0 より大きい有限の値")
NONNEGATIVE = Text("0 or more", "0 以上")
NONNEGATIVE_FINITE = Text("finite and 0 or more", "0 以上の有限の値")
ONE_OR_MORE = Text("1 or more", "1 以上")
BINARY = Text("0 or 1", "0 か 1 のどちらか")
WITHIN_INTEGERS = Text("within the range of integers", "整数で表せる範囲の値")
FINITE_AT_LEAST = Text("finite and at least {low}", "{low} 以上の有限の値")
FINITE_ABOVE = Text("finite and greater than {low}", "{low} より大きい有限の値")
AT_LEAST = Text("at least {low}", "{low} 以上")
AT_MOST = Text("at most {high}", "{high} 以下")
ABOVE = Text("above {low}", "{low} より大きい値")
BETWEEN = Text("from {low} to {high}", "{low} 以上 {high} 以下")
STRICTLY_BETWEEN = Text("strictly between {low} and {high}", "{low} より大きく {high} より小さい値")
AT_MOST_SUCCESSES_AND_FAILURES = Text("at most {2} plus {3}", "{2} と {3} の和以下")
AT_LEAST_DRAWN_LESS_FAILURES = Text("at least {1} minus {3}", "{1} から {3} を引いた数以上")

# Faults of particular distributions

NO_FINITE_ELEMENT = Text("{name} has no finite element.", "{name} に有限の要素がありません。")
COUNT_TOO_LARGE = Text(
    "the mean of the count to draw is {mean}, but must be below {limit:g}",
    "生成するカウントの平均は {mean} ですが、{limit:g} 未満でなければなりません",
)
RANGE_TOO_WIDE = Text(
    "the range from {low} to {high} has too many integers", "{low} から {high} までの範囲に含まれる整数が多すぎます"
)
NO_POSSIBLE_STATES = Text(
    "{name} rules out every sequence of states.", "{name} のもとでは、どの状態列も起こりえません。"
)
PREDICTED_COVARIANCE = Text("{name}'s predicted covariance at time {time}", "{name} の時点 {time} における予測共分散")
