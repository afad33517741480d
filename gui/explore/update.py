"""Update: play the data in, one observation at a time."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QHBoxLayout, QSlider, QWidget

from core.analysis.garden import garden, has_garden
from core.analysis.refit import is_quick
from core.analysis.suggested_questions import headline_result
from core.analysis.update import Updating, updating
from core.errors import InputError
from core.fit import Fit
from core.plots.analysis.exhibit import Exhibit
from core.plots.analysis.garden import show_garden
from core.plots.analysis.update import frames, show_step, show_steps
from gui.document import Document
from gui.eliding import TextBox
from gui.explore.controls import Choices, Picker, button
from gui.explore.view import View
from gui.widgets import Message, label, primary

_MODES = {
    "garden": ("The garden of forking data", "Count the ways that each conjecture fits the data."),
    "steps": ("Side by side", "A small plot for each step."),
    "step": ("One at a time", "Play the observations in, or drag through them."),
}
_WHOLE_PLAY_MS, _SLOWEST_MS = 15_000, 700
_MOST_NAMES = 2_000
_LETTERS_IN_THE_BOX = 28
_Prepared = tuple[Updating, str, bool, str]


class UpdateView(View):
    def __init__(self, document: Document) -> None:
        super().__init__(document, "Update", "Then watch it learn, one observation at a time.")
        self._original: Updating | None = None
        self._updating: Updating | None = None
        self._seeds = itertools.count(1)
        self._next = QTimer(self, singleShot=True)
        self._next.timeout.connect(self._advance)

        what = self.side.group("Watch it learn")
        self.modes = what.add(Choices("How to show the steps", _MODES))
        self.modes.offer(["steps", "step"])
        self.modes.chosen.connect(self._change_mode)
        self._which = self.side.group()
        self.result = self._which.field("Show", Picker(self.refresh))
        adding = self.side.group("Add an observation")
        self.add_hit = button("1", partial(self._add_word, 1))
        self.add_miss = button("0", partial(self._add_word, 0))
        self.typed = TextBox()
        self.typed.setAccessibleName("New observation")
        self.typed.returnPressed.connect(self._add_typed)
        self.add_button = button("Add", self._add_typed)
        adding.beside(self.add_hit, self.add_miss, self.typed, self.add_button)
        self._example = adding.hint("")
        self.mistake = adding.add(Message())
        order = self.side.group("Does the order matter?")
        order.hint("The path differs, but the last posterior is the same.")
        self.shuffle_button = button("Shuffle", self._shuffle)
        self.reset_button = button("Reset", self._reset, "Back to the data as they are.")
        order.beside(self.shuffle_button, self.reset_button)
        self._offer_adding(None)

        self.play_button = primary(button("Play", self._toggle))
        self.play_button.setMinimumWidth(76)
        self.scrubber = QSlider(Qt.Orientation.Horizontal)
        self.scrubber.setAccessibleName("Observations so far")
        self.scrubber.valueChanged.connect(self._scrub)
        self._count = label("", "muted")
        self._player = QWidget()
        row = QHBoxLayout(self._player)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self.play_button)
        row.addWidget(self.scrubber, 1)
        row.addWidget(self._count)
        self.main.insertWidget(2, self._player)
        self._player.hide()
        self._is_playing = False
        document.stopped.connect(self._pause)

    def prepare(self, fit: Fit) -> _Prepared:
        found = updating(fit)
        return found, headline_result(fit).name, has_garden(found), found.example

    def adopt(self, found: _Prepared) -> None:
        self._original, name, is_garden, example = found
        names = self._original.source.names
        self.result.offer(dict.fromkeys([*names[:_MOST_NAMES], name]), name)
        usual = ["steps", "step"] if is_quick(self._original.source) else ["step", "steps"]
        self.modes.offer(["garden", *usual] if is_garden else usual)
        self.typed.setPlaceholderText(example)
        self._example.setText(f"Such as {example}")
        self._offer_adding(self._original.words if self._original.has_buttons else None)
        self._use(self._original)

    def _offer_adding(self, words: tuple[str, str] | None) -> None:
        for made, word in zip((self.add_miss, self.add_hit), words or ("", ""), strict=True):
            made.setText(f"Add {word}")
            made.setVisible(words is not None)
        self.typed.setVisible(words is None)
        self.add_button.setVisible(words is None)
        is_long = len(self.typed.placeholderText()) > _LETTERS_IN_THE_BOX
        self._example.setVisible(words is None and is_long)

    def _use(self, new: Updating) -> None:
        self._pause()
        self._updating = new
        self.mistake.clear()
        self.reset_button.setEnabled(new is not self._original)
        self.shuffle_button.setEnabled(len(new) > 1)
        with QSignalBlocker(self.scrubber):
            self.scrubber.setRange(0, len(new))
            self.scrubber.setPageStep(max(len(new) // 10, 1))
            self.scrubber.setValue(len(new))

    def _change(self, new: Updating) -> None:
        self._use(new)
        self.refresh()

    def refresh(self, *, let_finish: bool = False) -> None:
        played, mode, count = self._updating, self.modes.key, self.scrubber.value()
        if self.fit is None or played is None:
            return
        name, prob = self.result.currentText(), self.document.prob
        self._player.setVisible(mode != "steps")
        self._which.setVisible(self.result.count() > 1)
        self._count.setText(f"{count:,} of {len(played):,}")
        self.plot.animation = (
            partial(frames, played.apart(), name, prob) if mode == "step" else None
        )
        if mode == "steps":
            self.stream(lambda: show_steps(played, name), self.present)
        elif mode == "garden":
            self.work(lambda: show_garden(garden(played, count)), self._show, let_finish=let_finish)
        else:
            self.work(
                lambda: show_step(played, name, count, prob), self._show, let_finish=let_finish
            )

    def _show(self, exhibit: Exhibit) -> None:
        self.present(exhibit)
        if self.scrubber.value() == self.scrubber.maximum():
            self._pause()
        elif self._is_playing:
            self._next.start(min(_WHOLE_PLAY_MS // self.scrubber.maximum(), _SLOWEST_MS))

    def say(self, text: str) -> None:
        super().say(text)
        self._pause()
        self._player.setVisible(self.fit is not None and self.modes.key != "steps")

    def _scrub(self) -> None:
        self.refresh(let_finish=self.fit is not None and is_quick(self.fit))

    def _change_mode(self) -> None:
        self._pause()
        self.refresh()

    def _toggle(self) -> None:
        if self._is_playing:
            self._pause()
            return
        self._is_playing = True
        self.play_button.setText("Pause")
        at_end = self.scrubber.value() == self.scrubber.maximum()
        self.scrubber.setValue(0 if at_end else self.scrubber.value() + 1)

    def _advance(self) -> None:
        self.scrubber.setValue(self.scrubber.value() + 1)

    def _pause(self) -> None:
        self._is_playing = False
        self._next.stop()
        self.play_button.setText("Play")

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._pause()

    def _add_word(self, which: int) -> None:
        # At once, and not on a worker, so that quick clicks each build on the one before.
        if self._updating is not None and self._updating.words is not None:
            self._change(self._updating.plus(self._updating.words[which]))

    def _add_typed(self) -> None:
        if self._updating is not None:
            self._derive(
                partial(self._updating.plus, self.typed.text() or self.typed.placeholderText())
            )

    def _derive(self, make: Callable[[], Updating]) -> None:
        self.document.jobs.submit("explore.order", make, self._take_derived, on_error=self._refuse)

    def _take_derived(self, new: Updating) -> None:
        if new.source is self.fit:
            self.typed.clear()
            self._change(new)

    def _refuse(self, error: InputError) -> None:
        self.mistake.show_message(error.sentences, "bad")

    def _shuffle(self) -> None:
        if self._updating is not None:
            self._derive(partial(self._updating.shuffled, next(self._seeds)))

    def _reset(self) -> None:
        if self._original is not None:
            self._change(self._original)
