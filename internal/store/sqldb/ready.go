package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidings/tidings/internal/work"
)

type readyStore struct{ db *DB }

// Ready returns the store of the ready list.
func (db *DB) Ready() work.Store { return readyStore{db} }

var (
	insertItem = &rowQuery{text: `INSERT INTO ready VALUES (?, ?, ?, ?, ?, ?, ?, 0, ?) ON CONFLICT DO NOTHING`, insertedKey: "key"}
	leaseItem  = &rowQuery{text: `UPDATE ready SET lease = ?, not_before = ?, waits_for = NULL WHERE key = ? AND lease = ? AND not_before = ?`}
	deleteItem = &rowQuery{text: `DELETE FROM ready WHERE key = ? AND lease = ?`}
)

func (s readyStore) Add(ctx context.Context, items []work.Item) error {
	return execFor(ctx, s.db, items, func(item work.Item) *statement {
		return s.db.row(insertItem,
			item.Key, item.Unit, int(item.Lane), string(item.Stage), item.Subject, millis(item.NotBefore), item.Lease, nullIfEmpty(item.WaitsFor))
	})
}

// Survey hops along the index from one business unit to the next, so its cost does not grow with the backlog.
func (s readyStore) Survey(ctx context.Context) (map[work.Flow]time.Time, error) {
	earliest := map[work.Flow]time.Time{}
	_, err := selectAll(ctx, s.db, func(rows *sql.Rows) (struct{}, error) {
		var flow work.Flow
		var ms sql.NullInt64
		err := rows.Scan(&flow.Unit, &flow.Lane, &ms)
		if ms.Valid {
			earliest[flow] = time.UnixMilli(ms.Int64)
		}
		return struct{}{}, err
	}, `WITH RECURSIVE
			units(id) AS (SELECT min(business_unit) FROM ready
				UNION ALL SELECT (SELECT min(business_unit) FROM ready WHERE business_unit > units.id) FROM units WHERE id IS NOT NULL),
			lanes(id) AS (SELECT 0 UNION ALL SELECT id + 1 FROM lanes WHERE id + 1 < ?)
		SELECT units.id, lanes.id, (SELECT min(not_before) FROM ready WHERE business_unit = units.id AND lane = lanes.id)
		FROM units CROSS JOIN lanes WHERE units.id IS NOT NULL`, work.Lanes)
	return earliest, err
}

// Lease reads first and then takes each row only as it was read, so that no read holds up the writer.
func (s readyStore) Lease(ctx context.Context, wanted map[work.Flow]int, lease string, now, until time.Time, stages ...work.Stage) ([]work.Item, error) {
	ofStages, named := "", []any(nil)
	for _, stage := range stages {
		ofStages, named = "stage IN (?"+strings.Repeat(", ?", len(named))+") AND ", append(named, string(stage))
	}
	var due []work.Item
	// Processes that took the flows in different orders would deadlock.
	inOrder := func(a, b work.Flow) int { return cmp.Or(cmp.Compare(a.Lane, b.Lane), cmp.Compare(a.Unit, b.Unit)) }
	for _, flow := range slices.SortedFunc(maps.Keys(wanted), inOrder) {
		items, err := selectAll(ctx, s.db, func(rows *sql.Rows) (work.Item, error) {
			item := work.Item{Flow: flow}
			err := rows.Scan(&item.Key, &item.Stage, &item.Subject, timeColumn{&item.NotBefore}, &item.Lease, &item.Repeats, &item.WaitsFor)
			return item, err
		}, `SELECT key, stage, subject, not_before, lease, repeats, coalesce(waits_for, '') FROM ready
			WHERE `+ofStages+`business_unit = ? AND lane = ? AND not_before <= ? ORDER BY not_before LIMIT (?)`,
			append(slices.Clone(named), flow.Unit, int(flow.Lane), millis(now), wanted[flow])...)
		if err != nil {
			return nil, err
		}
		due = append(due, items...)
	}
	statements := make([]*statement, len(due))
	for i, item := range due {
		statements[i] = s.db.row(leaseItem,
			lease, millis(until), item.Key, item.Lease, millis(item.NotBefore))
	}
	taken, err := s.db.execEach(ctx, statements)
	var leased []work.Item
	for i := range taken {
		if taken[i] {
			due[i].Lease = lease
			leased = append(leased, due[i])
		}
	}
	return leased, err
}

func (s readyStore) Renew(ctx context.Context, items []work.Item, until time.Time) error {
	return execFor(ctx, s.db, items, func(item work.Item) *statement {
		return s.db.statement(`UPDATE ready SET not_before = ? WHERE key = ? AND lease = ?`, millis(until), item.Key, item.Lease)
	})
}

func (s readyStore) Leases(ctx context.Context, keys []string, now time.Time) (map[string]string, error) {
	found, err := selectWanted(ctx, s.db, scanPair[string],
		`SELECT r.key, r.lease FROM WANTED CROSS JOIN ready r WHERE r.key = wanted.value AND r.lease <> '' AND r.not_before > ?`, keys, millis(now))
	return mapOf[string](found), err
}

func (s readyStore) Finish(ctx context.Context, done, postponed []work.Item) error {
	var statements []*statement
	for _, item := range done {
		statements = append(statements, s.db.row(deleteItem, item.Key, item.Lease))
	}
	for _, item := range postponed {
		statements = append(statements, s.db.statement(
			`UPDATE ready SET stage = ?, subject = ?, not_before = ?, lease = '', repeats = ?, waits_for = ? WHERE key = ? AND lease = ?`,
			string(item.Stage), item.Subject, millis(item.NotBefore), item.Repeats, nullIfEmpty(item.WaitsFor), item.Key, item.Lease))
	}
	return s.db.exec(ctx, statements...)
}

// Wake begins with the first lane, and there with the rows that have waited longest, so that a probe is not always the same message.
func (s readyStore) Wake(ctx context.Context, condition string, limit int, now time.Time) error {
	const wake = `UPDATE ready SET not_before = ?, repeats = 0, waits_for = NULL WHERE waits_for IS NOT NULL AND key IN (SELECT key FROM ready WHERE `
	if condition == "" {
		return s.db.exec(ctx, s.db.statement(wake+`waits_for IS NOT NULL AND repeats > 0 LIMIT ?)`, millis(now), limit))
	}
	return s.db.exec(ctx, s.db.statement(wake+`waits_for = ? ORDER BY lane, repeats DESC, random() LIMIT ?)`, millis(now), condition, limit))
}
