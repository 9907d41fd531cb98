"""Why a program has no exact answer, and what the methods built on conjugacy report."""

from jigo.messages.text import Text

OBSTACLE = Text(
    "There is no closed form: {reason}\n  in {where}:\n{excerpt}",
    "閉じた形の解はありません。{reason}\n  {where}:\n{excerpt}",
)
CUT_BY_DECLARATION = Text(
    "the type or the bounds of {name} are not those of a conjugate prior.",
    "{name} の型または範囲が、共役事前分布のものと一致しません。",
)
CUT_BY_UNIFORM = Text("this uniform distribution cuts the density off.", "この一様分布が密度を途中で切っています。")
TRUNCATED = Text("this distribution is truncated.", "この分布は切断されています。")
DEPENDS_ON_PARAMETER = Text(
    "this condition, index or bound depends on a parameter.", "この条件、添字または範囲がパラメータに依存しています。"
)
CONSTRAINT_MAY_BIND = Text(
    "the constraint on {name} may cut the density off.", "{name} の制約が密度を途中で切るおそれがあります。"
)
NOT_CONJUGATE = Text(
    "this depends on the parameters in a way that no conjugate family has.",
    "このパラメータへの依存のしかたは、どの共役分布族にも当てはまりません。",
)
COUPLED = Text(
    "this ties together {names}, which no conjugate family holds jointly.",
    "ここで {names} が結び付いていますが、これらを同時に扱える共役分布族はありません。",
)
NO_FAMILY = Text(
    "no conjugate family for {names}, as declared, has a term like this.",
    "宣言された範囲の {names} について、この項を含む共役分布族はありません。",
)
NOT_SCALED = Text(
    "the spread of {names} here does not scale with {scale}, as a conjugate prior's must.",
    "共役事前分布では {names} の広がりが {scale} に連動しますが、ここでは連動していません。",
)
CLASH = Text(
    "this and line {line} hold different powers of {name}, so they are not conjugate.",
    "ここと {line} 行目とで {name} の指数が異なるため、共役になりません。",
)
TOO_MANY = Text(
    "{size:,} coefficients are jointly normal, and the limit is {limit:,}.",
    "同時正規分布に従う係数が {size:,} 個あり、上限の {limit:,} 個を超えています。",
)
DISAGREES = Text(
    "the conjugate distribution for {names} does not reproduce the program's density.",
    "{names} の共役分布が、プログラムの密度と一致しません。",
)
REJECTS = Text(
    "There is no closed form: the program rejects some values of the parameters.\n{cause}",
    "閉じた形の解はありません。プログラムがパラメータの一部の値を棄却します。\n{cause}",
)
IMPROPER = Text(
    "The distribution of {name} is improper: its density has no finite integral. "
    "Give {name} a proper prior, or data that determine it.",
    "{name} の分布は非正則で、密度の積分が有限になりません。正則な事前分布か、{name} を定めるデータを与えてください。",
)
NO_PARAMETERS = Text(
    "The program has no parameters, so there is no posterior to solve for.",
    "プログラムにパラメータがないため、求める事後分布がありません。",
)
TOO_MANY_DIMENSIONS = Text(
    "Quadrature takes one or two parameters, and this model has {dim:,}.",
    "数値積分で扱えるパラメータは 1 個か 2 個ですが、このモデルには {dim:,} 個あります。",
)
UNRESOLVED = Text(
    "The density of {names} cannot be integrated accurately: two calculations disagree. Use NUTS.",
    "{names} の密度を精度よく積分できません（2 通りの計算が一致しません）。NUTS を使ってください。",
)
TOO_ROUGH = Text(
    "The density is too rough to integrate with {limit:,} points. Use NUTS.",
    "密度の変化が激しく、{limit:,} 点では積分できません。NUTS を使ってください。",
)
TOO_SLOW = Text(
    "Quadrature would take too long. Use NUTS.", "数値積分では時間がかかりすぎます。NUTS を使ってください。"
)
MANY_MAXIMA = Text(
    "The density has so many local maxima in {names} that quadrature could miss the highest. Narrow its bounds.",
    "密度は {names} について極大点が非常に多く、数値積分では最大の点を見落とすおそれがあります。範囲を狭めてください。",
)
SCAN_FAILED = Text(
    "Quadrature must evaluate the program far from the posterior, and it failed there.\n{cause}",
    "数値積分では事後分布から離れた点でもプログラムを評価しますが、そこで失敗しました。\n{cause}",
)
STALLED = Text(
    "The update of {names} failed in {share:.0f}% of sweeps, where numbers overflowed or the density was zero. "
    "The draws may be biased. Use less extreme priors, or NUTS.",
    "{names} の更新が全体の {share:.0f}% で失敗しました（数値のあふれ、または密度が 0）。"
    "標本が偏っているおそれがあります。極端でない事前分布か NUTS を使ってください。",
)
UPDATES = Text("Updates: {updates}.", "更新方法：{updates}。")
DRAWN_FROM = Text("{names} from the {family} full conditional", "{names} は完全条件付き分布（{family}）から生成")
SLICED = Text("{names} by slice steps", "{names} はスライスサンプリング")
PROGRAM_FAILED = Text(
    "The program failed during a Gibbs step.", "ギブスサンプリングの更新中にプログラムが失敗しました。"
)
UPDATE_FAILED = Text(
    "A Gibbs step met a density of zero, or numbers that overflowed.",
    "ギブスサンプリングの更新中に、密度が 0 になるか数値があふれました。",
)
