import threading
import weakref

from PySide6.QtCore import QEvent, QObject

from core.cancel import checkpoint
from core.errors import InputError
from gui.jobs import Jobs


def until_cancelled():
    while True:
        checkpoint()
        threading.Event().wait(0.001)


def test_work_is_done_on_a_worker_and_delivered_on_the_gui_thread(qtbot):
    jobs, seen = Jobs(), []
    here = threading.current_thread
    jobs.submit("a", lambda: {1: here()}, lambda value: seen.extend([value[1], here()]))
    qtbot.waitUntil(lambda: jobs.idle)
    assert seen[0] is not here() and seen[1] is here()


def test_a_newer_request_cancels_only_the_older_of_its_kind(qtbot):
    jobs, seen = Jobs(), []
    jobs.submit("run", until_cancelled, seen.append)
    jobs.submit("preview", until_cancelled, seen.append)
    jobs.submit("preview", lambda: "new", seen.append)
    qtbot.waitUntil(lambda: seen == ["new"])
    assert jobs.busy("run")
    assert jobs.close(10)


def test_a_result_that_was_ready_but_overtaken_is_not_delivered(qtbot):
    jobs, seen, ready = Jobs(), [], threading.Event()
    jobs.submit("a", lambda: ready.set() or "old", seen.append)
    ready.wait()
    jobs.submit("a", lambda: "new", seen.append)
    qtbot.waitUntil(lambda: jobs.idle)
    assert seen == ["new"]


def test_let_finish_reports_the_running_and_the_latest(qtbot):
    jobs, seen = Jobs(), []
    for number in range(5):
        jobs.submit("a", lambda number=number: number, seen.append, let_finish=True)
    qtbot.waitUntil(lambda: jobs.idle)
    assert seen == [0, 4]


def test_a_dead_owner_hears_nothing(qtbot, qapp):
    jobs, seen, owner = Jobs(), [], QObject()
    jobs.submit("a", lambda: 1, seen.append, owner=owner)
    owner.deleteLater()
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    qtbot.waitUntil(lambda: jobs.idle)
    assert seen == []


def test_a_stream_delivers_each_value_and_then_its_end(qtbot):
    jobs, seen = Jobs(), []
    jobs.stream("a", lambda: range(3), seen.append, on_done=lambda: seen.append("done"))
    qtbot.waitUntil(lambda: jobs.idle)
    assert seen == [0, 1, 2, "done"]


def test_mistakes_and_faults_go_their_separate_ways(qtbot):
    def mistake():
        raise InputError("No such column.")

    jobs, refused, crashed = Jobs(), [], []
    jobs.refused.connect(refused.append)
    jobs.crashed.connect(crashed.append)
    jobs.submit("a", mistake, print)
    jobs.submit("b", lambda: 1 / 0, print)
    qtbot.waitUntil(lambda: jobs.idle)
    assert [str(error) for error in refused] == ["No such column."]
    assert [type(error) for error in crashed] == [ZeroDivisionError]


def test_an_abandoned_job_frees_its_lane_delivers_nothing_and_is_let_go(qtbot):
    jobs, seen, inside, release = Jobs(), [], threading.Event(), threading.Event()

    class Work:
        def __call__(self):
            inside.set()
            return release.wait(60) and "old"

    work = Work()
    jobs.submit("a", work, seen.append)
    work = weakref.ref(work)
    inside.wait()
    jobs.submit("a", lambda: "waiting", seen.append)
    jobs.abandon("a")
    assert not jobs.busy()
    jobs.submit("a", lambda: "new", seen.append)
    qtbot.waitUntil(lambda: seen == ["new"])
    assert not jobs.idle
    release.set()
    qtbot.waitUntil(lambda: jobs.idle)
    assert seen == ["new"] and work() is None


def test_the_end_of_an_abandoned_job_lets_no_one_jump_the_queue(qtbot):
    jobs, seen, old, new = Jobs(), [], threading.Event(), threading.Event()
    jobs.submit("a", old.wait, seen.append)
    jobs.abandon("a")
    jobs.submit("a", lambda: new.wait(60) and "first", seen.append)
    jobs.submit("a", lambda: "second", seen.append, let_finish=True)
    with qtbot.waitSignal(jobs.busy_changed):
        old.set()
    qtbot.wait(50)
    new.set()
    qtbot.waitUntil(lambda: jobs.idle)
    assert seen == ["first", "second"]
