-- CreateTable
CREATE TABLE "agents" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "name" TEXT NOT NULL,
    "character" TEXT NOT NULL,
    "enabled" BOOLEAN NOT NULL DEFAULT true,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "updatedAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "accounts" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "source" TEXT NOT NULL,
    "nativeId" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "cursor" TEXT,
    "throttledUntil" DATETIME,
    "restoredAt" DATETIME,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP
);

-- CreateTable
CREATE TABLE "worlds" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "accountId" TEXT,
    "agentId" TEXT,
    "nativeId" TEXT,
    "name" TEXT,
    "metadata" TEXT,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP
);

-- CreateTable
CREATE TABLE "rooms" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "accountId" TEXT,
    "agentId" TEXT,
    "worldId" TEXT,
    "parentId" TEXT,
    "source" TEXT NOT NULL,
    "type" TEXT NOT NULL,
    "chatId" TEXT,
    "threadId" TEXT,
    "serverId" TEXT,
    "name" TEXT,
    "place" TEXT,
    "metadata" TEXT,
    "epoch" INTEGER NOT NULL DEFAULT 0,
    "historyAfter" INTEGER NOT NULL DEFAULT 0,
    "leftAt" DATETIME,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP
);

-- CreateTable
CREATE TABLE "entities" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "agentId" TEXT,
    "source" TEXT,
    "nativeId" TEXT,
    "names" TEXT NOT NULL,
    "metadata" TEXT,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP
);

-- CreateTable
CREATE TABLE "participants" (
    "roomId" TEXT NOT NULL,
    "entityId" TEXT NOT NULL,
    "state" TEXT,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,

    PRIMARY KEY ("roomId", "entityId"),
    CONSTRAINT "participants_roomId_fkey" FOREIGN KEY ("roomId") REFERENCES "rooms" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "memories" (
    "seq" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "id" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "roomId" TEXT NOT NULL,
    "worldId" TEXT,
    "entityId" TEXT NOT NULL,
    "agentId" TEXT,
    "fromAgent" BOOLEAN NOT NULL DEFAULT false,
    "nativeId" TEXT,
    "inReplyTo" TEXT,
    "text" TEXT NOT NULL,
    "content" TEXT,
    "metadata" TEXT,
    "unique" BOOLEAN NOT NULL DEFAULT false,
    "createdAt" DATETIME NOT NULL,
    CONSTRAINT "memories_roomId_fkey" FOREIGN KEY ("roomId") REFERENCES "rooms" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "vectors" (
    "memorySeq" INTEGER NOT NULL,
    "model" TEXT NOT NULL,
    "dimensions" INTEGER NOT NULL,
    "values" BLOB NOT NULL,

    PRIMARY KEY ("memorySeq", "model"),
    CONSTRAINT "vectors_memorySeq_fkey" FOREIGN KEY ("memorySeq") REFERENCES "memories" ("seq") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "derivations" (
    "memoryId" TEXT NOT NULL,
    "sourceId" TEXT NOT NULL,

    PRIMARY KEY ("memoryId", "sourceId"),
    CONSTRAINT "derivations_memoryId_fkey" FOREIGN KEY ("memoryId") REFERENCES "memories" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "person_links" (
    "entityId" TEXT NOT NULL PRIMARY KEY,
    "personId" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP
);

-- CreateTable
CREATE TABLE "inbox" (
    "seq" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "id" TEXT NOT NULL,
    "roomId" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "nativeId" TEXT NOT NULL,
    "memoryId" TEXT,
    "authorId" TEXT,
    "isUrgent" BOOLEAN NOT NULL DEFAULT false,
    "isRetried" BOOLEAN NOT NULL DEFAULT false,
    "details" TEXT,
    "state" TEXT NOT NULL,
    "outcome" TEXT,
    "turnId" TEXT,
    "happenedAt" DATETIME NOT NULL,
    "receivedAt" DATETIME NOT NULL,
    CONSTRAINT "inbox_roomId_fkey" FOREIGN KEY ("roomId") REFERENCES "rooms" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "turns" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "roomId" TEXT NOT NULL,
    "agentId" TEXT NOT NULL,
    "claim" TEXT NOT NULL,
    "state" TEXT NOT NULL,
    "crashes" INTEGER NOT NULL DEFAULT 0,
    "error" TEXT,
    "trace" TEXT,
    "startedAt" DATETIME NOT NULL,
    "endedAt" DATETIME,
    CONSTRAINT "turns_roomId_fkey" FOREIGN KEY ("roomId") REFERENCES "rooms" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "journal" (
    "turnId" TEXT NOT NULL,
    "position" INTEGER NOT NULL,
    "entry" TEXT NOT NULL,

    PRIMARY KEY ("turnId", "position"),
    CONSTRAINT "journal_turnId_fkey" FOREIGN KEY ("turnId") REFERENCES "turns" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "outbox" (
    "seq" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "id" TEXT NOT NULL,
    "roomId" TEXT NOT NULL,
    "agentId" TEXT NOT NULL,
    "turnId" TEXT,
    "memoryId" TEXT,
    "payload" TEXT,
    "state" TEXT NOT NULL,
    "attempts" INTEGER NOT NULL DEFAULT 0,
    "doubts" INTEGER NOT NULL DEFAULT 0,
    "isOpenDraft" BOOLEAN NOT NULL DEFAULT false,
    "notBefore" DATETIME,
    "firstAttemptAt" DATETIME,
    "nativeId" TEXT,
    "possiblyRepeated" BOOLEAN NOT NULL DEFAULT false,
    "error" TEXT,
    "createdAt" DATETIME NOT NULL,
    "settledAt" DATETIME,
    CONSTRAINT "outbox_roomId_fkey" FOREIGN KEY ("roomId") REFERENCES "rooms" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "grants" (
    "accountId" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "subject" TEXT NOT NULL,
    "scope" TEXT NOT NULL,
    "code" TEXT,
    "createdAt" DATETIME NOT NULL,

    PRIMARY KEY ("accountId", "subject", "kind", "scope")
);

-- CreateTable
CREATE TABLE "leases" (
    "name" TEXT NOT NULL PRIMARY KEY,
    "holder" TEXT NOT NULL,
    "epoch" INTEGER NOT NULL,
    "expiresAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "tasks" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "agentId" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "description" TEXT NOT NULL,
    "roomId" TEXT,
    "worldId" TEXT,
    "entityId" TEXT,
    "tags" TEXT NOT NULL,
    "details" TEXT,
    "dueAt" DATETIME,
    "intervalMs" REAL,
    "lastFiredAt" DATETIME,
    "createdAt" DATETIME NOT NULL,
    "updatedAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "components" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "agentId" TEXT NOT NULL,
    "entityId" TEXT NOT NULL,
    "type" TEXT NOT NULL,
    "roomId" TEXT,
    "worldId" TEXT,
    "sourceEntityId" TEXT,
    "data" TEXT,
    "createdAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "relationships" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "agentId" TEXT NOT NULL,
    "sourceEntityId" TEXT NOT NULL,
    "targetEntityId" TEXT NOT NULL,
    "worldId" TEXT,
    "tags" TEXT NOT NULL,
    "metadata" TEXT,
    "createdAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "cache" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "agentId" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "value" TEXT NOT NULL
);

-- CreateTable
CREATE TABLE "logs" (
    "seq" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "id" TEXT NOT NULL,
    "agentId" TEXT NOT NULL,
    "entityId" TEXT NOT NULL,
    "roomId" TEXT,
    "type" TEXT NOT NULL,
    "body" TEXT,
    "createdAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "approvals" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "code" TEXT NOT NULL,
    "agentId" TEXT NOT NULL,
    "roomId" TEXT NOT NULL,
    "turnId" TEXT,
    "askerIds" TEXT NOT NULL,
    "details" TEXT NOT NULL,
    "state" TEXT NOT NULL,
    "decidedBy" TEXT,
    "createdAt" DATETIME NOT NULL,
    "expiresAt" DATETIME NOT NULL,
    "dueAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "spend" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "payerId" TEXT NOT NULL,
    "day" TEXT NOT NULL,
    "worldId" TEXT,
    "roomId" TEXT,
    "personId" TEXT,
    "purpose" TEXT NOT NULL,
    "item" TEXT NOT NULL,
    "outcome" TEXT,
    "tokens" INTEGER NOT NULL,
    "dollars" REAL NOT NULL,
    "heldTokens" INTEGER NOT NULL,
    "heldDollars" REAL NOT NULL,
    "heldUntil" DATETIME,
    "createdAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "spend_totals" (
    "payerId" TEXT NOT NULL,
    "scope" TEXT NOT NULL,
    "period" TEXT NOT NULL,
    "calls" INTEGER NOT NULL,
    "unpriced" INTEGER NOT NULL,
    "tokens" BIGINT NOT NULL,
    "dollars" REAL NOT NULL,

    PRIMARY KEY ("payerId", "scope", "period")
);

-- CreateTable
CREATE TABLE "sign_ins" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "expiresAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "playground_lines" (
    "seq" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "id" TEXT NOT NULL,
    "roomId" TEXT NOT NULL,
    "fromAgent" BOOLEAN NOT NULL,
    "text" TEXT NOT NULL,
    "isUnheard" BOOLEAN NOT NULL,
    "createdAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "connection_reports" (
    "accountId" TEXT NOT NULL PRIMARY KEY,
    "state" TEXT NOT NULL,
    "reason" TEXT,
    "since" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "operators" (
    "person" TEXT NOT NULL PRIMARY KEY,
    "createdAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "operator_codes" (
    "codeHash" TEXT NOT NULL PRIMARY KEY,
    "expiresAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "erasures" (
    "seq" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "subject" TEXT NOT NULL,
    "dueAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "link_offers" (
    "entityId" TEXT NOT NULL PRIMARY KEY,
    "roomId" TEXT NOT NULL,
    "codeHash" TEXT NOT NULL,
    "takerId" TEXT,
    "takerRoomId" TEXT,
    "firstConfirmer" TEXT,
    "expiresAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "link_guesses" (
    "entityId" TEXT NOT NULL PRIMARY KEY,
    "count" INTEGER NOT NULL,
    "expiresAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "reflections" (
    "agentId" TEXT NOT NULL,
    "roomId" TEXT NOT NULL,
    "turns" INTEGER NOT NULL,
    "through" INTEGER NOT NULL DEFAULT 0,

    PRIMARY KEY ("agentId", "roomId")
);

-- CreateTable
CREATE TABLE "schedules" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "dueAt" DATETIME NOT NULL,
    "lastFiredAt" DATETIME,
    "rule" TEXT,
    "busyUntil" DATETIME
);

-- CreateTable
CREATE TABLE "posts" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "accountId" TEXT NOT NULL,
    "agentId" TEXT,
    "texts" TEXT NOT NULL,
    "state" TEXT NOT NULL,
    "nativeId" TEXT,
    "at" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "reminders" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "accountId" TEXT NOT NULL,
    "agentId" TEXT NOT NULL,
    "roomId" TEXT NOT NULL,
    "entityId" TEXT NOT NULL,
    "memoryId" TEXT NOT NULL,
    "text" TEXT NOT NULL,
    "dueAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "refusals" (
    "seq" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "id" TEXT NOT NULL,
    "source" TEXT NOT NULL,
    "roomId" TEXT NOT NULL,
    "chatId" TEXT NOT NULL,
    "threadId" TEXT,
    "nativeId" TEXT NOT NULL,
    "authorId" TEXT NOT NULL,
    "authorNativeId" TEXT NOT NULL,
    "code" TEXT NOT NULL,
    "happenedAt" DATETIME NOT NULL,
    "receivedAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "audit" (
    "seq" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "id" TEXT NOT NULL,
    "via" TEXT NOT NULL,
    "actorName" TEXT,
    "actorIds" TEXT,
    "action" TEXT NOT NULL,
    "target" TEXT,
    "targetPersonId" TEXT,
    "roomId" TEXT,
    "outcome" TEXT NOT NULL,
    "at" DATETIME NOT NULL
);

-- CreateIndex
CREATE INDEX "rooms_accountId_chatId_idx" ON "rooms"("accountId", "chatId");

-- CreateIndex
CREATE INDEX "rooms_worldId_idx" ON "rooms"("worldId");

-- CreateIndex
CREATE INDEX "entities_source_nativeId_idx" ON "entities"("source", "nativeId");

-- CreateIndex
CREATE INDEX "participants_entityId_idx" ON "participants"("entityId");

-- CreateIndex
CREATE UNIQUE INDEX "memories_id_key" ON "memories"("id");

-- CreateIndex
CREATE INDEX "memories_roomId_kind_seq_agentId_idx" ON "memories"("roomId", "kind", "seq", "agentId");

-- CreateIndex
CREATE INDEX "memories_roomId_kind_createdAt_idx" ON "memories"("roomId", "kind", "createdAt");

-- CreateIndex
CREATE INDEX "memories_kind_createdAt_idx" ON "memories"("kind", "createdAt");

-- CreateIndex
CREATE INDEX "memories_entityId_idx" ON "memories"("entityId");

-- CreateIndex
CREATE INDEX "memories_inReplyTo_idx" ON "memories"("inReplyTo");

-- CreateIndex
CREATE INDEX "derivations_sourceId_idx" ON "derivations"("sourceId");

-- CreateIndex
CREATE INDEX "person_links_personId_idx" ON "person_links"("personId");

-- CreateIndex
CREATE UNIQUE INDEX "inbox_id_key" ON "inbox"("id");

-- CreateIndex
CREATE INDEX "inbox_state_roomId_seq_idx" ON "inbox"("state", "roomId", "seq");

-- CreateIndex
CREATE INDEX "inbox_roomId_seq_idx" ON "inbox"("roomId", "seq");

-- CreateIndex
CREATE INDEX "inbox_memoryId_idx" ON "inbox"("memoryId");

-- CreateIndex
CREATE INDEX "inbox_authorId_seq_idx" ON "inbox"("authorId", "seq");

-- CreateIndex
CREATE INDEX "turns_state_roomId_idx" ON "turns"("state", "roomId");

-- CreateIndex
CREATE INDEX "turns_roomId_startedAt_idx" ON "turns"("roomId", "startedAt");

-- CreateIndex
CREATE INDEX "turns_startedAt_idx" ON "turns"("startedAt");

-- CreateIndex
CREATE UNIQUE INDEX "outbox_id_key" ON "outbox"("id");

-- CreateIndex
CREATE INDEX "outbox_state_roomId_seq_idx" ON "outbox"("state", "roomId", "seq");

-- CreateIndex
CREATE INDEX "outbox_roomId_nativeId_idx" ON "outbox"("roomId", "nativeId");

-- CreateIndex
CREATE INDEX "outbox_memoryId_idx" ON "outbox"("memoryId");

-- CreateIndex
CREATE INDEX "outbox_turnId_idx" ON "outbox"("turnId");

-- CreateIndex
CREATE UNIQUE INDEX "grants_code_key" ON "grants"("code");

-- CreateIndex
CREATE INDEX "tasks_agentId_dueAt_idx" ON "tasks"("agentId", "dueAt");

-- CreateIndex
CREATE INDEX "tasks_agentId_name_idx" ON "tasks"("agentId", "name");

-- CreateIndex
CREATE INDEX "tasks_roomId_idx" ON "tasks"("roomId");

-- CreateIndex
CREATE INDEX "tasks_entityId_idx" ON "tasks"("entityId");

-- CreateIndex
CREATE INDEX "components_entityId_type_idx" ON "components"("entityId", "type");

-- CreateIndex
CREATE INDEX "relationships_sourceEntityId_idx" ON "relationships"("sourceEntityId");

-- CreateIndex
CREATE INDEX "relationships_targetEntityId_idx" ON "relationships"("targetEntityId");

-- CreateIndex
CREATE UNIQUE INDEX "logs_id_key" ON "logs"("id");

-- CreateIndex
CREATE INDEX "logs_agentId_createdAt_idx" ON "logs"("agentId", "createdAt");

-- CreateIndex
CREATE INDEX "logs_entityId_idx" ON "logs"("entityId");

-- CreateIndex
CREATE UNIQUE INDEX "approvals_code_key" ON "approvals"("code");

-- CreateIndex
CREATE INDEX "approvals_dueAt_idx" ON "approvals"("dueAt");

-- CreateIndex
CREATE INDEX "approvals_state_createdAt_idx" ON "approvals"("state", "createdAt");

-- CreateIndex
CREATE INDEX "spend_payerId_heldUntil_idx" ON "spend"("payerId", "heldUntil");

-- CreateIndex
CREATE INDEX "spend_personId_idx" ON "spend"("personId");

-- CreateIndex
CREATE INDEX "spend_createdAt_idx" ON "spend"("createdAt");

-- CreateIndex
CREATE INDEX "spend_totals_period_idx" ON "spend_totals"("period");

-- CreateIndex
CREATE UNIQUE INDEX "playground_lines_id_key" ON "playground_lines"("id");

-- CreateIndex
CREATE INDEX "playground_lines_roomId_seq_idx" ON "playground_lines"("roomId", "seq");

-- CreateIndex
CREATE UNIQUE INDEX "link_offers_codeHash_key" ON "link_offers"("codeHash");

-- CreateIndex
CREATE UNIQUE INDEX "link_offers_takerId_key" ON "link_offers"("takerId");

-- CreateIndex
CREATE INDEX "posts_accountId_at_idx" ON "posts"("accountId", "at");

-- CreateIndex
CREATE INDEX "reminders_accountId_dueAt_idx" ON "reminders"("accountId", "dueAt");

-- CreateIndex
CREATE INDEX "reminders_entityId_idx" ON "reminders"("entityId");

-- CreateIndex
CREATE UNIQUE INDEX "refusals_id_key" ON "refusals"("id");

-- CreateIndex
CREATE INDEX "refusals_authorId_idx" ON "refusals"("authorId");

-- CreateIndex
CREATE INDEX "refusals_nativeId_idx" ON "refusals"("nativeId");

-- CreateIndex
CREATE INDEX "refusals_roomId_seq_idx" ON "refusals"("roomId", "seq");

-- CreateIndex
CREATE UNIQUE INDEX "audit_id_key" ON "audit"("id");
