package sqldb

import (
	"context"
	"time"
)

// A backup has the first mark until a server starts on it, and from then on the second.
const (
	backupMark  = "backup"
	restoreMark = "restore"
)

// Restore is a database's return to an earlier state.
type Restore struct {
	At time.Time
	// BackupAt is zero for a backup that another tool made.
	BackupAt time.Time
}

// RecordRestore notes that the database is restored as of now, if it is marked as a backup or is declared to be one. Else it returns nil.
func (db *DB) RecordRestore(ctx context.Context, declared bool) (*Restore, error) {
	backupAt, err := db.timeOfMark(ctx, backupMark)
	if err != nil || (backupAt.IsZero() && !declared) {
		return nil, err
	}
	restore := &Restore{At: time.Now().UTC(), BackupAt: backupAt}
	return restore, db.change(ctx, func(t *transaction) {
		t.exec(`DELETE FROM marks WHERE name = ?`, backupMark)
		t.exec(setMark, restoreMark, millis(restore.At))
	})
}

// RestoredAt returns the time of the latest restore, or zero.
func (db *DB) RestoredAt(ctx context.Context) (time.Time, error) {
	return cached(db, [4]string{restoreMark}, func() (time.Time, error) { return db.timeOfMark(ctx, restoreMark) })
}
