import time

from memlens.serving.server.file_events import FileEvents


def test_a_saved_note_is_heard_and_the_home_inside_its_folder_is_not(tmp_path):
    (home := tmp_path / "home").mkdir()
    events = FileEvents(home)
    events.listen_to({tmp_path})
    # Listening starts in a thread, so the first writes may come too early.
    deadline = time.monotonic() + 30
    while not events.happened.wait(0.2) and time.monotonic() < deadline:
        (tmp_path / "MEMORY.md").write_text("- The kiln is hot.\n")
    assert events.happened.is_set()
    while events.happened.wait(0.7):
        events.happened.clear()
    (home / "journal.sqlite").write_text("")
    assert not events.happened.wait(0.7)
    events.listen_to({home})
