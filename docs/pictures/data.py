"""The picture in data.md."""

from typing import Any

from core.data import read_pasted

MODEL = """keep weeks >= 2
height ~ Normal(a[plot] + b * weeks, 2)
a[plot] ~ Normal(5, 5)
b ~ Normal(0, 5)
"""
CELLS = """plot;weeks;height;watered;leaves
north;1;4,5;yes;3
north;2;7,25;yes;5
north;4;12;no;about 9
south;2;NA;no;4
south;3;11,5;yes;8
south;4;14,75;yes;11
"""


def make(camera: Any) -> None:
    from gui.data import DataPanel

    window = camera.window()
    window.document.reset(MODEL, read_pasted(CELLS, name="seedlings.csv"))
    camera.settle(window)
    panel = DataPanel(window.document)
    panel.setContentsMargins(8, 8, 8, 8)
    panel.resize(560, 300)
    panel.show()
    camera.settle(window)
    camera.save(panel, "data")
    panel.close()
