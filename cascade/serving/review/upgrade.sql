-- From format 1 to format 2. schema.sql follows, in the same transaction.

DROP TRIGGER note_added;
DROP TRIGGER note_erased;
DROP TRIGGER note_changed;
DROP TABLE search;
DROP TABLE claims;

ALTER TABLE models ADD system TEXT;
ALTER TABLE notes ADD episode TEXT;
ALTER TABLE notes ADD kept TEXT NOT NULL DEFAULT '{}';
ALTER TABLE notes ADD sex TEXT;
ALTER TABLE notes ADD age REAL;
ALTER TABLE notes ADD assigned TEXT NOT NULL DEFAULT '';
ALTER TABLE decisions ADD sheet TEXT NOT NULL DEFAULT '[]';
ALTER TABLE decisions ADD several INTEGER NOT NULL DEFAULT 0;
ALTER TABLE decisions ADD version INTEGER;
ALTER TABLE decisions ADD undone_by TEXT;

-- The first diagnosis was the principal one.
UPDATE decisions SET
    several = (SELECT several FROM models WHERE models.id = model),
    sheet = (
        SELECT json_group_array(json_array(
            json_extract(value, '$[0]'), json_extract(value, '$[1]'), 'diagnosis', 1, key = 0
        )) FROM json_each(diagnoses)
    );

UPDATE notes SET
    suggested = coalesce((
        SELECT group_concat(
            coalesce(json_extract(value, '$[1]'), '') || ' ' || json_extract(value, '$[0]'), ' '
        ) FROM json_each(answer, '$.suggestions')
    ), ''),
    assigned = coalesce((
        SELECT group_concat(
            coalesce(json_extract(value, '$[1]'), '') || ' ' || json_extract(value, '$[0]'), ' '
        ) FROM decisions, json_each(diagnoses) WHERE decisions.id = decision
    ), '');
