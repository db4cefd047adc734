-- The keyword index. A write to a memory only blanks its entry; src/store/search-index.ts fills in the terms.

-- external table: search_entries
CREATE TABLE search_entries (
    "seq" INTEGER PRIMARY KEY,
    -- These two are set only while the entry waits for its terms.
    "roomId" TEXT,
    "kind" TEXT,
    -- Raised by each edit, so that terms made from the text before it are refused.
    "revision" INTEGER NOT NULL DEFAULT 0,
    "terms" TEXT
);
-- Not partial, because Prisma's engine cannot describe such an index on libsql.
CREATE INDEX search_entries_waiting ON search_entries ("roomId", "kind", "seq");

-- external table: search_terms
CREATE VIRTUAL TABLE search_terms USING fts5(
    terms, content = 'search_entries', content_rowid = 'seq', tokenize = 'ascii', detail = 'none', columnsize = 0
);
-- Otherwise a deleted row's terms stay in the index until some later merge.
INSERT INTO search_terms (search_terms, rank) VALUES ('secure-delete', 1);

CREATE TRIGGER search_entry_changed AFTER UPDATE OF "terms" ON search_entries BEGIN
    INSERT INTO search_terms (search_terms, rowid, terms) SELECT 'delete', old."seq", old."terms" WHERE old."terms" <> '';
    INSERT INTO search_terms (rowid, terms) SELECT new."seq", new."terms" WHERE new."terms" <> '';
END;

CREATE TRIGGER search_entry_removed AFTER DELETE ON search_entries WHEN old."terms" <> '' BEGIN
    INSERT INTO search_terms (search_terms, rowid, terms) VALUES ('delete', old."seq", old."terms");
END;

-- One bit for the sign of each of a vector's numbers. A room's lie together, so that a search reads few pages.
-- external table: vector_sketches
CREATE TABLE vector_sketches (
    "roomId" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "model" TEXT NOT NULL,
    "agentId" TEXT,
    "dimensions" INTEGER NOT NULL,
    "signs" BLOB NOT NULL,
    PRIMARY KEY ("roomId", "kind", "model", "seq"),
    FOREIGN KEY ("seq", "model") REFERENCES vectors ("memorySeq", "model") ON DELETE CASCADE ON UPDATE CASCADE
) WITHOUT ROWID;
CREATE INDEX vector_sketches_vector ON vector_sketches ("seq", "model");

CREATE TRIGGER vector_added AFTER INSERT ON vectors BEGIN
    INSERT INTO vector_sketches
    SELECT "roomId", "kind", "seq", new."model", "agentId", new."dimensions", vector1bit(new."values")
    FROM memories WHERE "seq" = new."memorySeq";
END;

CREATE TRIGGER vector_changed AFTER UPDATE OF "values" ON vectors BEGIN
    UPDATE vector_sketches SET "dimensions" = new."dimensions", "signs" = vector1bit(new."values")
    WHERE "seq" = new."memorySeq" AND "model" = new."model";
END;

CREATE TRIGGER memory_added AFTER INSERT ON memories BEGIN
    INSERT INTO search_entries ("seq", "roomId", "kind") VALUES (new."seq", new."roomId", new."kind");
END;

CREATE TRIGGER memory_changed AFTER UPDATE OF "text", "content", "metadata", "roomId", "kind" ON memories BEGIN
    UPDATE search_entries SET "roomId" = new."roomId", "kind" = new."kind", "revision" = "revision" + 1, "terms" = NULL
    WHERE "seq" = new."seq";
    DELETE FROM vectors WHERE "memorySeq" = new."seq" AND new."text" <> old."text";
END;

CREATE TRIGGER memory_moved AFTER UPDATE OF "roomId", "kind", "agentId" ON memories BEGIN
    UPDATE vector_sketches SET "roomId" = new."roomId", "kind" = new."kind", "agentId" = new."agentId" WHERE "seq" = new."seq";
END;

CREATE TRIGGER memory_removed AFTER DELETE ON memories BEGIN
    DELETE FROM search_entries WHERE "seq" = old."seq";
END;

INSERT INTO search_entries ("seq", "roomId", "kind") SELECT "seq", "roomId", "kind" FROM memories;
