"""Users' words as text that pdfLaTeX sets without any package."""

from core.wording import GREEK_NAMES

ESCAPES = {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
}  # fmt: skip
_COMMANDS = GREEK_NAMES | {
    "ς": "varsigma", "ϵ": "epsilon", "ϑ": "vartheta", "ϕ": "phi", "Υ": "Upsilon",
    "≤": "le", "≥": "ge", "≠": "ne", "≈": "approx", "∞": "infty", "√": "surd",
}  # fmt: skip
_TEXT = str.maketrans(
    ESCAPES
    | {sign: f"{{{sign}}}" for sign in "[]*"}  # after \\ these would be read as its options
    | {sign: f"${sign}$" for sign in "<>|"}
    | {sign: f"$\\{name}$" for sign, name in _COMMANDS.items()}
    | dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True))  # Greek that has no command
    | {"−": "$-$", '"': r"\texttt{\char34}", "`": r"\textasciigrave{}"}
)


def latex_text(words: str) -> str:
    return words.translate(_TEXT)
