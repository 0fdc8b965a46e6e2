-- +goose Up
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
