-- +goose Up

-- Reminders that are due at one instant lie in the order of their rows, which is the order in which they are handed
-- over. In the order of their ids, each would dirty a page of its own in each index.
DROP INDEX reminders_by_time;
DROP INDEX reminders_open;
DROP INDEX reminders_failed;
ALTER TABLE reminders ADD COLUMN is_failed BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE reminders SET is_failed = TRUE WHERE status = 'failed';
CREATE INDEX reminders_by_time ON reminders (due_at);
CREATE INDEX reminders_open ON reminders (due_at) WHERE is_open;
CREATE INDEX reminders_failed ON reminders (due_at) WHERE is_failed;
