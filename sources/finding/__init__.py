"""Find the files of a corpus, and notice when they change or vanish."""
