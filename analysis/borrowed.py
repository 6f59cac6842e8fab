"""Documents that came with somebody else's code, or that a program wrote. They are no part of what the agent knows."""

BORROWED_DOCUMENTS = r"""select document_id from documents d where kind = 'note' and (
    regexp_matches(path, '(?i)(?:^|/)(?:vendor(?:ed)?|third[_-]party|node_modules|site-packages|bower_components|_?generated)/')
    or regexp_matches(left(text, 400), '(?i)@generated|(?:auto-?generated|generated (?:by|from)).{0,120}do not (?:edit|modify)')
    or exists (from sources s where s.corpus = d.corpus and regexp_matches(s.path, '/(?:LICEN[CS]E|COPYING)(?:\.\w+)?$')
        and starts_with(d.path, regexp_replace(s.path, '[^/]+$', '')) and not d.is_workspace_file
        and not regexp_matches(d.path, '(?:^|/)(?:memory/|MEMORY\.md|CLAUDE\.md|AGENTS\.md)')))"""
"""A folder inside a corpus that has a licence of its own is a copy of another project."""
