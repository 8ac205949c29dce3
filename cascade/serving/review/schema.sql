-- Format 1 of the review store. Times are UTC, in ISO 8601. A diagnosis is JSON: [label, code].

-- The key of the patients' pseudonyms.
CREATE TABLE secrets (name TEXT PRIMARY KEY, value BLOB NOT NULL) STRICT;

-- Each model that was used with this store, and where it was last found.
CREATE TABLE models (
    id TEXT PRIMARY KEY,
    folder TEXT NOT NULL,
    several INTEGER NOT NULL,
    used TEXT NOT NULL
) STRICT;

CREATE TABLE notes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    -- Of the three columns after it, so that a note that is added twice is stored once.
    digest BLOB NOT NULL UNIQUE,
    -- Its id in its source.
    name TEXT NOT NULL,
    patient TEXT,
    text TEXT NOT NULL,
    added TEXT NOT NULL,
    -- The diagnoses that it has in the training notes, where those are in doubt.
    given TEXT,
    model TEXT NOT NULL REFERENCES models,
    answer TEXT NOT NULL,
    -- The first suggestion's code and label, for the filter.
    suggested TEXT NOT NULL,
    reason TEXT NOT NULL CHECK (reason IN ('label', 'outside', 'doubtful', 'confident')),
    priority INTEGER NOT NULL,
    state TEXT NOT NULL DEFAULT 'pending' CHECK (state IN ('pending', 'skipped', 'done')),
    decision INTEGER,
    -- Rises with each change, so that a decision taken on an older view is refused.
    version INTEGER NOT NULL DEFAULT 0,
    -- Its place in its state's list: pending by priority, skipped oldest first, done newest first.
    turn INTEGER GENERATED ALWAYS AS (CASE state
        WHEN 'pending' THEN (priority << 32) + id
        WHEN 'skipped' THEN (1 << 48) + decision
        ELSE -decision END) STORED
) STRICT;
CREATE UNIQUE INDEX notes_by_turn ON notes (turn);
CREATE INDEX notes_by_patient ON notes (patient);

-- Never changed but to mark it undone. A note's current one is notes.decision.
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    note INTEGER NOT NULL REFERENCES notes ON DELETE CASCADE,
    coder TEXT NOT NULL,
    desk TEXT NOT NULL,
    decided TEXT NOT NULL,
    model TEXT NOT NULL REFERENCES models,
    action TEXT NOT NULL CHECK (action IN ('code', 'reject', 'skip')),
    diagnoses TEXT NOT NULL,
    -- What the model would have assigned, its first suggestion first.
    proposed TEXT NOT NULL,
    replaces INTEGER,
    undone TEXT
) STRICT;
CREATE INDEX decisions_by_note ON decisions (note);
CREATE INDEX decisions_by_desk ON decisions (desk);

-- The note that each desk has open.
CREATE TABLE claims (
    note INTEGER PRIMARY KEY REFERENCES notes ON DELETE CASCADE,
    desk TEXT NOT NULL UNIQUE,
    coder TEXT NOT NULL,
    expires REAL NOT NULL
) STRICT;

-- The models that knew a note's original text when it was added.
CREATE TABLE learned (
    note INTEGER REFERENCES notes ON DELETE CASCADE,
    model TEXT REFERENCES models,
    PRIMARY KEY (note, model)
) STRICT, WITHOUT ROWID;

CREATE TABLE exports (id INTEGER PRIMARY KEY, path TEXT NOT NULL, written TEXT NOT NULL) STRICT;
CREATE TABLE exported (
    note INTEGER REFERENCES notes ON DELETE CASCADE,
    export INTEGER REFERENCES exports,
    PRIMARY KEY (note, export)
) STRICT, WITHOUT ROWID;

-- Kept up by the triggers, since counting would take longer as the store grows.
CREATE TABLE tallies (state TEXT PRIMARY KEY, notes INTEGER NOT NULL) STRICT;
INSERT INTO tallies VALUES ('pending', 0), ('skipped', 0), ('done', 0);

-- A filter is a query on this index. It yields rows in turn, so a page needs no sorting.
CREATE VIRTUAL TABLE search USING fts5(
    state, reason, suggested, name, text,
    content = notes, content_rowid = turn, tokenize = 'unicode61 remove_diacritics 2'
);

CREATE TRIGGER note_added AFTER INSERT ON notes BEGIN
    INSERT INTO search (rowid, state, reason, suggested, name, text)
    VALUES (new.turn, new.state, new.reason, new.suggested, new.name, new.text);
    UPDATE tallies SET notes = notes + 1 WHERE state = new.state;
END;

CREATE TRIGGER note_erased AFTER DELETE ON notes BEGIN
    INSERT INTO search (search, rowid, state, reason, suggested, name, text)
    VALUES ('delete', old.turn, old.state, old.reason, old.suggested, old.name, old.text);
    UPDATE tallies SET notes = notes - 1 WHERE state = old.state;
END;

CREATE TRIGGER note_changed AFTER UPDATE ON notes BEGIN
    INSERT INTO search (search, rowid, state, reason, suggested, name, text)
    VALUES ('delete', old.turn, old.state, old.reason, old.suggested, old.name, old.text);
    INSERT INTO search (rowid, state, reason, suggested, name, text)
    VALUES (new.turn, new.state, new.reason, new.suggested, new.name, new.text);
    UPDATE tallies SET notes = notes - 1 WHERE state = old.state;
    UPDATE tallies SET notes = notes + 1 WHERE state = new.state;
END;
