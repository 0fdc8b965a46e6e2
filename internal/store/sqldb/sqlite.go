package sqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/pressly/goose/v3"
	moderncsqlite "modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

const sqliteReaders = 4

// sqliteEngine has one writer and a pool of readers.
type sqliteEngine struct {
	folder                 string
	lock, writers, readers *sql.DB
	reads                  sync.Map // query to *sql.Stmt

	checkpoints *checkpointer

	writing sync.Mutex
	writer  *sql.Conn
	writes  map[string]driver.Stmt
	args    []driver.NamedValue
}

// OpenSQLite opens or makes the database in a folder, which one process may use at a time.
func OpenSQLite(ctx context.Context, folder string) (*DB, error) {
	e := &sqliteEngine{folder: folder, writes: map[string]driver.Stmt{}}
	if err := e.open(ctx, folder); err != nil {
		_ = e.close()
		return nil, fmt.Errorf("opening the database in %s: %w", folder, err)
	}
	return start(ctx, e)
}

func (e *sqliteEngine) open(ctx context.Context, folder string) error {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	connect := func(file string, connections int, pragmas ...string) *sql.DB {
		location := sqliteURL(filepath.Join(folder, file), url.Values{"_pragma": pragmas, "_txlock": {"immediate"}})
		pool, _ := sql.Open("sqlite", location) // fails only for an unknown driver
		pool.SetMaxOpenConns(connections)
		pool.SetMaxIdleConns(connections)
		return pool
	}
	// The system releases SQLite's own file lock when a process dies, on every platform.
	e.lock = connect("tidings.lock", 1, "busy_timeout(2000)", "locking_mode(EXCLUSIVE)", "journal_mode(OFF)")
	_, err = e.lock.ExecContext(ctx, "BEGIN EXCLUSIVE; COMMIT")
	if cause, ok := errors.AsType[*moderncsqlite.Error](err); ok && cause.Code() == sqlite3.SQLITE_BUSY {
		return errors.New("another Tidings is using it; several processes need PostgreSQL")
	}
	if err != nil {
		return err
	}
	// FULL, because a claim that a power cut undid would send its message twice.
	e.writers = connect("tidings.db", 1, "busy_timeout(10000)", "synchronous(FULL)", "secure_delete(ON)",
		"cache_size(-8192)", "temp_store(MEMORY)", "wal_autocheckpoint(32000)", "journal_size_limit(67108864)")
	// A commit writes whole pages for rows that are scattered over the indexes, so small pages halve its size.
	if _, err := e.writers.ExecContext(ctx, "PRAGMA page_size = 2048; PRAGMA journal_mode = WAL"); err != nil {
		return err
	}
	if err := migrate(ctx, e.writers, goose.DialectSQLite3, "sqlite"); err != nil {
		return err
	}
	e.readers = connect(
		"tidings.db",
		sqliteReaders,
		"busy_timeout(10000)",
		"query_only(ON)",
		"case_sensitive_like(ON)",
		"cache_size(-1024)",
	)
	e.checkpoints = startCheckpointer(connect("tidings.db", 1, "synchronous(FULL)", "cache_size(-64)"), &e.writing)
	e.writer, err = e.writers.Conn(ctx)
	return err
}

func sqliteURL(absolute string, options url.Values) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/"), RawQuery: options.Encode()}).String()
}

func (e *sqliteEngine) shared() bool { return false }

var sqliteRoom = strings.Repeat(" ", 200)

// room is about what a message grows by when it is sent. Its page would otherwise split, and stay a third empty.
func (e *sqliteEngine) room() string { return sqliteRoom }

// eachWanted relies on SQLite never reordering a CROSS JOIN.
func (e *sqliteEngine) eachWanted(table, condition string) string {
	return "WANTED CROSS JOIN " + table + " WHERE " + condition
}

const inEachSegment = `seq >> 12 IN (WITH RECURSIVE segments(n) AS
	(SELECT max(seq) >> 12 FROM messages UNION ALL SELECT n - 1 FROM segments WHERE n > 0) SELECT n FROM segments) AND`

var sqliteWords = strings.NewReplacer("WANTED", "json_each(?) AS wanted", "SEGMENTED", inEachSegment)

func (e *sqliteEngine) translate(query string) string { return sqliteWords.Replace(query) }

func (e *sqliteEngine) list(values []string) any { return jsonText(values) }

func (e *sqliteEngine) query(ctx context.Context, query string, args []any) (*sql.Rows, error) {
	// Only a list can be slow, and watching for cancellation costs two goroutines.
	if !strings.HasSuffix(query, "LIMIT ?") {
		ctx = context.WithoutCancel(ctx)
	}
	prepared, ok := e.reads.Load(query)
	if !ok {
		fresh, err := e.readers.PrepareContext(ctx, query) //nolint:sqlclosecheck // kept until the pool closes
		if err != nil {
			return nil, err
		}
		prepared, _ = e.reads.LoadOrStore(query, fresh)
	}
	return prepared.(*sql.Stmt).QueryContext(ctx, args...)
}

func (e *sqliteEngine) begin(ctx context.Context) (*sql.Tx, func(), error) {
	e.writing.Lock()
	// A transaction that its context ended would cost us the one writing connection.
	tx, err := e.writer.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		e.writing.Unlock()
	}
	return tx, e.endWriting, err
}

func (e *sqliteEngine) endWriting() {
	e.writing.Unlock()
	e.checkpoints.noteWrite()
}

func (e *sqliteEngine) execRows(_ context.Context, _ *sql.Tx, statements []*statement) error {
	return e.writer.Raw(func(raw any) error { return e.runAll(raw.(driver.Conn), statements) })
}

func (e *sqliteEngine) runAll(conn driver.Conn, statements []*statement) error {
	for _, s := range statements {
		if err := e.run(conn, s); err != nil {
			return refused{err}
		}
	}
	return nil
}

// commit speaks to the driver itself, which spares each row the checks and copies of database/sql.
func (e *sqliteEngine) commit(statements []*statement) error {
	e.writing.Lock()
	defer e.endWriting()
	return e.writer.Raw(func(raw any) error {
		conn := raw.(driver.Conn)
		if err := e.run(conn, &statement{query: "BEGIN IMMEDIATE"}); err != nil {
			return err
		}
		err := e.runAll(conn, statements)
		if err == nil {
			err = e.run(conn, &statement{query: "COMMIT"})
		}
		if err != nil {
			_ = e.run(conn, &statement{query: "ROLLBACK"}) // SQLite may have rolled back already
		}
		return err
	})
}

func (e *sqliteEngine) run(conn driver.Conn, s *statement) error {
	prepared, ok := e.writes[s.query]
	if !ok {
		var err error
		if prepared, err = conn.Prepare(s.query); err != nil {
			return err
		}
		e.writes[s.query] = prepared
	}
	e.args = e.args[:0]
	for i, arg := range s.args {
		if number, ok := arg.(int); ok {
			arg = int64(number)
		}
		e.args = append(e.args, driver.NamedValue{Ordinal: i + 1, Value: arg})
	}
	result, err := prepared.(driver.StmtExecContext).ExecContext(context.Background(), e.args)
	clear(e.args)
	if err == nil {
		s.seq, _ = result.LastInsertId() // the driver has it at hand
		s.affected, err = result.RowsAffected()
	}
	return err
}

func (e *sqliteEngine) faultOf(err error) error {
	if _, ofFile := errors.AsType[*fs.PathError](err); ofFile {
		if errors.Is(err, syscall.ENOSPC) {
			return ErrDiskFull
		}
		return ErrDisk
	}
	cause, ok := errors.AsType[*moderncsqlite.Error](err)
	if !ok {
		return nil
	}
	const primaryCode = 0xff
	switch cause.Code() & primaryCode {
	case sqlite3.SQLITE_FULL:
		return ErrDiskFull
	case sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY:
		return ErrDisk
	}
	return nil
}

// checkRoom writes a file and removes it. Unlike a count of free blocks, that meets quotas, and works on every system.
func (e *sqliteEngine) checkRoom() error {
	const room = 64 << 10
	file := filepath.Join(e.folder, "tidings.probe")
	defer os.Remove(file) // the next probe writes over one that stays
	return os.WriteFile(file, make([]byte, room), 0o600)
}

func (e *sqliteEngine) scrub(ctx context.Context) error {
	e.checkpoints.mu.Lock()
	defer e.checkpoints.mu.Unlock()
	e.writing.Lock()
	defer e.writing.Unlock()
	_, err := e.writer.ExecContext(context.WithoutCancel(ctx), "PRAGMA wal_checkpoint(TRUNCATE)")
	return err
}

func (e *sqliteEngine) rest() {
	e.readers.SetMaxIdleConns(0)
	e.readers.SetMaxIdleConns(sqliteReaders)
	e.writing.Lock()
	defer e.writing.Unlock()
	_, _ = e.writer.ExecContext(context.Background(), "PRAGMA shrink_memory") // it is only a courtesy
}

func (e *sqliteEngine) close() error {
	var errs []error
	if e.checkpoints != nil {
		errs = append(errs, e.checkpoints.close())
	}
	if e.writer != nil {
		for _, prepared := range e.writes {
			errs = append(errs, prepared.Close())
		}
		errs = append(errs, e.writer.Close())
	}
	for _, pool := range []*sql.DB{e.readers, e.writers, e.lock} {
		if pool != nil {
			errs = append(errs, pool.Close())
		}
	}
	return errors.Join(errs...)
}
