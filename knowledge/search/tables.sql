-- The search index. Only published, ready revisions are in it. It runs after every migration.

CREATE EXTENSION IF NOT EXISTS vector;

-- BM25's statistics for one language in one collection, or in one private file.
CREATE TABLE IF NOT EXISTS knowledge_shelf (
    id serial PRIMARY KEY,
    owner uuid NOT NULL,
    language text NOT NULL,
    passages integer NOT NULL DEFAULT 0,
    length bigint NOT NULL DEFAULT 0,
    UNIQUE (owner, language)
);

-- A passage's terms, as hashes, and how often each occurs. The triggers keep the rest in step.
CREATE TABLE IF NOT EXISTS knowledge_entry (
    id bigserial PRIMARY KEY,
    passage uuid NOT NULL UNIQUE REFERENCES knowledge_passage ON DELETE CASCADE,
    item uuid NOT NULL,
    shelf integer NOT NULL,
    language text NOT NULL,
    length integer NOT NULL,
    terms bigint[] NOT NULL,
    counts integer[] NOT NULL
) WITH (toast_tuple_target = 8160);
CREATE INDEX IF NOT EXISTS knowledge_entry_item ON knowledge_entry (item) INCLUDE (passage, shelf);
CREATE INDEX IF NOT EXISTS knowledge_entry_shelf ON knowledge_entry (shelf) INCLUDE (passage);

CREATE TABLE IF NOT EXISTS knowledge_term (
    term bigint,
    shelf integer,
    passages integer NOT NULL,
    PRIMARY KEY (shelf, term)
) WITH (fillfactor = 70);

-- In order of impact, so that a common word costs no more in a big collection than in a small one.
CREATE TABLE IF NOT EXISTS knowledge_posting (
    term bigint,
    entry bigint,
    shelf integer,
    impact smallint,
    PRIMARY KEY (term, shelf, impact, entry)
) WITH (autovacuum_vacuum_insert_scale_factor = 0.02);

-- Unit vectors. Each model gets an index of its own: see vectors.py.
CREATE TABLE IF NOT EXISTS knowledge_vector (
    passage uuid PRIMARY KEY REFERENCES knowledge_passage ON DELETE CASCADE,
    model text NOT NULL,
    vector halfvec NOT NULL
);

-- BM25's weight of a count, in a passage that is `relative` times as long as the average.
CREATE OR REPLACE FUNCTION koinon_bm25(count integer, relative float8) RETURNS float8
LANGUAGE sql IMMUTABLE RETURN count * 2.2::float8 / (count + 0.3::float8 + 0.9::float8 * relative);

-- The same at a fixed average. It only picks candidates, which are then scored exactly.
CREATE OR REPLACE FUNCTION koinon_impact(count integer, length integer) RETURNS smallint
LANGUAGE sql IMMUTABLE RETURN (100 * koinon_bm25(count, length / 180::float8))::smallint;

CREATE OR REPLACE FUNCTION koinon_entries_added() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE knowledge_shelf s SET passages = s.passages + n.passages, length = s.length + n.length
    FROM (SELECT shelf, count(*) AS passages, sum(length) AS length FROM added GROUP BY 1) n
    WHERE s.id = n.shelf;
    INSERT INTO knowledge_term AS t (shelf, term, passages)
    SELECT shelf, term, count(*) FROM added, unnest(terms) term GROUP BY 1, 2
    ON CONFLICT (shelf, term) DO UPDATE SET passages = t.passages + excluded.passages;
    INSERT INTO knowledge_posting (shelf, term, impact, entry)
    SELECT shelf, term, koinon_impact(count, length), id
    FROM added, unnest(terms, counts) t(term, count) ORDER BY term;
    RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION koinon_entries_removed() RETURNS trigger LANGUAGE plpgsql
SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off AS $$
BEGIN
    UPDATE knowledge_shelf s SET passages = s.passages - n.passages, length = s.length - n.length
    FROM (SELECT shelf, count(*) AS passages, sum(length) AS length FROM removed GROUP BY 1) n
    WHERE s.id = n.shelf;
    DELETE FROM knowledge_shelf WHERE passages = 0 AND id IN (SELECT shelf FROM removed);
    MERGE INTO knowledge_term t
    USING (SELECT shelf, term, count(*) FROM removed, unnest(terms) term GROUP BY 1, 2) n
    ON (t.shelf, t.term) = (n.shelf, n.term)
    WHEN MATCHED AND t.passages = n.count THEN DELETE
    WHEN MATCHED THEN UPDATE SET passages = t.passages - n.count;
    DELETE FROM knowledge_posting p USING removed r, unnest(r.terms, r.counts) t(term, count)
    WHERE (p.shelf, p.term, p.impact, p.entry)
        = (r.shelf, t.term, koinon_impact(t.count, r.length), r.id);
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER added AFTER INSERT ON knowledge_entry REFERENCING NEW TABLE AS added
FOR EACH STATEMENT EXECUTE FUNCTION koinon_entries_added();
CREATE OR REPLACE TRIGGER removed AFTER DELETE ON knowledge_entry REFERENCING OLD TABLE AS removed
FOR EACH STATEMENT EXECUTE FUNCTION koinon_entries_removed();

-- Whatever changes who may read an item makes running answers check again: see tenants/stamps.py.
CREATE OR REPLACE TRIGGER restamp_removed AFTER DELETE ON knowledge_item
FOR EACH ROW EXECUTE FUNCTION koinon_restamp('SELECT $1.tenant_id');
CREATE OR REPLACE TRIGGER restamp_moved AFTER UPDATE ON knowledge_item FOR EACH ROW
WHEN ((OLD.collection_id, OLD.draft) IS DISTINCT FROM (NEW.collection_id, NEW.draft))
EXECUTE FUNCTION koinon_restamp('SELECT $1.tenant_id', 'updated_at');
