-- Format 2 of the review store. Times are UTC, in ISO 8601. A diagnosis is JSON: [label, code].
-- A sheet is a JSON list of the rows of the coding screen: see `Entry`, in sheets.py.
-- An older store goes through upgrade.sql, and then gets from here whatever it lacks.

-- The key of the patients' pseudonyms.
CREATE TABLE IF NOT EXISTS secrets (name TEXT PRIMARY KEY, value BLOB NOT NULL) STRICT;

-- Each model that was used with this store, and where it was last found.
CREATE TABLE IF NOT EXISTS models (
    id TEXT PRIMARY KEY,
    folder TEXT NOT NULL,
    several INTEGER NOT NULL,
    used TEXT NOT NULL,
    -- Of its diagnoses. Format 1 did not record it.
    system TEXT
) STRICT;

CREATE TABLE IF NOT EXISTS notes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    -- So that a note that is added twice is stored once. See identity.py.
    digest BLOB NOT NULL UNIQUE,
    -- Its id in its source, or one of ours where it had none.
    name TEXT NOT NULL,
    patient TEXT,
    text TEXT NOT NULL,
    added TEXT NOT NULL,
    -- The diagnoses that it has in the training notes, where those are in doubt.
    given TEXT,
    model TEXT NOT NULL REFERENCES models,
    answer TEXT NOT NULL,
    -- The codes and labels of the suggestions, for the filter.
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
        ELSE -decision END) STORED,
    episode TEXT,
    -- The columns that the user asked to keep, as a JSON object.
    kept TEXT NOT NULL DEFAULT '{}',
    sex TEXT,
    age REAL,
    -- The codes and labels of its decision, for the filter.
    assigned TEXT NOT NULL DEFAULT ''
) STRICT;
CREATE UNIQUE INDEX IF NOT EXISTS notes_by_turn ON notes (turn);
CREATE INDEX IF NOT EXISTS notes_by_patient ON notes (patient);
CREATE INDEX IF NOT EXISTS notes_by_episode ON notes (episode);

-- A note's current one is notes.decision.
CREATE TABLE IF NOT EXISTS decisions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    note INTEGER NOT NULL REFERENCES notes ON DELETE CASCADE,
    coder TEXT NOT NULL,
    -- The browser tab that can undo it, or '' once none can.
    desk TEXT NOT NULL,
    decided TEXT NOT NULL,
    model TEXT NOT NULL REFERENCES models,
    action TEXT NOT NULL CHECK (action IN ('code', 'reject', 'skip')),
    -- The principal one first.
    diagnoses TEXT NOT NULL,
    -- What the model would have assigned, its first suggestion first.
    proposed TEXT NOT NULL,
    replaces INTEGER,
    undone TEXT,
    -- What the coder had on the screen. With the action 'code', its ticked rows are the record.
    sheet TEXT NOT NULL DEFAULT '[]',
    -- Whether its model gave a note several diagnoses.
    several INTEGER NOT NULL DEFAULT 0,
    -- The version of the note that it was taken on, and the request that undid it. By these, a
    -- request that is sent again after a lost reply is known.
    version INTEGER,
    undone_by TEXT
) STRICT;
CREATE INDEX IF NOT EXISTS decisions_by_note ON decisions (note);
CREATE INDEX IF NOT EXISTS decisions_by_desk ON decisions (desk);

-- What a coder has changed on a note, and not yet saved as a decision.
CREATE TABLE IF NOT EXISTS drafts (
    note INTEGER REFERENCES notes ON DELETE CASCADE,
    coder TEXT,
    sheet TEXT NOT NULL,
    PRIMARY KEY (note, coder)
) STRICT;

-- A note gets a new, higher id here each time that its record changes. It is /v1/records' cursor.
CREATE TABLE IF NOT EXISTS changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    note INTEGER NOT NULL UNIQUE REFERENCES notes ON DELETE CASCADE
) STRICT;

-- The report of an erasure that has not finished, for the run that repeats its request.
CREATE TABLE IF NOT EXISTS erasures (request TEXT PRIMARY KEY, report TEXT NOT NULL) STRICT;

-- The note that each desk has open.
CREATE TABLE IF NOT EXISTS claims (
    note INTEGER PRIMARY KEY REFERENCES notes ON DELETE CASCADE,
    desk TEXT NOT NULL UNIQUE,
    coder TEXT NOT NULL,
    expires REAL NOT NULL,
    -- The sign-in under which it was opened.
    session TEXT NOT NULL
) STRICT;

-- The models that knew a note's original text when it was added.
CREATE TABLE IF NOT EXISTS learned (
    note INTEGER REFERENCES notes ON DELETE CASCADE,
    model TEXT REFERENCES models,
    PRIMARY KEY (note, model)
) STRICT, WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS exports (id INTEGER PRIMARY KEY, path TEXT NOT NULL, written TEXT NOT NULL) STRICT;
CREATE TABLE IF NOT EXISTS exported (
    note INTEGER REFERENCES notes ON DELETE CASCADE,
    export INTEGER REFERENCES exports,
    PRIMARY KEY (note, export)
) STRICT, WITHOUT ROWID;

-- Kept up by the triggers, since counting would take longer as the store grows.
CREATE TABLE IF NOT EXISTS tallies (state TEXT PRIMARY KEY, notes INTEGER NOT NULL) STRICT;
INSERT OR IGNORE INTO tallies VALUES ('pending', 0), ('skipped', 0), ('done', 0);

-- A filter is a query on this index. It yields rows in turn, so a page needs no sorting.
CREATE VIRTUAL TABLE search USING fts5(
    reason, suggested, assigned, name, episode, text,
    content = notes, content_rowid = turn, tokenize = 'unicode61 remove_diacritics 2'
);
INSERT INTO search (search) VALUES ('rebuild');
INSERT INTO changes (note) SELECT id FROM notes WHERE state = 'done' ORDER BY decision;

CREATE TRIGGER note_added AFTER INSERT ON notes BEGIN
    INSERT INTO search (rowid, reason, suggested, assigned, name, episode, text)
    VALUES (new.turn, new.reason, new.suggested, new.assigned, new.name, new.episode, new.text);
    UPDATE tallies SET notes = notes + 1 WHERE state = new.state;
END;

CREATE TRIGGER note_erased AFTER DELETE ON notes BEGIN
    INSERT INTO search (search, rowid, reason, suggested, assigned, name, episode, text) VALUES
    ('delete', old.turn, old.reason, old.suggested, old.assigned, old.name, old.episode, old.text);
    UPDATE tallies SET notes = notes - 1 WHERE state = old.state;
END;

CREATE TRIGGER note_changed AFTER UPDATE ON notes BEGIN
    INSERT INTO search (search, rowid, reason, suggested, assigned, name, episode, text) VALUES
    ('delete', old.turn, old.reason, old.suggested, old.assigned, old.name, old.episode, old.text);
    INSERT INTO search (rowid, reason, suggested, assigned, name, episode, text)
    VALUES (new.turn, new.reason, new.suggested, new.assigned, new.name, new.episode, new.text);
    UPDATE tallies SET notes = notes - 1 WHERE state = old.state;
    UPDATE tallies SET notes = notes + 1 WHERE state = new.state;
    INSERT OR REPLACE INTO changes (note) SELECT new.id WHERE 'done' IN (old.state, new.state)
    AND (old.decision, old.episode, old.kept) IS NOT (new.decision, new.episode, new.kept);
END;
