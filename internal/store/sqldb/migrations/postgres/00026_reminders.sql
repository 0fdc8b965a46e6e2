-- +goose Up

-- No index names the status, and pages have room, so that a claim writes to no index.
ALTER TABLE reminders ADD COLUMN is_failed BOOLEAN NOT NULL DEFAULT FALSE, SET (fillfactor = 50);
UPDATE reminders SET is_failed = TRUE WHERE status = 'failed';
DROP INDEX reminders_failed;
CREATE INDEX reminders_failed ON reminders (due_at, id) WHERE is_failed;
