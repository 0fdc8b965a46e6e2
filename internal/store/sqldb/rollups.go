package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidings/tidings/internal/message"
	"github.com/tidings/tidings/internal/work"
)

// Messages are counted a segment at a time, from their rows. A writer leaves a notice that it may be writing to a segment
// until a moment from now, so a thousand writes cost one notice. Once a notice has run out, its segment is counted again.
const (
	segmentBits = 12
	noticeLife  = 3 * time.Second
	// noticeMargin is how much of a notice's life is left when it is renewed. It covers a commit, and clocks that differ.
	noticeMargin = 2 * time.Second
	// busyRecount is how often a segment is counted that is never left alone.
	busyRecount = 30 * time.Second
	// countedLive is how many of the segments with a notice a reader counts for itself.
	countedLive = 4
)

// notices is what this process has announced.
type notices struct {
	mu    sync.Mutex
	until map[int64]time.Time
	// newest is the highest segment of rows that it has written to.
	newest atomic.Int64
	given  chan struct{}
}

// segment is messages that are counted together: a stretch of rows, or where they are kept elsewhere, a chunk.
type segment struct {
	number int64
	chunk  string
}

func segmentsOf(messages []*message.Message) []segment {
	segments := make([]segment, 0, 2)
	for _, m := range messages {
		seq, _ := parseETag(m.ETag)
		if seq > 0 && (len(segments) == 0 || segments[len(segments)-1].number != seq>>segmentBits) {
			segments = append(segments, segment{number: seq >> segmentBits})
		}
	}
	return segments
}

// newestSegment is where new rows are likely to go.
func (db *DB) newestSegment() []segment { return []segment{{number: db.notices.newest.Load()}} }

// giveNotice sees that the segments of stored messages have one.
func (db *DB) giveNotice(ctx context.Context, messages []*message.Message) error {
	segments := segmentsOf(messages)
	if len(segments) > 0 && segments[0].number > db.notices.newest.Load() {
		db.notices.newest.Store(segments[0].number)
	}
	return db.notice(ctx, segments)
}

func (db *DB) notice(ctx context.Context, segments []segment) error {
	return db.execWithNotice(ctx, segments, nil)
}

// execWithNotice lets the notices that are due share the commit of a write.
func (db *DB) execWithNotice(ctx context.Context, segments []segment, statements []*statement) error {
	n := &db.notices
	due, until := n.renew(segments)
	if due == nil {
		return db.exec(ctx, statements...)
	}
	for _, s := range due {
		const insert = `INSERT INTO rollup_notices (segment, until, chunk) VALUES (?, ?, ?) ON CONFLICT DO NOTHING`
		statements = append(slices.Clip(statements), db.statement(insert, s.number, millis(until), s.chunk))
	}
	err := db.exec(ctx, statements...)
	if err != nil {
		n.mu.Lock()
		defer n.mu.Unlock()
		clear(n.until)
	}
	select {
	case n.given <- struct{}{}:
	default:
	}
	return err
}

// renew returns the segments that need a new notice, and counts it as given.
func (n *notices) renew(segments []segment) (due []segment, until time.Time) {
	now := time.Now()
	until = now.Add(noticeLife)
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, s := range segments {
		if n.until[s.number].Sub(now) < noticeMargin {
			maps.DeleteFunc(n.until, func(_ int64, end time.Time) bool { return end.Before(now) })
			n.until[s.number] = until
			due = append(due, s)
		}
	}
	return due, until
}

type rollupStore struct {
	db    *DB
	count func(context.Context, segment) ([]segmentRollup, error)
}

// Rollups returns the counts of the messages in the database.
func (db *DB) Rollups() message.RollupStore { return rollupStore{db, db.countRows} }

// segmentRollup also has what a search narrows by. Topic is the type or the campaign.
type segmentRollup struct {
	message.Rollup
	topic string
}

func (r segmentRollup) isOpen() bool { return r.Status.Pending() || r.Status == message.Uncertain }

func (db *DB) countRows(ctx context.Context, s segment) ([]segmentRollup, error) {
	span := message.RollupSpan.Milliseconds()
	return selectAll(
		ctx,
		db,
		func(rows *sql.Rows) (r segmentRollup, err error) {
			err = rows.Scan(timeColumn{&r.At}, &r.Channel, &r.Status, &r.Reason, &r.BusinessUnit, &r.topic,
				&r.Platform, &r.Messages)
			return r, err
		},
		`SELECT created_at - created_at % ?, channel, status,
			CASE WHEN status = ? AND provider = ? THEN ? ELSE reason END,
			business_unit, CASE type WHEN '' THEN substr(id, 1, 28) ELSE type END, platform, count(*)
		FROM messages WHERE seq >= ? AND seq < ? GROUP BY 1, 2, 3, 4, 5, 6, 7`,
		span,
		string(message.Sent),
		message.PreviewProvider,
		message.Previewed,
		s.number<<segmentBits,
		(s.number+1)<<segmentBits,
	)
}

func (s rollupStore) Rollups(ctx context.Context, unit string, since time.Time) ([]message.Rollup, error) {
	live, err := selectAll(ctx, s.db, func(rows *sql.Rows) (s segment, err error) {
		err = rows.Scan(&s.number, &s.chunk)
		return s, err
	}, `SELECT DISTINCT segment, chunk FROM rollup_notices ORDER BY segment DESC LIMIT ?`, countedLive)
	if err != nil {
		return nil, err
	}
	var all []message.Rollup
	conditions, args := equalTo("business_unit", unit)
	for _, segment := range live {
		counted, err := s.count(ctx, segment)
		if err != nil {
			return nil, err
		}
		for _, r := range counted {
			if (unit == "" || r.BusinessUnit == unit) && (r.isOpen() || !r.At.Before(since)) {
				all = append(all, r.Rollup)
			}
		}
		conditions = append(conditions, "segment <> ?")
		args = append(args, segment.number)
	}
	const owner = `CASE WHEN is_open THEN business_unit ELSE '' END` // or thousands of units would multiply the rows
	for _, period := range []string{"at >= ?", "at < ? AND is_open"} {
		stored, err := selectAll(ctx, s.db, func(rows *sql.Rows) (r message.Rollup, err error) {
			err = rows.Scan(timeColumn{&r.At}, &r.BusinessUnit, &r.Channel, &r.Status, &r.Reason, &r.Platform, &r.Messages)
			return r, err
		}, `SELECT at, `+owner+`, channel, status, reason, platform, CAST(sum(messages) AS BIGINT) FROM rollups`+
			where(append(conditions, period))+` GROUP BY 1, 2, 3, 4, 5, 6`,
			append(args, millis(since))...)
		if err != nil {
			return nil, err
		}
		all = append(all, stored...)
	}
	return all, nil
}

func (s rollupStore) RollUp(ctx context.Context, failed func(error)) {
	for ctx.Err() == nil {
		more, err := s.rollUpDue(ctx)
		if err != nil && ctx.Err() == nil {
			failed(err)
			work.Pause(ctx, busyRecount)
		} else if !more {
			s.awaitNotice(ctx)
		}
		work.Pause(ctx, time.Second)
	}
}

// awaitNotice hears only of this process's own, so where there may be others it does not wait for long.
func (s rollupStore) awaitNotice(ctx context.Context) {
	var lookAgain <-chan time.Time
	if s.db.engine.shared() {
		lookAgain = time.After(noticeLife)
	}
	select {
	case <-s.db.notices.given:
	case <-lookAgain:
	case <-ctx.Done():
	}
}

// rollUpDue reports whether it saw any notice.
func (s rollupStore) rollUpDue(ctx context.Context) (bool, error) {
	type noticed struct {
		segment
		first, last time.Time
	}
	all, err := selectAll(ctx, s.db, func(rows *sql.Rows) (n noticed, err error) {
		err = rows.Scan(&n.number, &n.chunk, timeColumn{&n.first}, timeColumn{&n.last})
		return n, err
	}, `SELECT segment, chunk, min(until), max(until) FROM rollup_notices GROUP BY segment, chunk`)
	if err != nil {
		return false, err
	}
	for _, n := range all {
		started := time.Now()
		if !n.last.Before(started) && started.Sub(n.first) <= busyRecount {
			continue
		}
		if err := ctx.Err(); err != nil {
			return true, err
		}
		err := s.recount(ctx, n.segment)
		work.Pause(ctx, time.Since(started))
		if err != nil {
			return true, err
		}
	}
	return len(all) > 0, nil
}

var insertRollup = rowInsert{
	table:   "rollups",
	columns: `segment, business_unit, at, topic, channel, status, reason, is_open, messages, platform`,
}.query()

func (s rollupStore) recount(ctx context.Context, segment segment) error {
	started := time.Now()
	counted, err := s.count(ctx, segment)
	if err != nil {
		return err
	}
	rows := make([]*statement, len(counted))
	for i, r := range counted {
		rows[i] = s.db.row(
			insertRollup,
			segment.number,
			r.BusinessUnit,
			millis(r.At),
			r.topic,
			string(r.Channel),
			string(r.Status),
			r.Reason,
			r.isOpen(),
			r.Messages,
			string(r.Platform),
		)
	}
	return s.db.change(ctx, func(t *transaction) {
		// A process that counted later has taken these notices, and its count stands.
		t.unseen = true
		if t.exec(`DELETE FROM rollup_notices WHERE segment = ? AND until <= ?`, segment.number, millis(started)) {
			t.exec(`DELETE FROM rollups WHERE segment = ?`, segment.number)
			t.execRows(rows)
		}
	})
}

// segmentsWith returns those that may hold a match, the latest first.
func (s messageStore) segmentsWith(ctx context.Context, f message.Filter) ([]int64, error) {
	conditions, args := equalTo("business_unit", f.BusinessUnit, "topic", cmp.Or(f.Campaign, f.Type),
		"channel", string(f.Channel), "status", string(f.Status), "reason", f.Reason)
	if !f.From.IsZero() {
		conditions = append(conditions, "at > ?")
		args = append(args, millis(f.From.Add(-message.RollupSpan)))
	}
	if !f.To.IsZero() {
		conditions = append(conditions, "at < ?")
		args = append(args, millis(f.To))
	}
	segments, err := selectAll(
		ctx,
		s.db,
		scanValue[int64],
		`SELECT segment FROM rollup_notices UNION SELECT segment FROM rollups`+where(conditions),
		args...)
	slices.Sort(segments)
	slices.Reverse(segments)
	return segments, err
}
