-- +goose Up
-- Times are Unix milliseconds, and 0 means none.

CREATE TABLE marks (
    name  TEXT PRIMARY KEY,
    value BIGINT NOT NULL
) WITHOUT ROWID;
INSERT INTO marks VALUES ('revision', 0);

CREATE TABLE business_units (
    id            TEXT PRIMARY KEY,
    name          TEXT NOT NULL,
    time_zone     TEXT NOT NULL,
    locale        TEXT NOT NULL,
    region        TEXT NOT NULL,
    sender        TEXT NOT NULL,
    contact_email TEXT NOT NULL,
    quiet_hours   TEXT NOT NULL, -- JSON, or empty
    sms_budget    BIGINT
) WITHOUT ROWID;
INSERT INTO business_units VALUES ('default', 'default', 'UTC', '', '', '', '', '', NULL);

CREATE TABLE sites (
    business_unit TEXT NOT NULL,
    id            TEXT NOT NULL,
    name          TEXT NOT NULL,
    contact_email TEXT NOT NULL,
    PRIMARY KEY (business_unit, id)
) WITHOUT ROWID;

CREATE TABLE recipients (
    ref        TEXT PRIMARY KEY, -- kind:id
    name       TEXT NOT NULL,
    email      TEXT NOT NULL,
    phone      TEXT NOT NULL,
    locale     TEXT NOT NULL,
    time_zone  TEXT NOT NULL,
    active     BOOLEAN NOT NULL,
    attributes TEXT NOT NULL, -- JSON
    details    TEXT NOT NULL, -- JSON: logins, business units, sites, links
    words      TEXT NOT NULL, -- what a search looks through, without case or accents
    facets     TEXT NOT NULL, -- sites and attributes, for filters
    quiet_hours TEXT NOT NULL -- JSON, or empty
);
CREATE INDEX recipients_by_email ON recipients (lower(email)) WHERE email <> '';
CREATE INDEX recipients_by_phone ON recipients (phone) WHERE phone <> '';

CREATE TABLE memberships (
    business_unit TEXT NOT NULL,
    ref           TEXT NOT NULL,
    active        BOOLEAN NOT NULL,
    PRIMARY KEY (business_unit, ref)
) WITHOUT ROWID;

CREATE TABLE contact_groups (
    business_unit TEXT NOT NULL,
    id            TEXT NOT NULL,
    name          TEXT NOT NULL,
    PRIMARY KEY (business_unit, id)
) WITHOUT ROWID;

CREATE TABLE group_members (
    business_unit TEXT NOT NULL,
    group_id      TEXT NOT NULL,
    ref           TEXT NOT NULL,
    PRIMARY KEY (business_unit, group_id, ref)
) WITHOUT ROWID;

CREATE TABLE imports (
    id    TEXT PRIMARY KEY,
    done  BIGINT NOT NULL, -- the last row that was dealt with
    ended BOOLEAN NOT NULL,
    body  TEXT NOT NULL -- JSON
);

CREATE TABLE import_rejections (
    import     TEXT NOT NULL,
    row_number BIGINT NOT NULL,
    reason     TEXT NOT NULL,
    PRIMARY KEY (import, row_number)
) WITHOUT ROWID;

CREATE TABLE campaigns (
    id            TEXT PRIMARY KEY,
    business_unit TEXT NOT NULL,
    state         TEXT NOT NULL,
    body          TEXT NOT NULL -- JSON. Its texts and chosen recipients are blobs, named by their digests
);
CREATE INDEX campaigns_by_unit ON campaigns (business_unit, id);

-- The counts of one chunk, as last recomputed from its messages.
CREATE TABLE campaign_tallies (
    campaign TEXT NOT NULL,
    chunk    BIGINT NOT NULL,
    version  BIGINT NOT NULL,
    expected BIGINT NOT NULL,
    pending  BIGINT NOT NULL,
    counts   TEXT NOT NULL, -- JSON
    at       BIGINT NOT NULL,
    PRIMARY KEY (campaign, chunk)
) WITHOUT ROWID;

CREATE TABLE api_keys (
    id            TEXT PRIMARY KEY,
    hash          TEXT NOT NULL UNIQUE,
    name          TEXT NOT NULL,
    business_unit TEXT NOT NULL,
    created_at    BIGINT NOT NULL,
    revoked_at    BIGINT NOT NULL
);

CREATE TABLE catalog_entries (
    kind          TEXT NOT NULL,
    business_unit TEXT NOT NULL,
    key           TEXT NOT NULL,
    version       BIGINT NOT NULL,
    created_at    BIGINT NOT NULL,
    body          TEXT NOT NULL, -- JSON, or empty for a removal
    PRIMARY KEY (kind, business_unit, key, version)
);

CREATE TABLE settings (
    business_unit TEXT NOT NULL,
    type          TEXT NOT NULL,
    body          TEXT NOT NULL,
    PRIMARY KEY (business_unit, type)
);

CREATE TABLE holds (
    id              TEXT PRIMARY KEY,
    business_unit   TEXT NOT NULL,
    type            TEXT NOT NULL,
    provider        TEXT NOT NULL,
    reason          TEXT NOT NULL,
    by_installation BOOLEAN NOT NULL,
    created_at      BIGINT NOT NULL
);

CREATE TABLE ready (
    key           TEXT PRIMARY KEY,
    business_unit TEXT NOT NULL,
    lane          BIGINT NOT NULL,
    stage         TEXT NOT NULL,
    subject       TEXT NOT NULL,
    not_before    BIGINT NOT NULL, -- while leased, the end of the lease
    lease         TEXT NOT NULL,
    repeats       BIGINT NOT NULL,
    waits_for     TEXT
) WITHOUT ROWID;
CREATE INDEX ready_by_flow ON ready (business_unit, lane, not_before);
CREATE INDEX ready_by_condition ON ready (waits_for) WHERE waits_for IS NOT NULL;

-- The sum of a scope's uses.
CREATE TABLE allowances (
    scope TEXT PRIMARY KEY,
    used  BIGINT NOT NULL
) WITHOUT ROWID;

CREATE TABLE allowance_uses (
    id     TEXT PRIMARY KEY, -- the scope, a space, and the holder
    scope  TEXT NOT NULL,
    weight BIGINT NOT NULL,
    until  BIGINT NOT NULL
) WITHOUT ROWID;
CREATE INDEX allowance_uses_by_end ON allowance_uses (scope, until);

-- A digest is kept until it has become a notification.
CREATE TABLE digests (
    id        TEXT PRIMARY KEY,
    group_id  TEXT NOT NULL,
    due_at    BIGINT NOT NULL,
    max_items BIGINT NOT NULL,
    sealed    BOOLEAN NOT NULL
) WITHOUT ROWID;
CREATE UNIQUE INDEX digests_open ON digests (group_id) WHERE NOT sealed;

CREATE TABLE digest_items (
    message    TEXT PRIMARY KEY,
    digest     TEXT NOT NULL,
    at         BIGINT NOT NULL, -- microseconds
    expires_at BIGINT NOT NULL
) WITHOUT ROWID;
CREATE INDEX digest_items_in_order ON digest_items (digest, at, message);

CREATE TABLE blobs (
    name    TEXT PRIMARY KEY,
    kept_at BIGINT NOT NULL, -- when a writer last relied on a shared one
    content BLOB NOT NULL
);

CREATE TABLE notifications (
    id            TEXT PRIMARY KEY,
    business_unit TEXT NOT NULL,
    type          TEXT NOT NULL,
    source        TEXT NOT NULL,
    cause         TEXT NOT NULL,
    input_hash    TEXT NOT NULL,
    sensitive     BOOLEAN NOT NULL,
    lane          BIGINT NOT NULL,
    created_at    BIGINT NOT NULL, -- microseconds
    send_at       BIGINT NOT NULL,
    phase         TEXT NOT NULL,
    reason        TEXT NOT NULL,
    detail        TEXT NOT NULL,
    chunks        BIGINT NOT NULL,
    messages      BIGINT NOT NULL,
    request       TEXT -- JSON, until the notification is planned or skipped
);
CREATE INDEX notifications_unplanned ON notifications (created_at) WHERE request IS NOT NULL;
CREATE INDEX notifications_unsent ON notifications (business_unit, created_at, id) WHERE reason <> '';
CREATE INDEX notifications_unsent_by_source ON notifications (source, business_unit, created_at, id) WHERE reason <> '';

-- Rows lie in the order of insertion. An id begins with its notification or campaign and its chunk, so its index serves both.
-- No indexed column changes on the way from created to sent, which keeps claims and results cheap.
CREATE TABLE messages (
    seq                 INTEGER PRIMARY KEY,
    id                  TEXT NOT NULL UNIQUE,
    business_unit       TEXT NOT NULL,
    type                TEXT NOT NULL,
    recipient           TEXT NOT NULL,
    source              TEXT NOT NULL, -- empty in a campaign, which the id names
    channel             TEXT NOT NULL,
    template            TEXT NOT NULL,
    locale              TEXT NOT NULL,
    address             TEXT NOT NULL,
    created_at          BIGINT NOT NULL,
    position            BIGINT NOT NULL,
    in_directory        BOOLEAN NOT NULL,
    sensitive           BOOLEAN NOT NULL,
    version             BIGINT NOT NULL,
    status              TEXT NOT NULL,
    reason              TEXT NOT NULL,
    detail              TEXT NOT NULL,
    provider            TEXT NOT NULL,
    provider_message_id TEXT NOT NULL,
    possible_duplicate  BOOLEAN NOT NULL,
    updated_at          BIGINT NOT NULL,
    due_at              BIGINT NOT NULL,
    attempts            TEXT NOT NULL, -- a line for each, with tabs between its fields
    unknowns            BIGINT NOT NULL,
    deferrals           BIGINT NOT NULL,
    deferred_at         BIGINT NOT NULL,
    exception           TEXT -- the status again, when it is off the usual way
);
CREATE INDEX messages_by_unit ON messages (business_unit);
CREATE INDEX messages_by_source ON messages (source) WHERE source <> '';
CREATE INDEX messages_by_exception ON messages (exception) WHERE exception IS NOT NULL;

-- People come in no order, so in one large index each message would dirty a page of its own.
-- These are cut into segments of 4,096 messages: a write stays within the last, and a look-up probes each.
CREATE INDEX messages_by_recipient ON messages (seq >> 12, recipient);
CREATE INDEX messages_by_address ON messages (seq >> 12, lower(address));

-- The messages of one segment of 4,096, as last counted from their rows.
CREATE TABLE rollups (
    segment       BIGINT NOT NULL,
    business_unit TEXT NOT NULL,
    at            BIGINT NOT NULL, -- the quarter of an hour in which they were created
    topic         TEXT NOT NULL, -- the type, or the campaign
    channel       TEXT NOT NULL,
    status        TEXT NOT NULL,
    reason        TEXT NOT NULL,
    is_open       BOOLEAN NOT NULL,
    messages      BIGINT NOT NULL
);
CREATE INDEX rollups_by_segment ON rollups (segment);
CREATE INDEX rollups_by_unit ON rollups (business_unit, at);
CREATE INDEX rollups_open ON rollups (business_unit, at) WHERE is_open;

-- A segment that may be written to until a time, and must be counted again after it.
CREATE TABLE rollup_notices (
    segment BIGINT NOT NULL,
    until   BIGINT NOT NULL,
    chunk   TEXT NOT NULL, -- what the segment stands for, when messages are kept elsewhere
    PRIMARY KEY (segment, until)
) WITHOUT ROWID;

CREATE TABLE receipts (
    id                  TEXT PRIMARY KEY,
    message             TEXT NOT NULL, -- empty for one about an address alone
    claim               TEXT NOT NULL,
    provider            TEXT NOT NULL,
    provider_message_id TEXT NOT NULL,
    event               TEXT NOT NULL,
    progress            TEXT NOT NULL,
    detail              TEXT NOT NULL,
    at                  BIGINT NOT NULL,
    received_at         BIGINT NOT NULL
);
CREATE INDEX receipts_by_message ON receipts (message, at);

CREATE TABLE sms_ledger (
    id                  TEXT PRIMARY KEY,
    accepted_at         BIGINT NOT NULL,
    business_unit       TEXT NOT NULL,
    message             TEXT NOT NULL,
    claim               TEXT NOT NULL,
    type                TEXT NOT NULL,
    address             TEXT NOT NULL,
    provider            TEXT NOT NULL,
    provider_message_id TEXT NOT NULL,
    segments            BIGINT NOT NULL,
    price               BIGINT NOT NULL, -- millionths
    currency            TEXT NOT NULL -- empty until the price is known
);
CREATE INDEX sms_by_time ON sms_ledger (accepted_at, id);
CREATE INDEX sms_by_unit ON sms_ledger (business_unit, accepted_at, id, currency, segments, price); -- with all that the totals read
CREATE INDEX sms_by_message ON sms_ledger (message);

CREATE TABLE suppressions (
    id            TEXT PRIMARY KEY,
    address       TEXT NOT NULL,
    reason        TEXT NOT NULL,
    business_unit TEXT NOT NULL,
    everywhere    BOOLEAN NOT NULL,
    detail        TEXT NOT NULL,
    message       TEXT NOT NULL,
    created_at    BIGINT NOT NULL
);
CREATE INDEX suppressions_by_address ON suppressions (address);
CREATE INDEX suppressions_by_time ON suppressions (created_at, id);
CREATE INDEX suppressions_by_unit ON suppressions (business_unit, created_at, id);

CREATE TABLE opt_outs (
    business_unit TEXT NOT NULL,
    recipient     TEXT NOT NULL,
    category      TEXT NOT NULL,
    channel       TEXT NOT NULL,
    address       TEXT NOT NULL,
    created_at    BIGINT NOT NULL,
    PRIMARY KEY (business_unit, recipient, category, channel, address)
) WITHOUT ROWID;
CREATE INDEX opt_outs_by_address ON opt_outs (business_unit, address) WHERE address <> '';

CREATE TABLE secrets (
    name       TEXT NOT NULL,
    version    BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    value      BLOB NOT NULL,
    PRIMARY KEY (name, version)
);

CREATE TABLE bookmarks (
    scan        TEXT PRIMARY KEY,
    place       TEXT NOT NULL,
    finished_at BIGINT NOT NULL
) WITHOUT ROWID;

CREATE TABLE logins (
    user_id TEXT NOT NULL,
    ref     TEXT NOT NULL,
    PRIMARY KEY (user_id, ref)
) WITHOUT ROWID;

CREATE TABLE banners (
    id            TEXT PRIMARY KEY,
    business_unit TEXT NOT NULL, -- empty for all
    starts_at     BIGINT NOT NULL,
    ends_at       BIGINT NOT NULL,
    body          TEXT NOT NULL -- JSON
);
CREATE INDEX banners_by_unit ON banners (business_unit, ends_at);

CREATE TABLE dismissals (
    banner TEXT NOT NULL,
    reader TEXT NOT NULL, -- portal:login
    PRIMARY KEY (banner, reader)
) WITHOUT ROWID;

CREATE TABLE inbox (
    id            TEXT PRIMARY KEY, -- the partition key, a unit separator, and the row key
    partition_key TEXT NOT NULL,
    age           BIGINT NOT NULL, -- created_at counted down
    created_at    BIGINT NOT NULL, -- microseconds
    month         BIGINT NOT NULL DEFAULT 0, -- yyyymm; 0 keeps it out of the retention index until the backfill
    version       BIGINT NOT NULL,
    read_at       BIGINT NOT NULL,
    archived_at   BIGINT NOT NULL,
    saved_at      BIGINT NOT NULL,
    replied_at    BIGINT NOT NULL,
    business_unit TEXT NOT NULL,
    site          TEXT NOT NULL,
    account       TEXT NOT NULL,
    category      TEXT NOT NULL,
    legacy        BOOLEAN NOT NULL,
    type          TEXT NOT NULL,
    source        TEXT NOT NULL,
    record        TEXT NOT NULL,
    title         TEXT NOT NULL,
    preview       TEXT NOT NULL,
    action_url    TEXT NOT NULL,
    body          TEXT NOT NULL,
    extras        TEXT NOT NULL, -- JSON
    hash          TEXT NOT NULL,
    reply         TEXT NOT NULL
);
CREATE INDEX inbox_listed ON inbox (partition_key, age, id) WHERE archived_at = 0;
CREATE INDEX inbox_unread ON inbox (partition_key, age, id) WHERE archived_at = 0 AND read_at = 0;
CREATE INDEX inbox_saved ON inbox (partition_key, age, id) WHERE saved_at <> 0;
CREATE INDEX inbox_archived ON inbox (partition_key, age, id) WHERE archived_at <> 0;
CREATE INDEX inbox_replied ON inbox (replied_at, id) WHERE replied_at <> 0;
CREATE INDEX inbox_legacy ON inbox (business_unit, source) WHERE legacy;
CREATE INDEX inbox_retention ON inbox (month, created_at) WHERE saved_at = 0 AND month > 0;
CREATE INDEX inbox_by_body ON inbox (substr(body, 8, 12));

-- One for each narrowing that a partition's messages have. Triggers change them with the messages.
CREATE TABLE inbox_counters (
    partition_key TEXT NOT NULL,
    business_unit TEXT NOT NULL,
    site          TEXT NOT NULL,
    account       TEXT NOT NULL,
    unread        BIGINT NOT NULL,
    PRIMARY KEY (partition_key, business_unit, site, account)
) WITHOUT ROWID;

-- +goose StatementBegin
CREATE TRIGGER inbox_inserted AFTER INSERT ON inbox WHEN new.read_at = 0 AND new.archived_at = 0 BEGIN
    INSERT INTO inbox_counters VALUES (new.partition_key, new.business_unit, new.site, new.account, 1)
    ON CONFLICT DO UPDATE SET unread = unread + 1;
END;
CREATE TRIGGER inbox_updated AFTER UPDATE OF read_at, archived_at ON inbox BEGIN
    INSERT INTO inbox_counters VALUES (new.partition_key, new.business_unit, new.site, new.account,
        (new.read_at = 0 AND new.archived_at = 0) - (old.read_at = 0 AND old.archived_at = 0))
    ON CONFLICT DO UPDATE SET unread = unread + excluded.unread;
END;
CREATE TRIGGER inbox_deleted AFTER DELETE ON inbox WHEN old.read_at = 0 AND old.archived_at = 0 BEGIN
    UPDATE inbox_counters SET unread = unread - 1
    WHERE (partition_key, business_unit, site, account) = (old.partition_key, old.business_unit, old.site, old.account);
END;
-- +goose StatementEnd

CREATE TABLE events (
    id            TEXT PRIMARY KEY,
    version       BIGINT NOT NULL,
    business_unit TEXT NOT NULL,
    received_at   BIGINT NOT NULL,
    parked        BOOLEAN NOT NULL,
    hash          TEXT NOT NULL,
    body          TEXT NOT NULL, -- JSON
    payload       TEXT NOT NULL -- JSON, until the event is processed
);
CREATE INDEX events_parked ON events (received_at, id) WHERE parked;

CREATE TABLE entities (
    entity      TEXT PRIMARY KEY, -- business unit, type and id, with unit separators between them
    stamp       TEXT NOT NULL,
    occurred_at BIGINT NOT NULL, -- microseconds
    site        TEXT NOT NULL,
    payload     TEXT NOT NULL -- JSON, or empty once it is deleted
);

CREATE TABLE history (
    entity    TEXT NOT NULL,
    stamp     TEXT NOT NULL,
    has_state BOOLEAN NOT NULL,
    body      TEXT NOT NULL, -- JSON
    payload   TEXT NOT NULL, -- JSON
    PRIMARY KEY (entity, stamp)
);

CREATE TABLE reminders (
    id            TEXT PRIMARY KEY,
    version       BIGINT NOT NULL,
    entity        TEXT NOT NULL,
    business_unit TEXT NOT NULL,
    due_at        BIGINT NOT NULL,
    status        TEXT NOT NULL,
    is_open       BOOLEAN NOT NULL,
    body          TEXT NOT NULL -- JSON
);
CREATE INDEX reminders_by_entity ON reminders (entity);
CREATE INDEX reminders_by_time ON reminders (due_at, id);
CREATE INDEX reminders_open ON reminders (due_at, id) WHERE is_open;
CREATE INDEX reminders_failed ON reminders (due_at, id) WHERE status = 'failed';

CREATE TABLE subscriptions (
    id            TEXT PRIMARY KEY,
    business_unit TEXT NOT NULL,
    body          TEXT NOT NULL -- JSON
);

CREATE TABLE report_runs (
    id            TEXT PRIMARY KEY,
    version       BIGINT NOT NULL,
    subscription  TEXT NOT NULL,
    business_unit TEXT NOT NULL,
    due_at        BIGINT NOT NULL,
    status        TEXT NOT NULL,
    body          TEXT NOT NULL -- JSON
);
CREATE INDEX runs_by_subscription ON report_runs (subscription, due_at, id);
CREATE INDEX runs_by_status ON report_runs (status, due_at, id);

CREATE TABLE users (
    email         TEXT PRIMARY KEY,
    password_hash TEXT NOT NULL, -- bcrypt
    subject       TEXT NOT NULL, -- at the identity provider
    body          TEXT NOT NULL -- JSON
);

CREATE TABLE tickets (
    id         TEXT PRIMARY KEY,
    email      TEXT NOT NULL,
    note       TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE audit_log (
    id            TEXT PRIMARY KEY,
    business_unit TEXT NOT NULL,
    body          TEXT NOT NULL -- JSON
);
CREATE INDEX audit_by_unit ON audit_log (business_unit, id);

CREATE TABLE webhook_deliveries (
    id            TEXT PRIMARY KEY,
    version       BIGINT NOT NULL,
    business_unit TEXT NOT NULL,
    endpoint      TEXT NOT NULL,
    event         TEXT NOT NULL,
    message       TEXT NOT NULL,
    occurred_at   BIGINT NOT NULL,
    status        TEXT NOT NULL,
    body          TEXT NOT NULL -- JSON
);
CREATE INDEX webhook_deliveries_by_time ON webhook_deliveries (occurred_at, id);
CREATE INDEX webhook_deliveries_by_unit ON webhook_deliveries (business_unit, occurred_at, id);
CREATE INDEX webhook_deliveries_by_status ON webhook_deliveries (status, occurred_at, id);
CREATE INDEX webhook_deliveries_by_message ON webhook_deliveries (message, occurred_at);

CREATE TABLE push_subscriptions (
    owner         TEXT NOT NULL, -- kind:id
    business_unit TEXT NOT NULL, -- empty for all
    id            TEXT NOT NULL, -- the SHA-256 of the endpoint
    login         TEXT NOT NULL,
    subscribed_at INTEGER NOT NULL,
    service       TEXT NOT NULL,
    endpoint      TEXT NOT NULL,
    p256dh        TEXT NOT NULL,
    auth          TEXT NOT NULL,
    PRIMARY KEY (owner, business_unit, id)
) WITHOUT ROWID;
CREATE INDEX push_subscriptions_by_id ON push_subscriptions (id);
