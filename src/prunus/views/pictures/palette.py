"""Colours that stay distinct to colour-blind readers (Okabe and Ito's, then Paul Tol's)."""

INK = "#1f2933"
SOFT = "#5f6b76"
FAINT = "#9aa5b1"
BRANCH = "#b8c2cc"
TRACK = "#eef1f4"
PAPER = "#ffffff"
BLUE, ORANGE, HIGHLIGHT = "#0072b2", "#d55e00", "#fff3c4"
PALE = "#b3d7ec"
CLASSES = (
    BLUE,
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    ORANGE,
    "#332288",
    "#999933",
    "#882255",
    "#555555",
    "#44aa99",
    "#f0e442",
)


def _lightness(colour: str) -> int:
    red, green, blue = bytes.fromhex(colour[1:])
    return round(0.299 * red + 0.587 * green + 0.114 * blue)


def _grey(lightness: int) -> str:
    return "#" + f"{lightness:02x}" * 3


def in_grey(colour: str) -> str:
    return colour if colour == "none" else _grey(_lightness(colour))


def greys(count: int, darkest: int = 50, lightest: int = 220) -> list[str]:
    """Return evenly spaced greys, from dark to light."""
    step = (lightest - darkest) / max(count - 1, 1)
    return [_grey(round(darkest + place * step)) for place in range(count)]


def ink_on(colour: str) -> str:
    return PAPER if _lightness(colour) < 130 else "#000000"
