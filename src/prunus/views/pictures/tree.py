"""The picture of a tree, in either layout."""

from prunus.model.fitted import Model
from prunus.views.pictures.across import across_scene
from prunus.views.pictures.down import down_scene
from prunus.views.pictures.scene import Scene, finished
from prunus.views.pictures.style import Style


def tree_scene(model: Model, style: Style | None = None) -> Scene:
    style = style or Style()
    scene = (down_scene if style.layout == "down" else across_scene)(model, style)
    return finished(scene, style.title, style.grey)
