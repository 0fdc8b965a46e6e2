package sqldb

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"github.com/tidings/tidings/internal/automation/event"
	"github.com/tidings/tidings/internal/lib/page"
)

type eventStore struct{ db *DB }

// Events returns the record store of events.
func (db *DB) Events() event.Store { return eventStore{db} }

var (
	insertEvent = rowInsert{
		table:      "events",
		columns:    `id, version, business_unit, received_at, parked, hash, body, payload`,
		values:     `?, 1, ?, ?, false, ?, ?, ?`,
		onConflict: `DO NOTHING`,
		key:        "id",
	}.query()
	advanceEvent = rowUpdate{
		table: "events",
		set:   `version = version + 1, parked = ?, body = ?, payload = CASE WHEN ? THEN '' ELSE payload END`,
		where: `id = ? AND version = ?`,
	}.query()
)

func scanEvent(rows *sql.Rows) (*event.Record, error) {
	r := &event.Record{}
	return r, rows.Scan(&r.Version, &r.Hash, jsonColumn{r}, jsonColumn{&r.Payload})
}

func (s eventStore) Ensure(ctx context.Context, records []*event.Record) error {
	statements := make([]*statement, len(records))
	for i, r := range records {
		statements[i] = s.db.row(
			insertEvent,
			r.Key,
			r.BusinessUnit,
			millis(r.ReceivedAt),
			r.Hash,
			jsonText(r),
			objectText(r.Payload),
		)
	}
	inserted, err := s.db.execEach(ctx, statements)
	for i := range inserted {
		if inserted[i] {
			records[i].Version = 1
		}
	}
	return err
}

func (s eventStore) Get(ctx context.Context, keys []string) (map[string]*event.Record, error) {
	found, err := selectWanted(
		ctx,
		s.db,
		scanEvent,
		`SELECT version, hash, body, payload FROM `+s.db.eachWanted("events e", `e.id = wanted.value`),
		keys,
	)
	return indexBy(found, func(r *event.Record) string { return r.Key }), err
}

func (s eventStore) Advance(ctx context.Context, records []*event.Record) ([]bool, error) {
	statements := make([]*statement, len(records))
	for i, r := range records {
		statements[i] = s.db.row(
			advanceEvent,
			r.Status == event.Parked,
			jsonText(r),
			r.Status == event.Processed,
			r.Key,
			r.Version,
		)
	}
	return s.db.execEach(ctx, statements)
}

func (s eventStore) Parked(ctx context.Context, unit string, p page.Request) (page.Of[*event.Record], error) {
	conditions, args := equalTo("business_unit", unit)
	return selectByTime(
		ctx,
		s.db,
		p,
		scanEvent,
		func(r *event.Record) string { return timedPosition(r.ReceivedAt, r.Key) },
		`SELECT version, hash, body, '' FROM events`,
		"received_at DESC",
		append(conditions, "parked"),
		args,
	)
}

func (s eventStore) Expire(ctx context.Context, before time.Time, after string, limit int) (next string, err error) {
	found, err := selectAll(
		ctx,
		s.db,
		scanEvent,
		`SELECT version, hash, body, '' FROM events WHERE id > ? ORDER BY id LIMIT ?`,
		after,
		limit,
	)
	if err != nil {
		return "", err
	}
	if len(found) == limit {
		next = found[limit-1].Key
	}
	old := slices.DeleteFunc(
		found,
		func(r *event.Record) bool { return r.Status != event.Processed || !r.ReceivedAt.Before(before) },
	)
	return next, execFor(ctx, s.db, old, func(r *event.Record) *statement {
		return s.db.statement(`DELETE FROM events WHERE id = ?`, r.Key)
	})
}

func (s eventStore) Rewrite(ctx context.Context, r *event.Record) (bool, error) {
	return s.db.execOne(
		ctx,
		`UPDATE events SET version = version + 1, parked = ?, body = ?, payload = ? WHERE id = ? AND version = ?`,
		r.Status == event.Parked,
		jsonText(r),
		objectText(r.Payload),
		r.Key,
		r.Version,
	)
}

func (s eventStore) Walk(ctx context.Context, after string, limit int) (found []*event.Record, next string, err error) {
	found, err = selectAll(
		ctx,
		s.db,
		scanEvent,
		`SELECT version, hash, body, payload FROM events WHERE id > ? ORDER BY id LIMIT ?`,
		after,
		limit,
	)
	if len(found) == limit {
		next = found[limit-1].Key
	}
	return found, next, err
}
