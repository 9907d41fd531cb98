"""Failures of the solvers and of the other built-ins that take a user's function, and the Wiener distribution's."""

from jigo.messages.text import Text

NOT_FINITE = Text("{function}: {name} is {value}.", "{function}: {name} が {value} です。")
NOT_POSITIVE = Text(
    "{function}: {name} is {value}, not positive and finite.",
    "{function}: {name} は {value} ですが、0 より大きい有限の値でなければなりません。",
)
NEGATIVE = Text(
    "{function}: {name} is {value}, but must not be negative.",
    "{function}: {name} は {value} ですが、負にはできません。",
)
OTHER_SIZE = Text(
    "{function}: the function returned {returned} values, but {name} has {size}.",
    "{function}: 関数が返した値は {returned} 個ですが、{name}の大きさは {size} です。",
)
STATE = Text("the state", "状態")
GUESS = Text("the guess", "初期推測値")
INITIAL_TIME = Text("the initial time", "初期時刻")
STEP_TOLERANCE = Text("the step tolerance", "ステップの許容誤差")
FUNCTION_TOLERANCE = Text("the function tolerance", "関数値の許容誤差")

NO_TIMES = Text("{function}: {name} holds no times.", "{function}: {name} に時刻が 1 つもありません。")
TIMES_OUT_OF_ORDER = Text(
    "{function}: {name} is {value}, after {earlier}; times must rise from the initial time.",
    "{function}: {name} は {value} で、その前は {earlier} です。時刻は初期時刻から昇順でなければなりません。",
)
TOO_MANY_STEPS = Text(
    "{function}: {steps} steps (max_num_steps) did not reach time {end}; they ended at {time}.",
    "{function}: {steps} ステップ (max_num_steps) では時刻 {end} に届かず、{time} で止まりました。",
)
NO_ACCURATE_STEP = Text(
    "{function}: no step from time {time} is accurate enough; the solution may not be finite.",
    "{function}: 時刻 {time} からは、どのステップ幅でも精度が足りません。解が有限でない可能性があります。",
)

BAD_LIMITS = Text(
    "{function}: the limits are {low} and {high}, but must rise.",
    "{function}: 積分区間の端は {low} と {high} ですが、昇順でなければなりません。",
)
INTEGRAND_NOT_FINITE = Text(
    "{function}: the integrand is not finite at {point}.", "{function}: 被積分関数が {point} で有限ではありません。"
)
INTEGRAL_UNSETTLED = Text(
    "{function}: the integral from {low} to {high} did not settle; it is near {estimate}, with an error of {error}.",
    "{function}: {low} から {high} までの積分が収束しません。値は約 {estimate}、誤差は {error} です。",
)

GUESS_NOT_FINITE = Text(
    "{function}: the system is not finite at the initial guess.",
    "{function}: 初期推測値で方程式の値が有限ではありません。",
)
NO_ROOT = Text(
    "{function}: found no root; after {steps} steps the norm of the system is {norm}, "
    "above the function tolerance {tolerance}.",
    "{function}: 根が見つかりません。{steps} ステップ後の残差のノルムは {norm} で、"
    "許容誤差 {tolerance} を超えています。",
)

OTHER_JOBS = Text(
    "map_rect: {name} has {rows} rows, but there are {jobs} jobs.",
    "map_rect: {name} は {rows} 行ですが、ジョブは {jobs} 個です。",
)

RESPONSE_TIME = Text("response time", "反応時間")
BOUNDARY_SEPARATION = Text("boundary separation", "境界間の距離")
NON_DECISION_TIME = Text("non-decision time", "非決定時間")
STARTING_POINT = Text("starting point", "開始点")
DRIFT_RATE = Text("drift rate", "ドリフト率")
DRIFT_SD = Text("standard deviation of the drift rate", "ドリフト率の標準偏差")
STARTING_RANGE = Text("range of the starting point", "開始点の幅")
NON_DECISION_RANGE = Text("range of the non-decision time", "非決定時間の幅")
WIENER_PRECISION = Text("precision", "計算精度")
AFTER_NON_DECISION = Text("above the non-decision time, {2}", "非決定時間 {2} より大きい値")
WITHIN_BOUNDARIES = Text(
    "less than twice the distance from {3} to 0 and to 1", "{3} から 0 と 1 までの距離の 2 倍より小さい値"
)
