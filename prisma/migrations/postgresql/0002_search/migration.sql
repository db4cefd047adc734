-- The keyword index. A write to a memory only blanks its entry; src/store/search-index.ts fills in the terms.

DO $$ BEGIN
    -- For bit_count.
    IF current_setting('server_version_num')::INTEGER < 140000 THEN
        RAISE 'Troupe needs PostgreSQL 14 or later, and this is %', current_setting('server_version');
    END IF;
END $$;

-- external table: search_entries
CREATE TABLE search_entries (
    "seq" INTEGER PRIMARY KEY,
    -- These two are set only while the entry waits for its terms.
    "roomId" TEXT,
    "kind" TEXT,
    -- Raised by each edit, so that terms made from the text before it are refused.
    "revision" INTEGER NOT NULL DEFAULT 0,
    "terms" TSVECTOR
);
CREATE INDEX search_entries_waiting ON search_entries ("roomId", "kind", "seq") WHERE "roomId" IS NOT NULL;
-- Every search would have to read through a pending list, and the terms are written in batches anyway.
CREATE INDEX search_terms ON search_entries USING GIN ("terms") WITH (fastupdate = off) WHERE "terms" IS NOT NULL;

-- Copies of vectors in a form that pgvector can read. It stays empty where pgvector is not installed.
-- external table: vector_arrays
CREATE TABLE vector_arrays (
    "memorySeq" INTEGER NOT NULL,
    "model" TEXT NOT NULL,
    "values" REAL[] NOT NULL,
    PRIMARY KEY ("memorySeq", "model"),
    FOREIGN KEY ("memorySeq", "model") REFERENCES vectors ("memorySeq", "model") ON DELETE CASCADE ON UPDATE CASCADE
) WITH (toast_tuple_target = 8160);
ALTER TABLE vector_arrays ALTER "values" SET STORAGE MAIN;

-- One bit for the sign of each of a vector's numbers.
-- external table: vector_sketches
CREATE TABLE vector_sketches (
    "roomId" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "model" TEXT NOT NULL,
    "agentId" TEXT,
    "dimensions" INTEGER NOT NULL,
    "signs" VARBIT NOT NULL,
    PRIMARY KEY ("seq", "model"),
    FOREIGN KEY ("seq", "model") REFERENCES vectors ("memorySeq", "model") ON DELETE CASCADE ON UPDATE CASCADE
);
CREATE INDEX vector_sketches_room ON vector_sketches ("roomId", "kind", "model", "seq");

-- The path is fixed so that the triggers also work for someone who connects with another.
CREATE FUNCTION follow_memory() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    IF TG_OP = 'INSERT' THEN
        INSERT INTO search_entries ("seq", "roomId", "kind") VALUES (NEW."seq", NEW."roomId", NEW."kind");
    ELSIF TG_OP = 'DELETE' THEN
        DELETE FROM search_entries WHERE "seq" = OLD."seq";
    ELSE
        UPDATE search_entries SET "roomId" = NEW."roomId", "kind" = NEW."kind", "revision" = "revision" + 1, "terms" = NULL
        WHERE "seq" = NEW."seq";
        DELETE FROM vectors WHERE "memorySeq" = NEW."seq" AND NEW."text" <> OLD."text";
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER follow_memory AFTER INSERT OR DELETE OR UPDATE OF "text", "content", "metadata", "roomId", "kind" ON memories
FOR EACH ROW EXECUTE FUNCTION follow_memory();

CREATE FUNCTION follow_vector() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    -- A copy, or each byte would be fetched from the table anew.
    bytes BYTEA := NEW."values" || ''::BYTEA;
BEGIN
    -- The last of a number's four bytes has its sign and most of its exponent.
    INSERT INTO vector_sketches
    SELECT "roomId", "kind", "seq", NEW."model", "agentId", NEW."dimensions", (
        SELECT string_agg(CASE WHEN get_byte(bytes, place) BETWEEN 1 AND 127 THEN '1' ELSE '0' END, '' ORDER BY place)
        FROM generate_series(3, length(bytes) - 1, 4) AS place
    )::VARBIT
    FROM memories WHERE "seq" = NEW."memorySeq" FOR SHARE
    ON CONFLICT ("seq", "model") DO UPDATE SET "dimensions" = excluded."dimensions", "signs" = excluded."signs";
    RETURN NULL;
END $$;

CREATE TRIGGER follow_vector AFTER INSERT OR UPDATE OF "values" ON vectors FOR EACH ROW EXECUTE FUNCTION follow_vector();

CREATE FUNCTION follow_move() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    UPDATE vector_sketches SET "roomId" = NEW."roomId", "kind" = NEW."kind", "agentId" = NEW."agentId" WHERE "seq" = NEW."seq";
    RETURN NULL;
END $$;

CREATE TRIGGER follow_move AFTER UPDATE OF "roomId", "kind", "agentId" ON memories FOR EACH ROW EXECUTE FUNCTION follow_move();

INSERT INTO search_entries ("seq", "roomId", "kind") SELECT "seq", "roomId", "kind" FROM memories;
