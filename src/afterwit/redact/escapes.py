"""Whatever could steer a terminal, or make text read differently than it is."""

from afterwit.redact.patterns import compiled

_ESCAPES = (
    r"(?:\x1b\[|\x9b)[0-?]{0,64}[ -/]{0,8}[@-~]"  # colours and cursor movements
    r"|(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x90-\x9f\n]*+(?:\x07|\x1b\\|\x9c)"  # titles, links, clipboard
    r"|\x1b[ -/]{0,8}[0-~]"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]"  # controls, and halves of a character that was cut
    r"|[\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff\U000e0000-\U000e007f]"  # reorder or hide text
)
_PLAIN = bytes(range(0x20, 0x7F)) + b"\t\n"  # most text is nothing else, and bytes are the quickest to sift


def strip_escapes(text: str) -> str:
    """The text without terminal escapes and control characters, but for tabs and line feeds."""
    if text.isprintable():
        return text
    rest = text.encode(errors="surrogatepass").translate(None, _PLAIN).decode(errors="surrogatepass")
    return text if rest.isprintable() else compiled(_ESCAPES).sub("", text)
