-- +goose Up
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
