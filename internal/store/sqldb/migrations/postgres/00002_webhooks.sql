-- +goose Up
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
