"""Users' text in LaTeX."""

import unicodedata

_GREEK = "alpha beta gamma delta epsilon zeta eta theta kappa mu nu xi pi rho sigma tau phi chi psi omega"
_SYMBOLS = {"±": "pm", "×": "times", "≤": "leq", "≥": "geq", "→": "rightarrow", "µ": "mu", "\u0394": "Delta"} | {
    "\u03bb": "lambda",
    **{unicodedata.lookup(f"greek small letter {name}"): name for name in _GREEK.split()},
}
_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "`": r"\textasciigrave{}"}
    | {"–": "--", "−": "$-$", "†": r"\dag{}", "²": "$^2$"}
    | {symbol: f"$\\{name}$" for symbol, name in _SYMBOLS.items()}
)


def escape_latex(text: str) -> str:
    printable = "".join(character if character.isprintable() else " " for character in text)
    return " ".join(printable.split()).translate(_ESCAPES)


def stand_ins(latex: str) -> list[str]:
    """pdfLaTeX stops at a character that nothing has set up. With these lines, it prints the code point instead."""
    definitions = [
        rf"\expandafter\providecommand\csname u8:\detokenize{{{character}}}\endcsname{{[U+{ord(character):04X}]}}"
        for character in sorted(set(latex))
        if not character.isascii()
    ]
    advice = "% For scripts other than Latin, use XeLaTeX or LuaLaTeX with a font that has them, or the CJK package."
    return [advice, r"\ifdefined\CJK\else", *definitions, r"\fi"] if definitions else []
