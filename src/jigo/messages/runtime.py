"""Wording for the limits and the settings of compiled code."""

from jigo.messages.text import Text

BAD_CPU = Text(
    "JIGO_CPU must be one of {choices}, not {given!r}.",
    "JIGO_CPU は {choices} のいずれかです。{given!r} は使えません。",
)
BAD_DISABLE = Text(
    "JIGO_DISABLE must be 'all' or list some of {choices}, not {given!r}.",
    "JIGO_DISABLE には 'all' か、{choices} のいくつかを並べます。{given!r} は使えません。",
)
TOO_MANY_AT_ONCE = Text(
    "The program asks for {size:,} numbers at once; the limit is {limit:,}.",
    "プログラムが一度に {size:,} 個の数値を要求しました。上限は {limit:,} 個です。",
)
MEMORY_LIMIT = Text(
    "The program needs more than the limit of {gibibytes:.1f} GiB of working memory, which is half of what there is. "
    "Look for a very large size, or a loop that does not end.",
    "プログラムの作業メモリが上限の {gibibytes:.1f} GiB（メモリ全体の半分）を超えます。"
    "極端に大きいサイズや、終わらないループがないか確認してください。",
)
OUT_OF_MEMORY = Text(
    "There is not enough memory for the program's {size:,} further numbers.",
    "プログラムがさらに必要とする {size:,} 個の数値を置くメモリがありません。",
)
RECURSION_TOO_DEEP = Text(
    "Recursive calls go deeper than the limit of {kibibytes:,} KiB of stack.",
    "再帰呼び出しが深すぎて、スタックの上限 {kibibytes:,} KiB を超えました。",
)
