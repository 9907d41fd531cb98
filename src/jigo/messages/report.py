"""The report's headings and sentences. Its methods paragraph is in the plain written style of a Japanese paper."""

from jigo.messages.text import Text

TITLE = Text("Bayesian analysis: {name}", "ベイズ分析レポート：{name}")
CONTENTS = Text("Contents", "目次")
SECTIONS = {
    "model": Text("Model", "モデル"),
    "data": Text("Data", "データ"),
    "priors": Text("Priors", "事前分布"),
    "prior-predictive": Text("Prior predictive check", "事前予測チェック"),
    "method": Text("Method and diagnostics", "推定方法と診断"),
    "estimates": Text("Estimates", "推定結果"),
    "sensitivity": Text("Sensitivity to the priors", "事前分布の感度分析"),
    "checks": Text("Posterior predictive checks", "事後予測チェック"),
    "paragraph": Text("Methods paragraph", "論文用の方法の記述"),
    "repeat": Text("Repeating this analysis", "分析の再現"),
}
FIGURE = Text("Figure {number}.", "図 {number}")
WARNED = Text(
    "The fit has warnings. Resolve them before relying on this report.",
    "この推定には警告があります。結果を使う前に解消してください。",
)
NO_WARNINGS = Text("The fit has no warnings.", "この推定に警告はありません。")
NOT_COMPUTED = Text("This cannot be computed.", "この項目は計算できません。")

DIMENSIONS = Text("Dimensions to estimate: {count:,}.", "推定する次元の数は {count:,} です。")
PRINTED_IN_PART = Text(
    "{shown:,} of {total:,} characters are shown.", "全 {total:,} 文字のうち {shown:,} 文字を表示しています。"
)
NO_DATA = Text("The program takes no data.", "このプログラムはデータを使いません。")
JUSTIFICATION = Text("Why these priors", "事前分布の設定根拠")
TO_JUSTIFY = Text(
    "For the author to write: what earlier studies or knowledge of the subject support each prior. "
    "No program can say this for you.",
    "著者の記入欄：各事前分布を、どのような先行研究や分野の知識に基づいて設定したかを記してください。",
)
AS_WRITTEN = Text("The priors as written", "プログラムに書かれた事前分布")
WARNED_HERE = Text(
    "A further fit made for this section has warnings.", "この項目のために行った再推定に警告があります。"
)
JUDGED_AGAIN = Text(
    "An approximation can hide a prior's influence, so this section uses a second fit: {posterior}.",
    "近似では事前分布の影響を見落とすことがあるため、この項目は{posterior}に基づいています。",
)
NEEDS_SAMPLER = Text(
    "An approximation can hide a prior's influence, and this model is too large to sample just for a report. "
    "fit.priors() and fit.sensitivity() do sample it.",
    "近似では事前分布の影響を見落とすことがありますが、モデルが大きいため、レポート作成時のサンプリングは行いません。"
    "fit.priors() や fit.sensitivity() を実行すれば、サンプリングして調べられます。",
)

PRIOR_PREDICTIVE = Text(
    "Data sets simulated from the priors alone, beside the observed data. Priors that are plausible allow the observed "
    "values, and put little weight on impossible ones.",
    "事前分布だけから生成したデータと観測値の比較。妥当な事前分布なら、観測値が起こりうる範囲に入り、"
    "ありえない値はほとんど生成されません。",
)
POSTERIOR_PREDICTIVE = Text(
    "Data sets simulated from the posterior, beside the observed data. A model that fits makes them look alike.",
    "事後分布から生成したデータと観測値の比較。モデルがデータに適合していれば、両者は似た分布になります。",
)
STATISTICS = Text(
    "Statistics of {name} in the simulated data sets. A probability near 0 or 1 marks a feature that the model misses.",
    "生成したデータにおける {name} の統計量。確率（事後予測 p 値）が 0 や 1 に近ければ、"
    "モデルがその特徴を捉えていないことを示します。",
)
SIMULATED = Text("Simulated data sets: {count:,}.", "生成したデータは {count:,} 組です。")
FEW_SIMULATED = Text(
    "The data is large, so only {count:,} data sets were simulated, and the intervals and probabilities are rough.",
    "データが大きいため、生成したデータは {count:,} 組だけです。区間と確率は目安として見てください。",
)
ESTIMATES = Text(
    "Marginal posteriors, with medians and the intervals that the legend names.",
    "周辺事後分布。点は事後中央値、線や帯は凡例に示す区間です。",
)
GENERATED = Text("Marginal posteriors of the generated quantities.", "生成量の周辺事後分布。")
CURVE = Text(
    "{y} against {x}, with the model's expected value and the range that it predicts for new observations.",
    "{x} と {y} の関係。モデルによる期待値と、新しい観測値の予測範囲を重ねています。",
)
READING = Text(
    "EAP is the posterior mean and MED the median. The ETI is the equal-tailed credible interval, and the HDI the "
    "highest-density one. Each number ends at the digit of its error.",
    "EAP は事後期待値、MED は事後中央値です。確信区間（ETI）は両裾の確率が等しい区間、最高事後密度区間（HDI）は"
    "密度の高い値から順に集めた区間です。数値は誤差に見合う桁まで表示しています。",
)
UPDATE = Text(
    "Prior × likelihood ∝ posterior. The likelihood has no scale of its own, and is drawn to fit.",
    "事前分布 × 尤度 ∝ 事後分布。尤度の高さは見やすいように調整しています。",
)
TRACE = Text(
    "Traces. Chains that have converged overlap, with no trend.",
    "トレースプロット。収束していれば、各チェーンは重なり合い、傾向を持ちません。",
)
RANKS = Text(
    "Each chain's ranks among all draws. Chains that have converged are level.",
    "ランクプロット。収束していれば、各チェーンの順位の分布は平らになります。",
)
PAIRS = Text(
    "Pairs of parameters. Divergent transitions that gather in one place show where the sampler fails.",
    "パラメータの散布図行列。発散した遷移が集中している場所では、サンプリングがうまくいっていません。",
)
SOME_EXAMINED = Text(
    "Of {names}, only {count} evenly spaced elements were examined; fit.sensitivity() examines them all.",
    "{names} は要素が多いため、等間隔に選んだ {count} 個だけを調べました。fit.sensitivity() ならすべて調べられます。",
)
OVERLAY = Text("Posteriors under other priors.", "事前分布を変えたときの事後分布。")
SWEEP = Text("Estimates as the prior is varied.", "事前分布の設定値を動かしたときの推定値。")
CONCLUSION = Text(
    "The probability of the conclusion as the prior is weakened and strengthened.",
    "事前分布を弱めたり強めたりしたときの、結論が成り立つ事後確率。",
)
NO_CHAINS = Text(
    "This method runs no Markov chain, so R-hat and effective sample sizes do not apply.",
    "この方法はマルコフ連鎖を使わないため、R-hat や有効サンプルサイズによる収束診断は該当しません。",
)
ELEMENTS = Text("elements", "要素数")
WORST_RHAT = Text("largest R-hat", "R-hat の最大値")
WORST_BULK = Text("least bulk ESS", "bulk ESS の最小値")
WORST_TAIL = Text("least tail ESS", "tail ESS の最小値")
CHAIN = Text("chain", "チェーン")
BY_CHAIN = {
    "divergent": Text("divergences", "発散の回数"),
    "step_size": Text("step size", "ステップ幅"),
    "acceptance": Text("acceptance", "平均受容率"),
    "tree_depth": Text("deepest tree", "木の深さの最大値"),
    "energy": Text("E-BFMI", "E-BFMI"),
}
PARAMETERS = Text("parameters", "パラメータ")
FAMILY = Text("posterior family", "事後分布の分布族")
UPDATED_BY = Text("updated from", "更新に使う分布")
SLICE = Text("slice sampling", "スライスサンプリング")

REPEAT = Text(
    "This call repeats the fit, given the same data, these versions, and the program as printed above, which has any "
    "priors that were swapped in. On another kind of processor the draws may differ, within their Monte Carlo error.",
    "同じデータと下記のバージョン、上に掲載したプログラム（事前分布を差し替えた場合は差し替え後のもの）を使えば、"
    "次の呼び出しで推定を再現できます。CPU の種類が違うと、モンテカルロ誤差の範囲で結果が変わることがあります。",
)
SEED = Text("Seed", "乱数のシード")
PLATFORM = Text("Platform", "実行環境")
PROGRAM_HASH = Text("Program (SHA-256)", "プログラム（SHA-256）")
DATA_HASH = Text("Data as read (SHA-256)", "読み込んだデータ（SHA-256）")
WRITTEN = Text("Report written", "レポートの作成日")
REPORTED_BY = Text("Report made by", "レポート作成時のバージョン")
WROTE = Text("Wrote {file}", "{file} に書き出しました。")

PASTE = Text(
    "Edit this as your journal requires, and fill in the part in brackets.",
    "投稿先の書式に合わせて編集し、［　］の部分を記入してください。",
)
SPACE, COMMA = Text("{first} {second}", "{first}{second}"), Text("{first}; {second}", "{first}、{second}")
NAMES = Text("{first}, {second}", "{first}、{second}")
MORE = Text("and {count:,} more", "ほか {count:,} 件")
FITTED = Text(
    "We wrote the model in the Stan language and fitted it with jigo {version}.",
    "モデルは Stan 言語で記述し、jigo {version} を用いてベイズ推定を行った。",
)
LIKELIHOOD = Text("The likelihood was {statements}.", "尤度は {statements} とした。")
LATENT = Text("The latent variables followed {statements}.", "潜在変数は {statements} に従うとした。")
PRIORS = Text("The priors were {statements}.", "事前分布は {statements} とした。")
SEE_PROGRAM = Text(
    "The program states the likelihood and the priors.", "尤度と事前分布はプログラムに示すとおりである。"
)
FLAT = Text("{name} ~ flat", "{name} ~ 一様分布")
WITHIN = Text("{statement}, restricted to {bounds}", "{statement}（範囲 {bounds} に制限）")
JUSTIFY_HERE = Text("[Say why these priors were chosen.]", "［事前分布の設定根拠をここに記入］")
HOW = {
    "exact": Text(
        "The priors are conjugate to the likelihood, so the posterior was obtained in closed form.",
        "事前分布が尤度に対して共役であるため、事後分布は解析的に求めた。",
    ),
    "quadrature": Text("The posterior was obtained by numerical integration.", "事後分布は数値積分により求めた。"),
    "nuts": Text(
        "We sampled the posterior with the No-U-Turn sampler (NUTS), a form of Hamiltonian Monte Carlo.",
        "事後分布からのサンプリングには、ハミルトニアンモンテカルロ法の一種である NUTS（No-U-Turn Sampler）を用いた。",
    ),
    "gibbs": Text(
        "We sampled the posterior by Gibbs sampling.", "事後分布からのサンプリングにはギブスサンプリングを用いた。"
    ),
    "metropolis": Text(
        "We sampled the posterior with the Metropolis-Hastings algorithm.",
        "事後分布からのサンプリングにはメトロポリス・ヘイスティングス法を用いた。",
    ),
    "variational": Text(
        "We approximated the posterior by variational inference.", "事後分布は変分推論により近似した。"
    ),
    "laplace": Text(
        "We approximated the posterior by a normal distribution at its mode on the unconstrained scale (the Laplace "
        "approximation).",
        "事後分布は、制約のない尺度での最頻値を中心とする正規分布で近似した（ラプラス近似）。",
    ),
}
NO_PARAMETERS = Text(
    "The program has no parameters, so its quantities were simulated directly.",
    "プログラムにパラメータがないため、各量は乱数により直接生成した。",
)
APPROXIMATIONS = {
    "meanfield": Text(
        "The approximation was a normal distribution with independent coordinates on the unconstrained scale.",
        "近似分布には、制約のない尺度で各成分が独立な正規分布（平均場近似）を用いた。",
    ),
    "fullrank": Text(
        "The approximation was a normal distribution with a full covariance on the unconstrained scale.",
        "近似分布には、制約のない尺度での多変量正規分布（フルランク近似）を用いた。",
    ),
}
ELBO = Text("The evidence lower bound (ELBO) was {value:.2f}.", "変分下界（ELBO）は {value:.2f} であった。")
PARETO = Text(
    "The Pareto k diagnostic of the approximation was {value:.2f}.",
    "近似の良さの指標である Pareto k は {value:.2f} であった。",
)
CHAINS = Text(
    "Each of {chains} chains gave {draws:,} draws after {warmup:,} warm-up iterations, for {total:,} in all "
    "(seed {seed}).",
    "チェーンは {chains} 本とし、それぞれ {warmup:,} 回のウォームアップの後に {draws:,} 個、計 {total:,} 個の標本を得た"
    "（乱数のシードは {seed}）。",
)
ONE_CHAIN = Text(
    "One chain gave {draws:,} draws after {warmup:,} warm-up iterations (seed {seed}).",
    "チェーンは 1 本とし、{warmup:,} 回のウォームアップの後に {draws:,} 個の標本を得た（乱数のシードは {seed}）。",
)
THINNED = Text("One iteration in {thin} was kept.", "標本は {thin} 回の反復につき 1 個を残すように間引いた。")
INDEPENDENT = Text(
    "Summaries come from {total:,} independent draws (seed {seed}).",
    "要約統計量は {total:,} 個の独立な標本から求めた（乱数のシードは {seed}）。",
)
PARTLY_INDEPENDENT = Text(
    "The other quantities come from {total:,} independent draws (seed {seed}).",
    "そのほかの量は {total:,} 個の独立な標本から求めた（乱数のシードは {seed}）。",
)
CONVERGENCE = Text(
    "The largest rank-normalised split R-hat was {rhat:.3f}, and the smallest bulk and tail effective sample sizes "
    "were {bulk:,.0f} and {tail:,.0f}.",
    "収束診断の指標 R-hat は最大で {rhat:.3f}、有効サンプルサイズは最小で {bulk:,.0f}（bulk）および {tail:,.0f}（tail）"
    "であった。",
)
NO_DIVERGENCES = Text("No transition was divergent.", "発散した遷移はなかった。")
DIVERGENCES = Text("Divergent transitions numbered {count:,}.", "発散した遷移は {count:,} 回であった。")
DOUBT = Text(
    "The diagnostics raised warnings, so the estimates may be unreliable.",
    "診断で警告が出ているため、推定結果は信頼できない可能性がある。",
)
SUMMARISED = Text(
    "We report posterior means and medians, with {percent:.10g}% equal-tailed and highest-density credible intervals.",
    "点推定値として事後期待値（EAP）と事後中央値（MED）を、区間推定として {percent:.10g}%確信区間と "
    "{percent:.10g}%最高事後密度区間（HDI）を報告する。",
)
SENSITIVITY = Text(
    "We examined sensitivity to the priors by power-scaling them and by comparing other priors.",
    "感度分析として、事前分布をべき乗した場合と別の事前分布に置き換えた場合の事後分布の変化を調べた。",
)
COMPARED = Text(
    "We examined sensitivity to the priors by comparing the posterior with those under other priors.",
    "感度分析として、別の事前分布に置き換えた場合の事後分布と比較した。",
)
SCALED = Text(
    "We examined sensitivity to the priors by power-scaling them.",
    "感度分析として、事前分布をべき乗した場合の事後分布の変化を調べた。",
)
ROBUST = Text(
    "None of the quantities examined was sensitive to them.", "調べた量のいずれについても、事前分布の影響は小さかった。"
)
SENSITIVE = Text("The estimates of {names} were sensitive to them.", "{names} の推定値は事前分布の影響を受けていた。")
UNSETTLED = Text("For {names} the question was not settled.", "{names} については判定できなかった。")
CHECKED = Text(
    "We checked the model's fit by comparing the data with data sets simulated from the posterior predictive "
    "distribution.",
    "モデルの適合は、事後予測分布から生成したデータを観測値と比較して確認した（事後予測チェック）。",
)
MISFIT = Text(
    "For {name}, the observed value of at least one statistic lay in the outer 1% of a tail of its predictions.",
    "{name} については、観測値が予測分布の裾 1% に入る統計量があった。",
)
