"""The wording of the samplers' own warnings."""

from jigo.messages.text import Text

RUNAWAY = Text(
    "The posterior is improper: the chains drift without end in {names}, where the density never falls. "
    "Give {names} a proper prior. A flat one is not enough where, say, a predictor separates the outcomes.",
    "事後分布が非正則です。{names} の方向には密度が下がらず、チェーンが際限なく流れていきます。"
    "{names} に正則な事前分布を与えてください。"
    "説明変数が結果を完全に分離する場合などには、平坦な事前分布では足りません。",
)
GENERATED_FAILED = Text(
    "The generated quantities failed in {failures:,} of {draws:,} draws, and are NaN there. The first failure: {cause}",
    "{draws:,} 個のサンプルのうち {failures:,} 個で generated quantities の計算に失敗したため、"
    "その値は NaN です。最初の失敗: {cause}",
)

# --- What the sampler saw -------------------------------------------------------------------------------------------

PLATEAU_BELOW = Text(
    "The posterior seems improper: its density does not fall as {names} nears its lower limit, even many powers of "
    "ten below the draws, so the mass there is infinite. A prior such as 1 / {names} does this. Give {names} a proper "
    "prior, such as a half-normal.",
    "事後分布が非正則とみられます。{names} が下限に近づいても、標本より何桁も小さいところまで密度が下がらず、"
    "その領域の確率が無限大になります。1 / {names} のような事前分布で起こります。"
    "{names} に半正規分布などの正則な事前分布を与えてください。",
)
PLATEAU_ABOVE = Text(
    "The posterior seems improper: its density does not fall as {names} grows, even many powers of ten above the "
    "draws, so the mass there is infinite. Give {names} a proper prior.",
    "事後分布が非正則とみられます。{names} が大きくなっても、標本より何桁も大きいところまで密度が下がらず、"
    "その領域の確率が無限大になります。{names} に正則な事前分布を与えてください。",
)
RUGGED = Text(
    "The density has many local maxima: {tried:,} starts found at least {optima}, and only {hits:,} reached the best. "
    "The draws come from the heaviest that were found, but a heavier one may be unseen. Narrow the parameters' bounds "
    "or priors, or give inits near the solution that you expect.",
    "密度に多数の極大があります。{tried:,} 個の初期値から {optima} 個以上が見つかり、最良のものに達したのは {hits:,} 個"
    "だけでした。標本は見つかった中で最も重い峰から得ていますが、さらに重い峰を見落としている可能性があります。"
    "パラメータの範囲や事前分布を狭めるか、想定する解の近くの inits を与えてください。",
)
UNEXAMINED_MODES = Text(
    "The posterior seems to have {count} or more separate modes, too many to weigh, and the draws come from {sampled} "
    "of them. Constrain the parameters or narrow their priors so that one mode is left, or choose one with inits.",
    "事後分布には離れた峰が {count} 個以上あるとみられ、すべての重みは求められません。標本はそのうち {sampled} 個から"
    "得たものです。峰が一つになるようパラメータに制約を加えるか事前分布を狭める、または inits で峰を選んでください。",
)
UNWEIGHED_MODES = Text(
    "The posterior has {count} separate modes, and the chains could not pass between them, so their shares of the "
    "draws are not their probabilities. Constrain the parameters or narrow their priors so that one mode is left, or "
    "choose one with inits.",
    "事後分布には離れた峰が {count} 個あり、チェーンがその間を行き来できませんでした。各峰の標本の割合は確率を"
    "表しません。峰が一つになるようパラメータに制約を加えるか事前分布を狭める、または inits で峰を選んでください。",
)
SEVERAL_MODES = Text(
    "The posterior has {count} separate modes, and a random walk seldom passes between them, so their shares of the "
    'draws may not be their probabilities. method="nuts" weighs them.',
    "事後分布には離れた峰が {count} 個ありますが、ランダムウォークはその間をほとんど行き来しないため、"
    '各峰の標本の割合は確率を表さない可能性があります。method="nuts" なら峰の重みを求められます。',
)
WARMUP_DISAGREED = Text(
    "The {count} chains of the warm-up, which started apart, did not come to agree, so the draws may cover only a "
    "part of the posterior. Run four chains or more, and look at R-hat.",
    "離れた初期値から始めたウォームアップの {count} 本のチェーンが一致しなかったため、標本は事後分布の一部しか"
    "覆っていない可能性があります。チェーンを 4 本以上にして R-hat を確認してください。",
)
LABEL_SWAPPING = Text(
    "The components swap labels: the posterior has equally high modes that differ in the order of {names}, so a "
    "summary of one component mixes several. Quantities that do not depend on the labels are not affected. {advice}",
    "成分のラベルが入れ替わっています。{names} の順序が異なる同じ高さの峰が事後分布にあるため、個々の成分の要約には"
    "複数の成分が混ざります。ラベルによらない量には影響しません。{advice}",
)
DECLARE_ORDERED = Text(
    "On line {line}, change `{text}` to `{declaration}`.",
    "{line} 行目の `{text}` を `{declaration}` に変えてください。",
)
BOUND_BY_OTHER = Text(
    "On line {line}, `{text}`, give {second} the bound <lower={first}>.",
    "{line} 行目の `{text}` で {second} に <lower={first}> の制約を付けてください。",
)
ORDER_SOMETHING = Text(
    "Change line {line}, `{text}`, so that one value for each component is declared as an ordered vector.",
    "{line} 行目の `{text}` を変更し、成分ごとの値の一つを ordered ベクトルとして宣言してください。",
)

# --- What the sampler did -------------------------------------------------------------------------------------------

MODES_WEIGHED = Text(
    "The posterior has {count} separate modes. The chains jumped between them, and found the probabilities {shares}.",
    "事後分布には離れた峰が {count} 個あります。チェーンは峰の間を行き来し、各峰の確率は {shares} でした。",
)
REMEDIED = Text(
    "The first run fell short in its diagnostics, so the sampler went on with {remedies}. extra_gradients=0 turns "
    "this off.",
    "最初の実行では診断の基準を満たさなかったため、サンプラーが次の対策をとりました: {remedies}。"
    "extra_gradients=0 で無効にできます。",
)
REMEDIES = {
    "the bounds of the priors": Text("the bounds that the priors imply", "事前分布が定める範囲の適用"),
    "more warm-up": Text("more warm-up", "ウォームアップの追加"),
    "smaller steps": Text("smaller steps", "ステップ幅の縮小"),
    "deeper trees": Text("trees up to depth {depth}", "木の深さの上限を {depth} に変更"),
    "Stan's adaptation": Text("Stan's own adaptation", "Stan と同じ適応への切り替え"),
    "resampling": Text("importance resampling of the slowest parameters", "動きの遅いパラメータの重点リサンプリング"),
    "more transitions": Text("{repeats:,} transitions for each draw", "標本 1 個あたり {repeats:,} 回の遷移"),
}

# --- Errors ---------------------------------------------------------------------------------------------------------

UNUSED_PARAMETER = Text(
    "The posterior is improper, because the model never uses the parameter {name}: nothing limits it. Remove it, or "
    "give it a prior.",
    "事後分布が非正則です。パラメータ {name} はモデルで使われておらず、値を制限するものがありません。"
    "削除するか、事前分布を与えてください。",
)
NO_EVIDENCE_IN_DOUBT = Text(
    "The evidence is an integral over the whole posterior, which these draws may not cover. {warning}",
    "周辺尤度は事後分布全体にわたる積分ですが、この標本は全体を覆っていない可能性があります。{warning}",
)
UNSAMPLED_MODES = Text(
    'A search finds {count} separate modes. Fit with method="nuts" and no inits, which weighs them.',
    '探索により離れた峰が {count} 個見つかりました。inits を与えずに method="nuts" で推定してください。',
)
INITS_COUNT = Text(
    "inits has {count} entries, but there are {chains} chains: give one for each.",
    "inits の要素は {count} 個ですが、チェーンは {chains} 本です。チェーンごとに一つずつ与えてください。",
)
INITS_KIND = Text(
    "inits must be a radius of 0 or more, a mapping of values, a file or a list of them: not {value}.",
    "inits には 0 以上の半径、値の辞書、ファイル、またはそれらのリストを指定してください。{value} は使えません。",
)
BAD_INITS = Text(
    "A chain cannot start at the given initial values. {cause}",
    "与えられた初期値からはチェーンを開始できません。{cause}",
)
NO_START = Text(
    "None of {attempts} initial values could start a chain. Check that the data and the parameters' bounds suit the "
    "model, or give values with inits. At the last one: {cause}",
    "{attempts} 個の初期値のどれからもチェーンを開始できませんでした。データとパラメータの範囲がモデルに合っているか"
    "確認するか、inits で値を与えてください。最後の初期値では: {cause}",
)
LOG_DENSITY_IS = Text("The log density is {value}.", "対数密度が {value} です。")
GRADIENT_NOT_FINITE = Text("The gradient for {names} is not finite.", "{names} の勾配が有限ではありません。")
ONE_FOR_EACH_CHAIN = Text(
    "{name} has {count} entries, but there are {chains} chains: give one for all, or one for each.",
    "{name} の要素は {count} 個ですが、チェーンは {chains} 本です。一つだけか、チェーンごとに与えてください。",
)
BAD_METRIC = Text(
    "inv_metric must be {dim} positive numbers, or a symmetric and positive definite matrix of {dim} rows.",
    "inv_metric には {dim} 個の正の数か、{dim} 次の正定値対称行列を指定してください。",
)
PROPOSAL_OPTIONS = Text(
    "proposal_log_density needs a proposal, and step_size belongs to the built-in one.",
    "proposal_log_density には proposal が必要です。また step_size は組み込みの提案分布でのみ使えます。",
)
PROPOSAL_FUNCTIONS = Text(
    "Give functions: proposal(current, rng) and proposal_log_density(to, start).",
    "関数 proposal(current, rng) と proposal_log_density(to, start) を与えてください。",
)
PROPOSAL_MAPPING = Text(
    "A proposal must return a mapping with values for some of {names}, not {value}.",
    "proposal は {names} のいずれかの値を持つ辞書を返す必要がありますが、{value} を返しました。",
)
PROPOSAL_NUMBERS = Text(
    "A proposal's values must be made of numbers, not {value}.",
    "proposal の値は数値である必要がありますが、{value} でした。",
)
PROPOSAL_DENSITY = Text(
    "proposal_log_density gave {forth} for a move that was proposed, and {back} for its reverse.",
    "proposal_log_density が、提案された移動に {forth}、その逆の移動に {back} を返しました。",
)
