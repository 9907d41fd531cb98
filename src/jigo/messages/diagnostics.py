"""Warnings about a sampler's run. Each names the number, the limit and the remedy."""

from jigo.messages.text import Text

DIVERGENCES = Text(
    "{count:,} of {total:,} transitions were divergent ({share}%; the limit is 0), so the estimates may be biased. "
    "{remedy}",
    "{total:,} 回の遷移のうち {count:,} 回（{share}%、基準は 0 回）が発散しました。推定値が偏っている可能性があります。"
    "{remedy}",
)
RAISE_ADAPT_DELTA = Text(
    "Raise adapt_delta to {suggested}, or reparameterise the model.",
    "adapt_delta を {suggested} に上げるか、モデルを再パラメータ化してください。",
)
REPARAMETERISE = Text(
    "adapt_delta is already {current}: reparameterise the model, or use more informative priors.",
    "adapt_delta はすでに {current} です。モデルを再パラメータ化するか、より情報のある事前分布を使ってください。",
)
TREE_DEPTH = Text(
    "{count:,} of {total:,} transitions ({share}%; the limit is {limit:g}%) stopped at the maximum tree depth of "
    "{depth}, so the chains move slowly. Raise max_treedepth to {suggested}, or rescale the parameters.",
    "{total:,} 回の遷移のうち {count:,} 回（{share}%、基準は {limit:g}%）が木の深さの上限 {depth} に達し、探索の効率が"
    "落ちています。max_treedepth を {suggested} に上げるか、パラメータの尺度をそろえてください。",
)
ENERGY = Text(
    "E-BFMI is {value:.2f} in chain {chain}, below the limit of {limit}{others}, so the tails may be unexplored. "
    "Reparameterise the model, or use priors with lighter tails.",
    "チェーン {chain} の E-BFMI が {value:.2f} で、基準の {limit} を下回っています{others}。分布の裾を探索できていない"
    "可能性があります。モデルを再パラメータ化するか、裾の軽い事前分布を使ってください。",
)
OVER = Text("over {value}", "{value} 超")
OTHER_CHAINS = Text(" (as in {count} more)", "（ほか {count} 本も同様）")
RHAT = Text(
    "R-hat is {value} for {name}, above the limit of {limit:.4g}{others}: the chains disagree, so do not rely on "
    "the estimates. Raise iter_warmup and draws; if that does not help, look for several modes or a parameter that "
    "the data cannot identify.",
    "{name} の R-hat が {value} で、基準の {limit:.4g} を超えています{others}。チェーンが収束していないため、"
    "推定値は信頼できません。iter_warmup と draws を増やし、改善しなければ"
    "多峰性や識別できないパラメータがないか確認してください。",
)
BULK_ESS = Text(
    "Bulk ESS is {value:.0f} for {name}, below the limit of {limit}{others}, so means and medians are imprecise. "
    "Raise draws to {suggested:,} or more, or reparameterise the model.",
    "{name} の有効サンプルサイズ（bulk ESS）が {value:.0f} で、基準の {limit} を下回っています{others}。"
    "事後期待値と事後中央値の精度が不十分です。"
    "draws を {suggested:,} 以上に増やすか、モデルを再パラメータ化してください。",
)
TAIL_ESS = Text(
    "Tail ESS is {value:.0f} for {name}, below the limit of {limit}{others}, so intervals are imprecise. "
    "Raise draws to {suggested:,} or more, or reparameterise the model.",
    "{name} の裾の有効サンプルサイズ（tail ESS）が {value:.0f} で、基準の {limit} を下回っています{others}。確信区間の"
    "精度が不十分です。draws を {suggested:,} 以上に増やすか、モデルを再パラメータ化してください。",
)
OTHER_QUANTITIES = Text(" (as for {count:,} more)", "（ほか {count:,} 個も同様）")
TOO_FEW_DRAWS = Text(
    "R-hat and ESS need at least {limit} draws in each chain, and there are {count}. Raise draws to 1,000.",
    "R-hat と有効サンプルサイズの計算には各チェーンに {limit} 個以上の標本が必要ですが、{count} 個しかありません。"
    "draws を 1,000 に増やしてください。",
)
STUCK = Text(
    "No parameter moved in {total:,} draws, so R-hat and ESS are undefined. "
    "Try other inits, or rescale the parameters.",
    "{total:,} 個の標本でどのパラメータも動かず、R-hat と有効サンプルサイズを計算できません。inits を変えるか、"
    "パラメータの尺度をそろえてください。",
)
NOT_A_NUMBER = Text(
    "{name} is NaN in {count:,} of {total:,} draws{others}, so it has no summary. "
    "Check the statements that compute it.",
    "{name} は {total:,} 個の標本のうち {count:,} 個で NaN のため、要約できません{others}。"
    "この変数を計算する文を確認してください。",
)
