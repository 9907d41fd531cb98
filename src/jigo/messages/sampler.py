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
