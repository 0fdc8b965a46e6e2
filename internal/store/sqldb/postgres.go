package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"

	"github.com/tidings/tidings/internal/lib/ids"
)

const (
	postgresReaders = 10
	connectTimeout  = 5 * time.Second
	commitTimeout   = 30 * time.Second
)

// PostgreSQL's error codes.
const (
	codeReadOnly = "25006"
	codeDiskFull = "53100"
	codeIOError  = "58030"
)

// Every statement is meant to use an index. A plan made while a table was empty would go on
// scanning it as it fills, so the planner is not given that choice.
const sessionSettings = `SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;
	SET jit = off; SET statement_timeout = '60s'; SET idle_in_transaction_session_timeout = '10s';
	SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`

type postgresEngine struct {
	pool   *sql.DB
	writer *pgxpool.Pool // the committer's own, so that it never waits for a connection
}

// PostgresConfig reads a connection URL. Its error does not repeat the URL, which may hold a password.
func PostgresConfig(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, errors.New("database is not a URL such as postgres://user:password@host:5432/name")
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	// During a failover the name may lead to a standby. A pool would keep such a connection, and fail every write on it.
	if config.ConnConfig.ValidateConnect == nil {
		config.ConnConfig.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	}
	staysOpen := config.ConnConfig.OnPgError
	config.ConnConfig.OnPgError = func(conn *pgconn.PgConn, err *pgconn.PgError) bool {
		return err.Code != codeReadOnly && staysOpen(conn, err)
	}
	return config, nil
}

// OpenPostgres connects to a database and migrates it. Several processes may do so at once.
func OpenPostgres(ctx context.Context, url string) (*DB, error) {
	config, err := PostgresConfig(url)
	if err != nil {
		return nil, err
	}
	if err := migratePostgres(ctx, config.ConnConfig); err != nil {
		return nil, err
	}
	config.MaxConns = 1
	config.ConnConfig.RuntimeParams["application_name"] = processPrefix + ids.New()
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, sessionSettings)
		return err
	}
	e := &postgresEngine{}
	if e.writer, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return nil, err
	}
	e.pool = stdlib.OpenDB(*config.ConnConfig, stdlib.OptionAfterConnect(config.AfterConnect))
	e.pool.SetMaxOpenConns(postgresReaders)
	e.pool.SetMaxIdleConns(postgresReaders)
	return start(ctx, e)
}

// processPrefix begins the name that all the connections of one process have.
const processPrefix = "tidings "

// IsShared reports whether other processes can open the database too.
func (db *DB) IsShared() bool { return db.engine.shared() }

// OtherProcesses returns how many others have the database open.
func (db *DB) OtherProcesses(ctx context.Context) (int, error) {
	if !db.engine.shared() {
		return 0, nil
	}
	counts, err := selectAll(ctx, db, scanValue[int], `SELECT count(DISTINCT application_name) FROM pg_stat_activity
		WHERE datname = current_database() AND starts_with(application_name, ?) AND application_name <> current_setting('application_name')`, processPrefix)
	return cmp.Or(counts...), err
}

func migratePostgres(ctx context.Context, config *pgx.ConnConfig) error {
	pool := stdlib.OpenDB(*config)
	defer pool.Close()
	if err := pool.PingContext(ctx); err != nil {
		return fmt.Errorf("connecting to PostgreSQL: %w", err)
	}
	const retrySeconds, retries = 1, 600
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(retrySeconds, retries))
	if err != nil {
		return err
	}
	return migrate(ctx, pool, goose.DialectPostgres, "postgres", goose.WithSessionLocker(locker))
}

func (e *postgresEngine) shared() bool { return true }

// room is left by the table's fillfactor.
func (e *postgresEngine) room() string { return "" }

// eachWanted keeps the planner to one probe for each value, by OFFSET 0. Without fresh statistics, as just after an
// import, it would rather read a business unit's whole part of the table for each.
func (e *postgresEngine) eachWanted(table, condition string) string {
	alias := table[strings.LastIndexByte(table, ' ')+1:]
	return "WANTED CROSS JOIN LATERAL (SELECT * FROM " + table + " WHERE " + condition + " OFFSET 0) AS " + alias
}

var postgresWords = strings.NewReplacer("WANTED", "unnest("+unseen("?::text[]")+") AS wanted(value)", "SEGMENTED", "")

// unseen hides an array's length from the planner. It would find a plan for each short one cheaper than the plan that it
// has kept, and planning costs more than the rows.
func unseen(array string) string { return "(SELECT " + array + ")" }

func (e *postgresEngine) translate(query string) string {
	return nameParameters(postgresWords.Replace(query), "$")
}

// nameParameters writes each ? as a prefix and its place, which counts from 1.
func nameParameters(query, prefix string) string {
	parts := strings.Split(query, "?")
	for i := 1; i < len(parts); i++ {
		parts[i] = prefix + strconv.Itoa(i) + parts[i]
	}
	return strings.Join(parts, "")
}

func (e *postgresEngine) list(values []string) any { return values }

func (e *postgresEngine) query(ctx context.Context, query string, args []any) (*sql.Rows, error) {
	return e.pool.QueryContext(ctx, query, args...)
}

func (e *postgresEngine) begin(ctx context.Context) (*sql.Tx, func(), error) {
	tx, err := e.pool.BeginTx(ctx, nil)
	return tx, func() {}, err
}

func (e *postgresEngine) execRows(ctx context.Context, tx *sql.Tx, statements []*statement) error {
	for _, group := range merge(statements) {
		query, arrays := overArrays(group)
		if _, err := tx.ExecContext(ctx, query, arrays...); err != nil {
			return err
		}
	}
	return nil
}

// commit repeats a transaction that PostgreSQL rolled back to end a deadlock with another process.
func (e *postgresEngine) commit(statements []*statement) error {
	const deadlockDetected, attempts = "40P01", 3
	for attempt := 1; ; attempt++ {
		err := e.send(statements)
		if cause, ok := errors.AsType[*pgconn.PgError](err); !ok || cause.Code != deadlockDetected || attempt == attempts {
			return err
		}
	}
}

// send makes one round trip of all statements, which PostgreSQL runs as one transaction.
func (e *postgresEngine) send(statements []*statement) error {
	ctx, cancel := context.WithTimeout(context.Background(), commitTimeout)
	defer cancel()
	batch := &pgx.Batch{}
	for _, group := range merge(statements) {
		for _, s := range group {
			s.affected = 0
		}
		if group[0].row != nil {
			queueMerged(batch, group)
			continue
		}
		batch.Queue(group[0].query, group[0].args...).Exec(func(tag pgconn.CommandTag) error {
			group[0].affected = tag.RowsAffected()
			return nil
		})
	}
	err := e.writer.SendBatch(ctx, batch).Close()
	if errors.Is(e.faultOf(err), ErrReadOnly) {
		// The readers meet no error there, and would go on reading a server that is no longer the primary.
		e.pool.SetMaxIdleConns(0)
		e.pool.SetMaxIdleConns(postgresReaders)
		return err
	}
	if cause, ok := errors.AsType[*pgconn.PgError](err); ok && cause.SeverityUnlocalized == "ERROR" {
		return refused{err}
	}
	return err
}

func (e *postgresEngine) faultOf(err error) error {
	if errors.Is(err, pgconn.ErrReadOnlyConnection) || errors.Is(err, pgconn.ErrStandbyConnection) {
		return ErrReadOnly
	}
	if cause, ok := errors.AsType[*pgconn.PgError](err); ok {
		return map[string]error{codeReadOnly: ErrReadOnly, codeDiskFull: ErrDiskFull, codeIOError: ErrDisk}[cause.Code]
	}
	return nil
}

// checkRoom cannot see the server's disk.
func (e *postgresEngine) checkRoom() error { return nil }

// scrub leaves it to the server's own vacuum.
func (e *postgresEngine) scrub(context.Context) error { return nil }

func (e *postgresEngine) rest() {}

func (e *postgresEngine) close() error {
	e.writer.Close()
	return e.pool.Close()
}
