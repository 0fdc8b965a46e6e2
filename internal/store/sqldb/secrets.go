package sqldb

import (
	"context"
	"crypto/rand"
	"slices"
)

// Secret returns the 64 random bytes that the installation keeps under a name, and makes them the first time.
func (db *DB) Secret(ctx context.Context, name string) ([]byte, error) {
	fresh := make([]byte, 64)
	rand.Read(fresh)
	if err := db.exec(ctx, db.statement(`INSERT INTO secrets VALUES (?, ?) ON CONFLICT DO NOTHING`, name, fresh)); err != nil {
		return nil, err
	}
	stored, err := selectAll(ctx, db, scanValue[[]byte], `SELECT value FROM secrets WHERE name = ?`, name)
	return slices.Concat(stored...), err
}
