package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidings/tidings/internal/work"
)

type readyStore struct{ db *DB }

// Ready returns the store of the ready list.
func (db *DB) Ready() work.Store { return readyStore{db} }

var (
	itemRow = rowInsert{
		table:      "ready",
		columns:    `key, flow, lane, stage, subject, not_before, lease, repeats, waits_for`,
		values:     `?, ?, ?, ?, ?, ?, ?, 0, ?`,
		onConflict: `DO NOTHING`,
		key:        "key",
	}
	insertItem = itemRow.query()
	leaseItem  = rowUpdate{
		table: "ready",
		set:   `lease = ?, not_before = ?, waits_for = NULL`,
		where: `key = ? AND lease = ? AND not_before = ?`,
	}.query()
	postponeItem = rowUpdate{
		table: "ready",
		set:   `stage = ?, subject = ?, not_before = ?, lease = '', repeats = ?, waits_for = ?`,
		where: `key = ? AND lease = ?`,
	}.query()
	deleteItem = rowDelete{table: "ready", where: `key = ? AND lease = ?`}.query()
)

func (s readyStore) Add(ctx context.Context, items []work.Item) error {
	return execFor(ctx, s.db, items, func(item work.Item) *statement { return s.db.row(insertItem, itemValues(item)...) })
}

func itemValues(item work.Item) []any {
	return []any{
		item.Key,
		flowText(item.Flow),
		int(item.Lane),
		string(item.Stage),
		item.Subject,
		millis(item.NotBefore),
		item.Lease,
		nullIfEmpty(item.WaitsFor),
	}
}

func flowText(f work.Flow) string {
	return f.Unit + "\t" + strconv.Itoa(int(f.Lane)) + "\t" + f.Line
}

func parseFlow(text string) (work.Flow, error) {
	unit, rest, _ := strings.Cut(text, "\t")
	digits, line, _ := strings.Cut(rest, "\t")
	lane, err := strconv.Atoi(digits)
	return work.Flow{Unit: unit, Lane: work.Lane(lane), Line: line}, err
}

// Survey hops along the index from one flow to the next, so its cost does not grow with the backlog.
func (s readyStore) Survey(ctx context.Context) (map[work.Flow]time.Time, error) {
	found, err := selectAll(ctx, s.db, scanPair[int64], `WITH RECURSIVE flows(id) AS (
			SELECT min(flow) FROM ready
			UNION ALL SELECT (SELECT min(flow) FROM ready WHERE flow > flows.id) FROM flows WHERE id IS NOT NULL)
		SELECT id, (SELECT min(not_before) FROM ready WHERE flow = flows.id) FROM flows WHERE id IS NOT NULL`)
	if err != nil {
		return nil, err
	}
	earliest := make(map[work.Flow]time.Time, len(found))
	for _, row := range found {
		flow, err := parseFlow(row.key)
		if err != nil {
			return nil, err
		}
		earliest[flow] = time.UnixMilli(row.value)
	}
	return earliest, nil
}

// Lease reads first and then takes each row only as it was read, so that no read holds up the writer.
func (s readyStore) Lease(
	ctx context.Context,
	wanted map[work.Flow]int,
	lease string,
	now, until time.Time,
	stages ...work.Stage,
) ([]work.Item, error) {
	ofStages, named := "", []any(nil)
	for _, stage := range stages {
		ofStages = "stage IN (?" + strings.Repeat(", ?", len(named)) + ") AND "
		named = append(named, string(stage))
	}
	var due []work.Item
	// Processes that took the flows in different orders would deadlock.
	inOrder := func(a, b work.Flow) int { return cmp.Compare(flowText(a), flowText(b)) }
	for _, flow := range slices.SortedFunc(maps.Keys(wanted), inOrder) {
		items, err := selectAll(ctx, s.db, func(rows *sql.Rows) (work.Item, error) {
			item := work.Item{Flow: flow}
			err := rows.Scan(
				&item.Key,
				&item.Stage,
				&item.Subject,
				timeColumn{&item.NotBefore},
				&item.Lease,
				&item.Repeats,
				&item.WaitsFor,
			)
			return item, err
		}, `SELECT key, stage, subject, not_before, lease, repeats, coalesce(waits_for, '') FROM ready
			WHERE `+ofStages+`flow = ? AND not_before <= ? ORDER BY not_before LIMIT (?)`,
			append(slices.Clone(named), flowText(flow), millis(now), wanted[flow])...)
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
		return s.db.statement(
			`UPDATE ready SET not_before = ? WHERE key = ? AND lease = ?`,
			millis(until),
			item.Key,
			item.Lease,
		)
	})
}

func (s readyStore) Leases(ctx context.Context, keys []string, now time.Time) (map[string]string, error) {
	found, err := selectWanted(
		ctx,
		s.db,
		scanPair[string],
		`SELECT r.key, r.lease FROM `+
			s.db.eachWanted("ready r", `r.key = wanted.value AND r.lease <> '' AND r.not_before > ?`),
		keys,
		millis(now),
	)
	return mapOf[string](found), err
}

func (s readyStore) Finish(ctx context.Context, done, postponed []work.Item) error {
	var statements []*statement
	for _, item := range done {
		statements = append(statements, s.db.row(deleteItem, item.Key, item.Lease))
	}
	for _, item := range postponed {
		statements = append(statements, s.db.row(
			postponeItem,
			string(item.Stage),
			item.Subject,
			millis(item.NotBefore),
			item.Repeats,
			nullIfEmpty(item.WaitsFor),
			item.Key,
			item.Lease,
		))
	}
	return s.db.exec(ctx, statements...)
}

// Wake begins with the first lane, and there with the rows that have waited longest, so that a probe is not always the same message.
func (s readyStore) Wake(ctx context.Context, condition string, limit int, now time.Time) error {
	const wake = `UPDATE ready SET not_before = ?, repeats = 0, waits_for = NULL WHERE waits_for IS NOT NULL AND key IN (SELECT key FROM ready WHERE `
	if condition == "" {
		return s.db.exec(ctx, s.db.statement(wake+`waits_for IS NOT NULL AND repeats > 0 LIMIT ?)`, millis(now), limit))
	}
	return s.db.exec(
		ctx,
		s.db.statement(wake+`waits_for = ? ORDER BY lane, repeats DESC, random() LIMIT ?)`, millis(now), condition, limit),
	)
}
