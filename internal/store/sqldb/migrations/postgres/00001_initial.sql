-- +goose Up
-- Times are Unix milliseconds, and 0 means none. Keys are compared as bytes, whatever the database's locale.

CREATE TABLE marks (
    name  TEXT COLLATE "C" PRIMARY KEY,
    value BIGINT NOT NULL
);
INSERT INTO marks VALUES ('revision', 0);

CREATE TABLE business_units (
    id            TEXT COLLATE "C" PRIMARY KEY,
    name          TEXT COLLATE "C" NOT NULL,
    time_zone     TEXT NOT NULL,
    locale        TEXT NOT NULL,
    region        TEXT NOT NULL,
    sender        TEXT NOT NULL,
    contact_email TEXT NOT NULL,
    quiet_hours   TEXT NOT NULL, -- JSON, or empty
    sms_budget    BIGINT
);
INSERT INTO business_units VALUES ('default', 'default', 'UTC', '', '', '', '', '', NULL);

CREATE TABLE sites (
    business_unit TEXT COLLATE "C" NOT NULL,
    id            TEXT COLLATE "C" NOT NULL,
    name          TEXT COLLATE "C" NOT NULL,
    contact_email TEXT NOT NULL,
    PRIMARY KEY (business_unit, id)
);

CREATE TABLE recipients (
    ref        TEXT COLLATE "C" PRIMARY KEY, -- kind:id
    name       TEXT NOT NULL,
    email      TEXT COLLATE "C" NOT NULL,
    phone      TEXT COLLATE "C" NOT NULL,
    locale     TEXT NOT NULL,
    time_zone  TEXT NOT NULL,
    active     BOOLEAN NOT NULL,
    attributes TEXT NOT NULL, -- JSON
    details    TEXT NOT NULL, -- JSON: logins, business units, sites, links
    words      TEXT COLLATE "C" NOT NULL, -- what a search looks through, without case or accents
    facets     TEXT COLLATE "C" NOT NULL, -- sites and attributes, for filters
    quiet_hours TEXT NOT NULL -- JSON, or empty
);
CREATE INDEX recipients_by_email ON recipients (lower(email)) WHERE email <> '';
CREATE INDEX recipients_by_phone ON recipients (phone) WHERE phone <> '';

CREATE TABLE memberships (
    business_unit TEXT COLLATE "C" NOT NULL,
    ref           TEXT COLLATE "C" NOT NULL,
    active        BOOLEAN NOT NULL,
    PRIMARY KEY (business_unit, ref)
);

CREATE TABLE contact_groups (
    business_unit TEXT COLLATE "C" NOT NULL,
    id            TEXT COLLATE "C" NOT NULL,
    name          TEXT NOT NULL,
    PRIMARY KEY (business_unit, id)
);

CREATE TABLE group_members (
    business_unit TEXT COLLATE "C" NOT NULL,
    group_id      TEXT COLLATE "C" NOT NULL,
    ref           TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (business_unit, group_id, ref)
);

CREATE TABLE imports (
    id    TEXT COLLATE "C" PRIMARY KEY,
    done  BIGINT NOT NULL, -- the last row that was dealt with
    ended BOOLEAN NOT NULL,
    body  TEXT NOT NULL -- JSON
);

CREATE TABLE import_rejections (
    import     TEXT COLLATE "C" NOT NULL,
    row_number BIGINT NOT NULL,
    reason     TEXT NOT NULL,
    PRIMARY KEY (import, row_number)
);

CREATE TABLE campaigns (
    id            TEXT COLLATE "C" PRIMARY KEY,
    business_unit TEXT COLLATE "C" NOT NULL,
    state         TEXT NOT NULL,
    body          TEXT NOT NULL -- JSON. Its texts and chosen recipients are blobs, named by their digests
);
CREATE INDEX campaigns_by_unit ON campaigns (business_unit, id);

-- The counts of one chunk, as last recomputed from its messages.
CREATE TABLE campaign_tallies (
    campaign TEXT COLLATE "C" NOT NULL,
    chunk    BIGINT NOT NULL,
    version  BIGINT NOT NULL,
    expected BIGINT NOT NULL,
    pending  BIGINT NOT NULL,
    counts   TEXT NOT NULL, -- JSON
    at       BIGINT NOT NULL,
    PRIMARY KEY (campaign, chunk)
);

CREATE TABLE api_keys (
    id            TEXT COLLATE "C" PRIMARY KEY,
    hash          TEXT NOT NULL UNIQUE,
    name          TEXT COLLATE "C" NOT NULL,
    business_unit TEXT COLLATE "C" NOT NULL,
    created_at    BIGINT NOT NULL,
    revoked_at    BIGINT NOT NULL
);

CREATE TABLE catalog_entries (
    kind          TEXT NOT NULL,
    business_unit TEXT COLLATE "C" NOT NULL,
    key           TEXT COLLATE "C" NOT NULL,
    version       BIGINT NOT NULL,
    created_at    BIGINT NOT NULL,
    body          TEXT NOT NULL, -- JSON, or empty for a removal
    PRIMARY KEY (kind, business_unit, key, version)
);

CREATE TABLE settings (
    business_unit TEXT COLLATE "C" NOT NULL,
    type          TEXT NOT NULL,
    body          TEXT NOT NULL,
    PRIMARY KEY (business_unit, type)
);

CREATE TABLE holds (
    id              TEXT COLLATE "C" PRIMARY KEY,
    business_unit   TEXT COLLATE "C" NOT NULL,
    type            TEXT NOT NULL,
    provider        TEXT NOT NULL,
    reason          TEXT NOT NULL,
    by_installation BOOLEAN NOT NULL,
    created_at      BIGINT NOT NULL
);

CREATE TABLE ready (
    key           TEXT COLLATE "C" PRIMARY KEY,
    business_unit TEXT COLLATE "C" NOT NULL,
    lane          BIGINT NOT NULL,
    stage         TEXT NOT NULL,
    subject       TEXT NOT NULL,
    not_before    BIGINT NOT NULL, -- while leased, the end of the lease
    lease         TEXT NOT NULL,
    repeats       BIGINT NOT NULL,
    waits_for     TEXT COLLATE "C"
) WITH (autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_cost_delay = 0); -- its rows are short-lived
CREATE INDEX ready_by_flow ON ready (business_unit, lane, not_before);
CREATE INDEX ready_by_condition ON ready (waits_for) WHERE waits_for IS NOT NULL;

-- The sum of a scope's uses.
CREATE TABLE allowances (
    scope TEXT COLLATE "C" PRIMARY KEY,
    used  BIGINT NOT NULL
);

CREATE TABLE allowance_uses (
    id     TEXT COLLATE "C" PRIMARY KEY, -- the scope, a space, and the holder
    scope  TEXT COLLATE "C" NOT NULL,
    weight BIGINT NOT NULL,
    until  BIGINT NOT NULL
);
CREATE INDEX allowance_uses_by_end ON allowance_uses (scope, until);

-- A digest is kept until it has become a notification.
CREATE TABLE digests (
    id        TEXT COLLATE "C" PRIMARY KEY,
    group_id  TEXT COLLATE "C" NOT NULL,
    due_at    BIGINT NOT NULL,
    max_items BIGINT NOT NULL,
    sealed    BOOLEAN NOT NULL
);
CREATE UNIQUE INDEX digests_open ON digests (group_id) WHERE NOT sealed;

CREATE TABLE digest_items (
    message    TEXT COLLATE "C" PRIMARY KEY,
    digest     TEXT COLLATE "C" NOT NULL,
    at         BIGINT NOT NULL, -- microseconds
    expires_at BIGINT NOT NULL
);
CREATE INDEX digest_items_in_order ON digest_items (digest, at, message);

CREATE TABLE blobs (
    name    TEXT COLLATE "C" PRIMARY KEY,
    kept_at BIGINT NOT NULL, -- when a writer last relied on a shared one
    content BYTEA NOT NULL
);

CREATE TABLE notifications (
    id            TEXT COLLATE "C" PRIMARY KEY,
    business_unit TEXT COLLATE "C" NOT NULL,
    type          TEXT NOT NULL,
    source        TEXT COLLATE "C" NOT NULL,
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
    seq                 BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id                  TEXT COLLATE "C" NOT NULL UNIQUE,
    business_unit       TEXT COLLATE "C" NOT NULL,
    type                TEXT NOT NULL,
    recipient           TEXT COLLATE "C" NOT NULL,
    source              TEXT COLLATE "C" NOT NULL, -- empty in a campaign, which the id names
    channel             TEXT NOT NULL,
    template            TEXT NOT NULL,
    locale              TEXT NOT NULL,
    address             TEXT COLLATE "C" NOT NULL,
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
    exception           TEXT COLLATE "C" -- the status again, when it is off the usual way
) WITH (fillfactor = 50); -- room to update a row within its page
CREATE INDEX messages_by_unit ON messages (business_unit, seq);
CREATE INDEX messages_by_source ON messages (source, seq) WHERE source <> '';
CREATE INDEX messages_by_recipient ON messages (recipient);
CREATE INDEX messages_by_address ON messages (lower(address));
CREATE INDEX messages_by_exception ON messages (exception, seq) WHERE exception IS NOT NULL;

-- The messages of one segment of 4,096, as last counted from their rows.
CREATE TABLE rollups (
    segment       BIGINT NOT NULL,
    business_unit TEXT COLLATE "C" NOT NULL,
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
);

CREATE TABLE receipts (
    id                  TEXT COLLATE "C" PRIMARY KEY,
    message             TEXT COLLATE "C" NOT NULL, -- empty for one about an address alone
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
    id                  TEXT COLLATE "C" PRIMARY KEY,
    accepted_at         BIGINT NOT NULL,
    business_unit       TEXT COLLATE "C" NOT NULL,
    message             TEXT COLLATE "C" NOT NULL,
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
CREATE INDEX sms_by_unit ON sms_ledger (business_unit, accepted_at, id);
CREATE INDEX sms_by_message ON sms_ledger (message);

CREATE TABLE suppressions (
    id            TEXT COLLATE "C" PRIMARY KEY,
    address       TEXT COLLATE "C" NOT NULL,
    reason        TEXT NOT NULL,
    business_unit TEXT COLLATE "C" NOT NULL,
    everywhere    BOOLEAN NOT NULL,
    detail        TEXT NOT NULL,
    message       TEXT NOT NULL,
    created_at    BIGINT NOT NULL
);
CREATE INDEX suppressions_by_address ON suppressions (address);
CREATE INDEX suppressions_by_time ON suppressions (created_at, id);
CREATE INDEX suppressions_by_unit ON suppressions (business_unit, created_at, id);

CREATE TABLE opt_outs (
    business_unit TEXT COLLATE "C" NOT NULL,
    recipient     TEXT COLLATE "C" NOT NULL,
    category      TEXT COLLATE "C" NOT NULL,
    channel       TEXT COLLATE "C" NOT NULL,
    address       TEXT COLLATE "C" NOT NULL,
    created_at    BIGINT NOT NULL,
    PRIMARY KEY (business_unit, recipient, category, channel, address)
);
CREATE INDEX opt_outs_by_address ON opt_outs (business_unit, address) WHERE address <> '';

CREATE TABLE secrets (
    name       TEXT COLLATE "C" NOT NULL,
    version    BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    value      BYTEA NOT NULL,
    PRIMARY KEY (name, version)
);

CREATE TABLE bookmarks (
    scan        TEXT COLLATE "C" PRIMARY KEY,
    place       TEXT NOT NULL,
    finished_at BIGINT NOT NULL
);

CREATE TABLE logins (
    user_id TEXT COLLATE "C" NOT NULL,
    ref     TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (user_id, ref)
);

CREATE TABLE banners (
    id            TEXT COLLATE "C" PRIMARY KEY,
    business_unit TEXT COLLATE "C" NOT NULL, -- empty for all
    starts_at     BIGINT NOT NULL,
    ends_at       BIGINT NOT NULL,
    body          TEXT NOT NULL -- JSON
);
CREATE INDEX banners_by_unit ON banners (business_unit, ends_at);

CREATE TABLE dismissals (
    banner TEXT COLLATE "C" NOT NULL,
    reader TEXT COLLATE "C" NOT NULL, -- portal:login
    PRIMARY KEY (banner, reader)
);

CREATE TABLE inbox (
    id            TEXT COLLATE "C" PRIMARY KEY, -- the partition key, a unit separator, and the row key
    partition_key TEXT COLLATE "C" NOT NULL,
    age           BIGINT NOT NULL, -- created_at counted down
    created_at    BIGINT NOT NULL, -- microseconds
    month         BIGINT NOT NULL DEFAULT 0, -- yyyymm; 0 keeps it out of the retention index until the backfill
    version       BIGINT NOT NULL,
    read_at       BIGINT NOT NULL,
    archived_at   BIGINT NOT NULL,
    saved_at      BIGINT NOT NULL,
    replied_at    BIGINT NOT NULL,
    business_unit TEXT COLLATE "C" NOT NULL,
    site          TEXT COLLATE "C" NOT NULL,
    account       TEXT COLLATE "C" NOT NULL,
    category      TEXT NOT NULL,
    legacy        BOOLEAN NOT NULL,
    type          TEXT NOT NULL,
    source        TEXT COLLATE "C" NOT NULL,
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
    partition_key TEXT COLLATE "C" NOT NULL,
    business_unit TEXT COLLATE "C" NOT NULL,
    site          TEXT COLLATE "C" NOT NULL,
    account       TEXT COLLATE "C" NOT NULL,
    unread        BIGINT NOT NULL,
    PRIMARY KEY (partition_key, business_unit, site, account)
);

-- It runs once for a statement, and takes the counters in order, so that processes seldom deadlock.
-- +goose StatementBegin
CREATE FUNCTION count_unread() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO inbox_counters
    SELECT partition_key, business_unit, site, account, count(*) * TG_ARGV[0]::int FROM changed
    WHERE read_at = 0 AND archived_at = 0 GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4
    ON CONFLICT (partition_key, business_unit, site, account) DO UPDATE SET unread = inbox_counters.unread + excluded.unread;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER inbox_inserted AFTER INSERT ON inbox REFERENCING NEW TABLE AS changed EXECUTE FUNCTION count_unread('1');
CREATE TRIGGER inbox_updated_from AFTER UPDATE ON inbox REFERENCING OLD TABLE AS changed EXECUTE FUNCTION count_unread('-1');
CREATE TRIGGER inbox_updated_to AFTER UPDATE ON inbox REFERENCING NEW TABLE AS changed EXECUTE FUNCTION count_unread('1');
CREATE TRIGGER inbox_deleted AFTER DELETE ON inbox REFERENCING OLD TABLE AS changed EXECUTE FUNCTION count_unread('-1');

CREATE TABLE events (
    id            TEXT COLLATE "C" PRIMARY KEY,
    version       BIGINT NOT NULL,
    business_unit TEXT COLLATE "C" NOT NULL,
    received_at   BIGINT NOT NULL,
    parked        BOOLEAN NOT NULL,
    hash          TEXT NOT NULL,
    body          TEXT NOT NULL, -- JSON
    payload       TEXT NOT NULL -- JSON, until the event is processed
);
CREATE INDEX events_parked ON events (received_at, id) WHERE parked;

CREATE TABLE entities (
    entity      TEXT COLLATE "C" PRIMARY KEY, -- business unit, type and id, with unit separators between them
    stamp       TEXT COLLATE "C" NOT NULL,
    occurred_at BIGINT NOT NULL, -- microseconds
    site        TEXT NOT NULL,
    payload     TEXT NOT NULL -- JSON, or empty once it is deleted
);

CREATE TABLE history (
    entity    TEXT COLLATE "C" NOT NULL,
    stamp     TEXT COLLATE "C" NOT NULL,
    has_state BOOLEAN NOT NULL,
    body      TEXT NOT NULL, -- JSON
    payload   TEXT NOT NULL, -- JSON
    PRIMARY KEY (entity, stamp)
);

CREATE TABLE reminders (
    id            TEXT COLLATE "C" PRIMARY KEY,
    version       BIGINT NOT NULL,
    entity        TEXT COLLATE "C" NOT NULL,
    business_unit TEXT COLLATE "C" NOT NULL,
    due_at        BIGINT NOT NULL,
    status        TEXT COLLATE "C" NOT NULL,
    is_open       BOOLEAN NOT NULL,
    body          TEXT NOT NULL -- JSON
);
CREATE INDEX reminders_by_entity ON reminders (entity);
CREATE INDEX reminders_by_time ON reminders (due_at, id);
CREATE INDEX reminders_open ON reminders (due_at, id) WHERE is_open;
CREATE INDEX reminders_failed ON reminders (due_at, id) WHERE status = 'failed';

CREATE TABLE subscriptions (
    id            TEXT COLLATE "C" PRIMARY KEY,
    business_unit TEXT COLLATE "C" NOT NULL,
    body          TEXT NOT NULL -- JSON
);

CREATE TABLE report_runs (
    id            TEXT COLLATE "C" PRIMARY KEY,
    version       BIGINT NOT NULL,
    subscription  TEXT COLLATE "C" NOT NULL,
    business_unit TEXT COLLATE "C" NOT NULL,
    due_at        BIGINT NOT NULL,
    status        TEXT COLLATE "C" NOT NULL,
    body          TEXT NOT NULL -- JSON
);
CREATE INDEX runs_by_subscription ON report_runs (subscription, due_at, id);
CREATE INDEX runs_by_status ON report_runs (status, due_at, id);

CREATE TABLE users (
    email         TEXT COLLATE "C" PRIMARY KEY,
    password_hash TEXT NOT NULL, -- bcrypt
    subject       TEXT NOT NULL, -- at the identity provider
    body          TEXT NOT NULL -- JSON
);

CREATE TABLE tickets (
    id         TEXT COLLATE "C" PRIMARY KEY,
    email      TEXT COLLATE "C" NOT NULL,
    note       TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE audit_log (
    id            TEXT COLLATE "C" PRIMARY KEY,
    business_unit TEXT COLLATE "C" NOT NULL,
    body          TEXT NOT NULL -- JSON
);
CREATE INDEX audit_by_unit ON audit_log (business_unit, id);

CREATE TABLE webhook_deliveries (
    id            TEXT COLLATE "C" PRIMARY KEY,
    version       BIGINT NOT NULL,
    business_unit TEXT COLLATE "C" NOT NULL,
    endpoint      TEXT COLLATE "C" NOT NULL,
    event         TEXT COLLATE "C" NOT NULL,
    message       TEXT COLLATE "C" NOT NULL,
    occurred_at   BIGINT NOT NULL,
    status        TEXT COLLATE "C" NOT NULL,
    body          TEXT NOT NULL -- JSON
);
CREATE INDEX webhook_deliveries_by_time ON webhook_deliveries (occurred_at, id);
CREATE INDEX webhook_deliveries_by_unit ON webhook_deliveries (business_unit, occurred_at, id);
CREATE INDEX webhook_deliveries_by_status ON webhook_deliveries (status, occurred_at, id);
CREATE INDEX webhook_deliveries_by_message ON webhook_deliveries (message, occurred_at);

CREATE TABLE push_subscriptions (
    owner         TEXT COLLATE "C" NOT NULL, -- kind:id
    business_unit TEXT COLLATE "C" NOT NULL, -- empty for all
    id            TEXT COLLATE "C" NOT NULL, -- the SHA-256 of the endpoint
    login         TEXT COLLATE "C" NOT NULL,
    subscribed_at BIGINT NOT NULL,
    service       TEXT NOT NULL,
    endpoint      TEXT NOT NULL,
    p256dh        TEXT NOT NULL,
    auth          TEXT NOT NULL,
    PRIMARY KEY (owner, business_unit, id)
);
CREATE INDEX push_subscriptions_by_id ON push_subscriptions (id);
