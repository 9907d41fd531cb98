"""The wording of the samplers' own warnings."""

from jigo.messages.text import Text

GENERATED_FAILED = Text(
    "The generated quantities failed in {failures:,} of {draws:,} draws, and are NaN there. The first failure: {cause}",
    "{draws:,} 個のサンプルのうち {failures:,} 個で generated quantities の計算に失敗したため、"
    "その値は NaN です。最初の失敗: {cause}",
)
