"""Checks that a picture's words can be read, by matplotlib's own measure of them."""

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg

from prunus.views.pictures.drawing import draw_scene
from prunus.views.pictures.scene import Text


def texts(scene):
    return [shape for shape in scene.shapes if isinstance(shape, Text)]


def prose(scene):
    return " ".join(text.words for text in texts(scene)).replace("\xa0", " ")


def words_of(ax):
    return [text.get_text().replace("\xa0", " ") for text in ax.texts]


def overlaps(corners):
    """Return the pairs of boxes that overlap, each given by its lowest and its highest corner."""
    low, high = np.transpose(corners, (1, 0, 2))
    is_before = (low[:, None] < high).all(axis=2)
    return np.argwhere(np.triu(is_before & is_before.T, 1))


def assert_legible(scene):
    ax = draw_scene(scene, detached=True)
    renderer = FigureCanvasAgg(ax.figure).get_renderer()  # or each text would make its own
    drawn = [text for text in ax.texts if text.get_text()]
    boxes = [(text.get_text(), text.get_window_extent(renderer).padded(-1)) for text in drawn]
    pairs = overlaps([box.get_points() for _, box in boxes])
    assert not len(pairs), [(boxes[a][0], boxes[b][0]) for a, b in pairs]
    inside = ax.bbox.contains
    outside = [words for words, box in boxes if not (inside(*box.p0) and inside(*box.p1))]
    assert not outside, outside
