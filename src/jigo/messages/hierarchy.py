"""The wording for latents that are standardised or integrated out."""

from jigo.messages.text import Text

INTEGRATED = Text(
    "Integrated out while sampling, and drawn exactly afterwards: {names}.",
    "サンプリング中は積分消去し、その後で厳密に生成します: {names}。",
)
STANDARDISED = Text(
    "Standardised by their approximate conditional distribution: {names}.",
    "近似的な条件付き分布で標準化します: {names}。",
)
IN_BLOCKS = Text(
    "Crossed effects, which are integrated out and drawn one block at a time: {names}.",
    "交差する効果を、ブロックごとに順に積分消去して生成します: {names}。",
)
NO_CONDITIONAL = Text(
    "The latents have no conditional distribution at this point.",
    "この点では潜在変数の条件付き分布が定まりません。",
)
NOT_NORMAL = Text(
    "The latents are not normal at this point.",
    "この点では潜在変数が正規分布に従いません。",
)
TOO_LARGE = Text(
    "The model is too large for its latents to be standardised.",
    "モデルが大きすぎるため、潜在変数を標準化できません。",
)
NOT_RECORDABLE = Text(
    "The latents cannot be standardised through a large matrix routine.",
    "大きな行列の計算を経由する潜在変数は標準化できません。",
)
