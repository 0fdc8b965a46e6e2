package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/tidings/tidings/internal/automation/entity"
	"github.com/tidings/tidings/internal/lib/input"
	"github.com/tidings/tidings/internal/lib/page"
)

type entityStore struct{ db *DB }

// Entities returns the store of snapshots and history.
func (db *DB) Entities() entity.Store { return entityStore{db} }

// objectText tells no object from an empty one.
func objectText(o input.Object) string {
	if o == nil {
		return ""
	}
	return jsonText(o)
}

func entityKeys(keys []entity.Key) []string {
	texts := make([]string, len(keys))
	for i, k := range keys {
		texts[i] = k.String()
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

// replacing makes an INSERT whose conflicts are updates. One commit may hold two for a row, which one statement cannot
// make, so of those that share the parameters in identity, only the first by precedence is made. The order also keeps
// processes from deadlocking.
func replacing(insert rowInsert, identity, precedence string) *rowQuery {
	query := insert.query()
	forEach := query.forEach
	query.forEach = func(source string) string {
		const winners = `(SELECT DISTINCT ON (%[1]s) * FROM %[2]s ORDER BY %[1]s, %[3]s) AS given`
		return forEach(fmt.Sprintf(winners, identity, source, precedence))
	}
	return query
}

var (
	putSnapshot = replacing(rowInsert{
		table:   "entities",
		columns: `entity, stamp, occurred_at, site, payload`,
		onConflict: `(entity) DO UPDATE SET stamp = excluded.stamp, occurred_at = excluded.occurred_at,
			site = excluded.site, payload = excluded.payload WHERE excluded.stamp > entities.stamp`,
		key: "entity",
	}, `p1 COLLATE "C"`, `p2 COLLATE "C" DESC, place`)
	putEntry = replacing(rowInsert{
		table:   "history",
		columns: `entity, stamp, has_state, body, payload`,
		onConflict: `(entity, stamp) DO UPDATE SET
			has_state = excluded.has_state, body = excluded.body, payload = excluded.payload`,
		key: "entity",
	}, `p1 COLLATE "C", p2 COLLATE "C"`, `place DESC`)
)

func (s entityStore) PutSnapshots(ctx context.Context, all []*entity.Snapshot) error {
	return execFor(ctx, s.db, all, func(e *entity.Snapshot) *statement {
		return s.db.row(putSnapshot, e.String(), e.Stamp, e.OccurredAt.UnixMicro(), e.Site, objectText(e.Payload))
	})
}

func (s entityStore) Snapshots(ctx context.Context, keys []entity.Key) (map[entity.Key]*entity.Snapshot, error) {
	found, err := selectWanted(ctx, s.db, func(rows *sql.Rows) (*entity.Snapshot, error) {
		var e entity.Snapshot
		var key string
		err := rows.Scan(&key, &e.Stamp, microsColumn{&e.OccurredAt}, &e.Site, jsonColumn{&e.Payload})
		e.Key = entity.ParseKey(key)
		return &e, err
	}, `SELECT entity, stamp, occurred_at, site, payload FROM `+
		s.db.eachWanted("entities", `entity = wanted.value`), entityKeys(keys))
	return indexBy(found, func(e *entity.Snapshot) entity.Key { return e.Key }), err
}

func (s entityStore) Keys(ctx context.Context, after entity.Key, limit int) ([]entity.Key, error) {
	return selectAll(ctx, s.db, func(rows *sql.Rows) (entity.Key, error) {
		text, err := scanValue[string](rows)
		return entity.ParseKey(text), err
	}, `SELECT entity FROM entities WHERE entity > ? AND entity < ? ORDER BY entity LIMIT ?`, after.String(), after.BusinessUnit+" ", limit)
}

func (s entityStore) PutEntries(ctx context.Context, all []*entity.Entry) error {
	return execFor(ctx, s.db, all, func(e *entity.Entry) *statement {
		hasState := e.Deleted || e.Payload != nil
		return s.db.row(putEntry, e.Entity.String(), e.Stamp, hasState, jsonText(e), objectText(e.Payload))
	})
}

func (s entityStore) Entries(ctx context.Context, k entity.Key, p page.Request) (page.Of[*entity.Entry], error) {
	before, err := p.Position()
	if err != nil {
		return page.Of[*entity.Entry]{}, err
	}
	return selectPage(
		ctx,
		s.db,
		p,
		func(rows *sql.Rows) (*entity.Entry, error) {
			e := &entity.Entry{Entity: k}
			return e, rows.Scan(&e.Stamp, jsonColumn{e}, jsonColumn{&e.Payload})
		},
		func(e *entity.Entry) string { return e.Stamp },
		`SELECT stamp, body, payload FROM history WHERE entity = ? AND stamp < ? ORDER BY stamp DESC`,
		k.String(),
		cmp.Or(before, "~"),
	)
}

func (s entityStore) StateBefore(ctx context.Context, k entity.Key, stamp string) (input.Object, error) {
	state, err := selectOne(
		ctx,
		s.db,
		scanJSON[input.Object],
		`SELECT payload FROM history WHERE entity = ? AND stamp < ? AND has_state ORDER BY stamp DESC LIMIT 1`,
		k.String(),
		stamp,
	)
	if state == nil {
		return nil, err
	}
	return *state, nil
}

func (s entityStore) Expire(ctx context.Context, stamp, after string, limit int) (next string, err error) {
	afterEntity, afterStamp, _ := strings.Cut(after, "\n")
	found, err := selectAll(
		ctx,
		s.db,
		scanPair[string],
		`SELECT entity, stamp FROM history WHERE (entity, stamp) > (?, ?) ORDER BY entity, stamp LIMIT ?`,
		afterEntity,
		afterStamp,
		limit,
	)
	if err != nil {
		return "", err
	}
	if len(found) == limit {
		next = found[limit-1].key + "\n" + found[limit-1].value
	}
	old := slices.DeleteFunc(found, func(entry pair[string]) bool { return entry.value >= stamp })
	return next, execFor(ctx, s.db, old, func(entry pair[string]) *statement {
		return s.db.statement(`DELETE FROM history WHERE entity = ? AND stamp = ?`, entry.key, entry.value)
	})
}

func (s entityStore) Erase(ctx context.Context, k entity.Key) error {
	return s.db.exec(
		ctx,
		s.db.statement(`UPDATE entities SET payload = '' WHERE entity = ?`, k.String()),
		s.db.statement(`DELETE FROM history WHERE entity = ?`, k.String()),
	)
}

func (s entityStore) ReplaceSnapshot(ctx context.Context, e *entity.Snapshot, stamp string) error {
	return s.db.exec(ctx, s.db.statement(
		`UPDATE entities SET stamp = ?, occurred_at = ?, site = ?, payload = ? WHERE entity = ? AND stamp = ?`,
		e.Stamp, e.OccurredAt.UnixMicro(), e.Site, objectText(e.Payload), e.String(), stamp))
}
