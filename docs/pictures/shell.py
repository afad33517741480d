"""The window while its chains run, as an animation for the README."""

from __future__ import annotations

from typing import Any

from PIL import Image
from PySide6.QtGui import QImage

from core.running import start_run

_FRAMES = 30


def make(camera: Any) -> None:
    window = camera.window("globe")
    document = window.document
    document.update_settings(warmup=200, draws=2_000)
    document.set_modified(False)
    window.tab("diagnostics")
    # The run is advanced from here, so that the frames do not depend on the machine's speed.
    run, pictures = start_run(document.model, document.settings), []
    for frame in range(1, _FRAMES + 1):
        due = 200 + round(2_000 * (frame / _FRAMES) ** 2) + 10 * (frame < _FRAMES)
        while run.progress[0] < due and not run.finished:
            run.advance(due - run.progress[0])
        window.control.progress = run.progress
        document.set_run_state("idle" if run.finished else "running")
        document.set_fit(run.fit())
        camera.settle(window)
        image = window.grab().toImage().convertToFormat(QImage.Format.Format_RGBX8888)
        size = image.width(), image.height()
        pictures.append(Image.frombytes("RGBX", size, bytes(image.constBits())).convert("RGB"))
    palette = pictures[-2].quantize(255, Image.Quantize.MEDIANCUT, kmeans=1)
    frames = [each.quantize(palette=palette, dither=Image.Dither.NONE) for each in pictures]
    frames[0].save(
        camera.folder / "live-chains.gif",
        save_all=True,
        append_images=frames[1:],
        duration=[160] * (len(frames) - 1) + [2_500],
        loop=0,
    )
