"""The wording of Metropolis sampling, of the Gaussian approximations, and of the comparison of methods."""

from jigo.messages.text import Text

NO_PARAMETERS = Text(
    "The method {method} does not apply: the program has no parameters. Leave the method out.",
    "プログラムにパラメータがないため、{method} は使えません。手法を指定せずに実行してください。",
)
TOO_LARGE = Text(
    "{method} keeps a whole covariance matrix, so it takes at most {limit:,} dimensions, and the model has {count:,}.",
    "{method} は共分散行列全体を保持するため {limit:,} 次元までしか扱えませんが、このモデルは {count:,} 次元です。",
)
NO_MODE = Text(
    "Laplace's approximation needs a mode, and no search found one: the density keeps rising as {names} goes to "
    "the edge of its range, as in a centred hierarchy. Use NUTS.",
    "ラプラス近似には最頻値が必要ですが、{names} が範囲の端に近づくにつれて密度が増え続け、見つかりませんでした"
    "（中心化した階層モデルなどで起こります）。NUTS を使ってください。",
)
NO_CURVATURE = Text(
    "Laplace's approximation needs a mode with curvature, and no search found one: the density is flat in some "
    "direction, has no top, or is not smooth there. Use NUTS.",
    "ラプラス近似には曲率のある最頻値が必要ですが、見つかりませんでした。密度が平坦な方向をもつか、最大点がないか、"
    "最大点で滑らかでありません。NUTS を使ってください。",
)
IMPROPER = Text(
    "The approximation widens without end in {names}, so the posterior is improper. Add a proper prior.",
    "{names} について近似分布が限りなく広がります。事後分布が非正則です。正則な事前分布を加えてください。",
)
MOSTLY_INVALID = Text(
    "No Gaussian fits: the program rejects points right beside the best ones. Declare the constraints as bounds.",
    "最良の点のすぐ近くでプログラムが棄却するため、正規分布で近似できません。制約は宣言の範囲として書いてください。",
)

USE_NUTS = Text("Use NUTS.", "NUTS を使ってください。")
USE_FULL_RANK = Text("Use algorithm='fullrank', or NUTS.", "algorithm='fullrank' か NUTS を使ってください。")
PARETO_K = Text(
    "The approximation is poor: Pareto k is {value:.2f}, above {limit:.2g}. {remedy}",
    "近似の精度が不十分です。パレート k が {value:.2f} で、{limit:.2g} を超えています。{remedy}",
)
MISFIT = Text(
    "The approximation is poor for {names}: its gradient departs from the posterior's by a mean square of "
    "{value:.2f}, above {limit}, as in a funnel or under strong skew. {remedy}",
    "{names} の近似の精度が不十分です。事後分布と近似分布の勾配の差の二乗平均が {value:.2f} で、{limit} を超えています"
    "（漏斗状の分布や強い歪みで起こります）。{remedy}",
)
PARTLY_INVALID = Text(
    "The program rejects {percent:.2g}% of the Gaussian's draws, which were replaced by others. Declare the "
    "constraints as bounds, or use NUTS.",
    "正規分布からの標本の {percent:.2g}% がプログラムに棄却されたため、ほかの標本で置き換えました。"
    "制約を宣言の範囲として書くか、NUTS を使ってください。",
)
SEVERAL_MODES = Text(
    "The posterior has at least {count} separate modes, and one Gaussian cannot describe them. Use NUTS, or a "
    "constraint that picks one.",
    "事後分布には少なくとも {count} 個の峰があり、一つの正規分布では表せません。NUTS を使うか、"
    "峰を一つに絞る制約を加えてください。",
)
NOT_CONVERGED = Text(
    "The variational fit has not converged: its last, largest sample moved it by {value:.2g} sd, above {limit}. "
    "Use NUTS.",
    "変分推論が収束していません。最後の標本で解が標準偏差の {value:.2g} 倍動きました（基準は {limit}）。"
    "NUTS を使ってください。",
)
STILL_MOVING = Text(
    "Coordinate ascent has not converged after {count:,} sweeps. Use algorithm='fullrank', or NUTS.",
    "座標上昇法が {count:,} 回の反復で収束しませんでした。algorithm='fullrank' か NUTS を使ってください。",
)
NARROW_TAIL = Text(
    "In a tail of {names} only {value:.2g}% of proposals are accepted, against {usual:.2g}% overall, so the chains "
    "may miss part of the posterior, as in a funnel's neck. Use NUTS.",
    "{names} の裾では提案の受理率が {value:.2g}% しかありません（全体では {usual:.2g}%）。"
    "漏斗の首のような領域を取りこぼしている可能性があります。NUTS を使ってください。",
)

FAMILIES = {
    "coordinate": Text("Coordinate ascent in closed form", "座標上昇法による変分ベイズ"),
    "meanfield": Text("Mean-field Gaussian", "平均場正規近似"),
    "fullrank": Text("Full-rank Gaussian", "フルランク正規近似"),
    None: Text("Gaussian at the mode", "最頻値での正規近似"),
}
QUALITY = Text("{family}: ELBO {elbo}, Pareto k {k:.2f}.", "{family}：ELBO {elbo}、パレート k {k:.2f}")
ACCEPTANCE = Text(
    "{percent:.0f}% of proposals were accepted, and the thinning is {thin:,}.",
    "提案の受理率は {percent:.0f}%、間引き間隔は {thin:,} です。",
)

COMPARISON = Text(
    "Methods side by side, against {reference}; seed {seed}", "手法の比較（基準は {reference}、シード {seed}）"
)
METHOD = Text("method", "手法")
MEAN_ERROR = Text("error of\nmean (sd)", "平均の誤差\n(標準偏差比)")
SD_RATIO = Text("sd\nratio", "標準偏差\nの比")
ESS_RATE = Text("ESS per\nsecond", "1 秒あたり\nESS")
SECONDS = Text("seconds", "秒")
WARNINGS = Text("warnings", "警告数")
ABOUT_METHOD = Text("{method}: {text}", "{method}：{text}")
DOES_NOT_APPLY = Text("{method} does not apply. {reason}", "{method} は使えません。{reason}")
DOUBTFUL_REFERENCE = Text(
    "The reference, {reference}, has warnings of its own, so the errors are in doubt.",
    "基準の {reference} 自体に警告があるため、誤差の値は信頼できません。",
)
