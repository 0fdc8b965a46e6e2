package sqldb

import (
	"context"
	"fmt"
	"time"

	"github.com/tidings/tidings/internal/blob"
)

type blobStore struct{ db *DB }

// Blobs returns a blob store inside the database.
func (db *DB) Blobs() blob.Store { return blobStore{db} }

var blobRow = rowInsert{
	table:      "blobs",
	columns:    `name, kept_at, content`,
	values:     `?, 0, ?`,
	onConflict: `DO NOTHING`,
	key:        "name",
}

var insertBlob = blobRow.query()

// notNull keeps an empty file from being written as NULL.
func notNull(content []byte) []byte {
	if content == nil {
		return []byte{}
	}
	return content
}

func (s blobStore) Ensure(ctx context.Context, blobs []blob.Blob) ([][]byte, error) {
	statements := make([]*statement, len(blobs))
	for i, b := range blobs {
		statements[i] = s.db.row(insertBlob, b.Name, notNull(b.Content))
	}
	inserted, err := s.db.execEach(ctx, statements)
	if err != nil {
		return nil, err
	}
	var taken []string
	for i, b := range blobs {
		if !inserted[i] {
			taken = append(taken, b.Name)
		}
	}
	earlier, err := s.Get(ctx, taken)
	if err != nil {
		return nil, err
	}
	contents := make([][]byte, len(blobs))
	for i, b := range blobs {
		contents[i] = b.Content
		if !inserted[i] {
			var present bool
			contents[i], present = earlier[b.Name]
			if !present {
				return nil, fmt.Errorf("blob %s was deleted while it was being ensured", b.Name)
			}
		}
	}
	return contents, nil
}

func (s blobStore) Get(ctx context.Context, names []string) (map[string][]byte, error) {
	found, err := selectWanted(
		ctx,
		s.db,
		scanPair[[]byte],
		`SELECT b.name, b.content FROM `+s.db.eachWanted("blobs b", `b.name = wanted.value`),
		names,
	)
	return mapOf[string](found), err
}

func (s blobStore) Overwrite(ctx context.Context, b blob.Blob) error {
	return s.db.exec(ctx, s.db.statement(`UPDATE blobs SET content = ? WHERE name = ?`, notNull(b.Content), b.Name))
}

func (s blobStore) Delete(ctx context.Context, names []string) error {
	return execFor(
		ctx,
		s.db,
		names,
		func(name string) *statement { return s.db.statement(`DELETE FROM blobs WHERE name = ?`, name) },
	)
}

// The update comes first: after it, a sweep can no longer delete what the insert finds.
var (
	touchBlob = rowUpdate{
		table: "blobs",
		set:   `kept_at = ?`,
		where: `name = ?`,
	}.query()
	keepBlob = rowInsert{
		table:      "blobs",
		columns:    `name, kept_at, content`,
		onConflict: `DO NOTHING`,
		key:        "name",
	}.query()
	sweepBlob = rowDelete{table: "blobs", where: `name = ? AND kept_at < ?`}.query()
)

func (s blobStore) Keep(ctx context.Context, blobs []blob.Blob) error {
	statements := make([]*statement, 0, 2*len(blobs))
	now := millis(time.Now())
	for _, b := range blobs {
		statements = append(
			statements,
			s.db.row(touchBlob, now, b.Name),
			s.db.row(keepBlob, b.Name, now, notNull(b.Content)),
		)
	}
	return s.db.exec(ctx, statements...)
}

func (s blobStore) Names(ctx context.Context, prefix, after string, limit int) ([]string, error) {
	return selectAll(
		ctx,
		s.db,
		scanValue[string],
		`SELECT name FROM blobs WHERE name > ? AND name < ? ORDER BY name LIMIT ?`,
		max(prefix, after),
		prefix+"~",
		limit,
	)
}

func (s blobStore) DeleteUnkept(ctx context.Context, names []string, since time.Time) error {
	return execFor(ctx, s.db, names, func(name string) *statement { return s.db.row(sweepBlob, name, millis(since)) })
}
