"""Runs each gate on its own thread, once the gates that it needs are done."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from threading import Event, Thread

from truegreen.model.outcome import Cancelled


def schedule(
    needs: Mapping[str, Sequence[str]], work: Callable[[str], None], cancel: Event
) -> None:
    """Call `work` for every gate. An error or an interrupt cancels the rest, and is raised when all have ended."""
    done = {name: Event() for name in needs}
    errors: list[BaseException] = []

    def run(name: str) -> None:
        try:
            for needed in needs[name]:
                done[needed].wait()
            work(name)
        except Cancelled:
            pass
        except BaseException as error:
            errors.append(error)
            cancel.set()
        finally:
            done[name].set()

    for name in needs:
        Thread(target=run, args=(name,), daemon=True).start()
    try:
        for event in done.values():
            event.wait()
    except KeyboardInterrupt:
        cancel.set()
        for event in done.values():
            event.wait()
        raise
    if errors:
        raise errors[0]


def in_parallel(work: Sequence[Callable[[int], None]], lanes: int, cancel: Event) -> None:
    """Start the pieces in order, each in the first free lane, whose number it is given."""
    waiting = deque(work)

    def run(lane: str) -> None:
        while not cancel.is_set():
            try:
                piece = waiting.popleft()
            except IndexError:
                return
            piece(int(lane))

    schedule({str(lane): () for lane in range(min(lanes, len(work)))}, run, cancel)
