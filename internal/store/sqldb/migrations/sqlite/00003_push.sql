-- +goose Up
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
