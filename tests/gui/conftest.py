import gc
import threading

import pytest
from PySide6.QtCore import QEvent

from gui.document import Document

PATIENCE_MS = 120_000


@pytest.fixture(autouse=True)
def no_thread_outlives_its_test(qapp):
    # As in the application, cycles are collected on this thread alone.
    gc.disable()
    before = set(threading.enumerate())
    yield
    started = [thread for thread in threading.enumerate() if thread not in before]
    for thread in started:
        thread.join(10)
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect(0)
    assert not [thread.name for thread in started if thread.is_alive()]


@pytest.fixture(autouse=True, scope="module")
def collect_garbage():
    yield
    gc.collect()
    gc.enable()


def watched(document):
    """Yield once, then end the document's jobs and fail on any unexpected error."""
    crashes = []
    document.jobs.crashed.connect(crashes.append)
    yield
    ended = document.jobs.close(60)
    if crashes:
        raise crashes[0]
    assert ended, "a job did not stop"


@pytest.fixture
def document(qapp):
    """An empty Document. Fill it with `document.reset(text, table)`, then `settle(document)`."""
    document = Document()
    for _ in watched(document):
        yield document


@pytest.fixture
def settle(qtbot):
    """Wait until a document's model is built, its run has ended and every job has reported."""

    def settle(document):
        def quiet():
            running = document.run_state in ("starting", "running")
            return document.model_is_current and document.jobs.idle and not running

        qtbot.waitUntil(quiet, timeout=PATIENCE_MS)

    return settle


@pytest.fixture
def window(qtbot, settle):
    """The real main window at 1280 x 720, on the first example, at full speed."""
    from gui.window import MainWindow

    window = MainWindow()
    for _ in watched(window.document):
        window.resize(1280, 720)
        window.show()
        window.files.open_first_example()
        window.document.request_pace("full")
        settle(window.document)
        yield window
        window.control.stop()
        window.document.set_modified(False)
        window.close()
    window.deleteLater()
