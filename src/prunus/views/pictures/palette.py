"""Colours that stay distinct to colour-blind readers (Okabe and Ito's, then Paul Tol's)."""

INK = "#1f2933"
SOFT = "#5f6b76"
FAINT = "#9aa5b1"
BRANCH = "#b8c2cc"
TRACK = "#eef1f4"
PAPER = "#ffffff"
BLUE, ORANGE, HIGHLIGHT = "#0072b2", "#d55e00", "#fff3c4"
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
