package sqldb

import (
	"context"
	"database/sql"
	"sync"
	"time"

	"github.com/tidings/tidings/internal/work"
)

// Left to itself, SQLite copies its log into the database within a commit, and every writer waits for tens of
// milliseconds. So another connection does that, and the writers wait only for the pages that came meanwhile.
const (
	checkpointPages = 16_000
	checkpointLook  = 25 * time.Millisecond
)

// checkpointer is that connection.
type checkpointer struct {
	pool *sql.DB
	// mu is held during a checkpoint, as a second one would give up. It is taken before the engine's writing.
	mu      sync.Mutex
	written chan struct{}
	stop    context.CancelFunc
	running sync.WaitGroup
}

func startCheckpointer(pool *sql.DB, writing sync.Locker) *checkpointer {
	ctx, stop := context.WithCancel(context.Background())
	c := &checkpointer{pool: pool, written: make(chan struct{}, 1), stop: stop}
	c.running.Go(func() {
		for work.Pause(ctx, checkpointLook) {
			select {
			case <-c.written:
				_ = c.checkpointIfDue(writing) // the log keeps the pages, and the writers meet whatever ails the disk
			case <-ctx.Done():
			}
		}
	})
	return c
}

func (c *checkpointer) noteWrite() {
	select {
	case c.written <- struct{}{}:
	default:
	}
}

func (c *checkpointer) checkpointIfDue(writing sync.Locker) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	logged, copied, err := c.checkpoint("NOOP")
	if err != nil || logged-copied < checkpointPages {
		return err
	}
	logged, copied, err = c.checkpoint("PASSIVE")
	if err != nil || copied < logged { // a reader still needs the log
		return err
	}
	// The log starts over only if a writer finds all of it copied.
	writing.Lock()
	defer writing.Unlock()
	_, _, err = c.checkpoint("PASSIVE")
	return err
}

// checkpoint returns the pages in the log, and how many of them the database has.
func (c *checkpointer) checkpoint(mode string) (logged, copied int, err error) {
	var isBlocked bool
	row := c.pool.QueryRowContext(context.Background(), "PRAGMA wal_checkpoint("+mode+")")
	err = row.Scan(&isBlocked, &logged, &copied)
	return logged, copied, err
}

func (c *checkpointer) close() error {
	c.stop()
	c.running.Wait()
	return c.pool.Close()
}
