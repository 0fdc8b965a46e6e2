package sqldb

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pressly/goose/v3"
)

//go:embed migrations
var migrations embed.FS

// engine is what differs between the databases.
type engine interface {
	// translate rewrites a statement's parameters, WANTED and SEGMENTED.
	translate(query string) string
	// eachWanted is DB.eachWanted.
	eachWanted(table, condition string) string
	// list encodes the parameter of WANTED.
	list(values []string) any
	query(ctx context.Context, query string, args []any) (*sql.Rows, error)
	// commit runs the statements in one transaction, and sets what each affected.
	commit(statements []*statement) error
	// begin starts a transaction. Release must be called once it has ended.
	begin(ctx context.Context) (tx *sql.Tx, release func(), err error)
	// execRows runs statements of rowQuery within a transaction. Those of different queries may be reordered.
	execRows(ctx context.Context, tx *sql.Tx, statements []*statement) error
	// room stands in for the attempts of a row that is yet to get its first.
	room() string
	// shared reports whether other processes may be writing too.
	shared() bool
	// faultOf returns ErrDiskFull, ErrDisk or ErrReadOnly for an error that stands for one, and else nil.
	faultOf(err error) error
	// checkRoom fails if the disk is seen to be full, though the database's own files may still have some room.
	checkRoom() error
	// scrub empties the files that may still hold what has been deleted.
	scrub(ctx context.Context) error
	// rest gives back the memory of caches.
	rest()
	close() error
}

// DB is an open database. Its methods return the stores.
type DB struct {
	engine       engine
	committer    *committer
	translations sync.Map
	notices      notices
	probe        writeProbe

	snapshot   atomic.Pointer[snapshot]
	touched    [buckets]atomic.Int64 // the revision at which each last was
	refreshing sync.Mutex
	refreshed  time.Time
	refreshErr error
}

func start(ctx context.Context, e engine) (*DB, error) {
	db := &DB{
		engine:    e,
		committer: startCommitter(e),
		notices:   notices{until: map[int64]time.Time{}, given: make(chan struct{}, 1)},
	}
	db.snapshot.Store(newSnapshot(-1, -1))
	if err := db.Ping(ctx); err != nil {
		_ = db.Close()
		return nil, err
	}
	return db, nil
}

func migrate(
	ctx context.Context,
	pool *sql.DB,
	dialect goose.Dialect,
	folder string,
	options ...goose.ProviderOption,
) error {
	files, err := fs.Sub(migrations, "migrations/"+folder)
	if err != nil {
		return err
	}
	options = append(options, goose.WithGoMigrations(upgradeTextsMigration()))
	provider, err := goose.NewProvider(dialect, pool, files, options...)
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrating the database: %w", err)
	}
	stored, known, err := provider.GetVersions(ctx)
	if err == nil && stored > known {
		return fmt.Errorf(
			"the database has format %d, and this version of Tidings knows up to %d: run a newer one",
			stored,
			known,
		)
	}
	return err
}

// Close finishes the writes under way and closes the database.
func (db *DB) Close() error {
	db.committer.stop()
	return db.engine.close()
}

// Scrub leaves no copy of deleted rows in SQLite's write-ahead log.
func (db *DB) Scrub(ctx context.Context) error { return db.engine.scrub(ctx) }

// ReleaseMemory empties the database's caches. It is for a server with nothing to do.
func (db *DB) ReleaseMemory() { db.engine.rest() }

func (db *DB) translate(query string) string {
	translated, ok := db.translations.Load(query)
	if !ok {
		translated = db.engine.translate(query)
		db.translations.Store(query, translated)
	}
	return translated.(string)
}

// eachWanted returns what follows FROM in a query that probes an index of a table, which may have an alias, for each
// wanted.value. Nothing may follow it, and the rows of different values come in no order.
func (db *DB) eachWanted(table, condition string) string {
	return db.engine.eachWanted(table, condition)
}

func (db *DB) statement(query string, args ...any) *statement {
	return &statement{query: db.translate(query), args: args}
}

// execFor runs a statement for each item, in one commit.
func execFor[T any](ctx context.Context, db *DB, items []T, statementOf func(T) *statement) error {
	statements := make([]*statement, len(items))
	for i, item := range items {
		statements[i] = statementOf(item)
	}
	return db.exec(ctx, statements...)
}
