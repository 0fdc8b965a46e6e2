package sqldb

import (
	"context"
	"database/sql"
	"slices"
	"strconv"

	"github.com/tidings/tidings/internal/content"
	"github.com/tidings/tidings/internal/delivery"
	"github.com/tidings/tidings/internal/directory"
)

type messageStore struct{ db *DB }

// Messages returns the record store of messages.
func (db *DB) Messages() delivery.Store { return messageStore{db} }

const (
	fixedColumns = `business_unit, type, recipient, source, channel, template, locale, address, created_at, position, in_directory, sensitive`
	stateColumns = `status, reason, detail, provider, provider_message_id, possible_duplicate, updated_at, due_at, attempts, unknowns, deferrals, deferred_at`

	// json_each has columns named id and type too.
	selectMessages = `SELECT m.seq, m.id, m.version, business_unit, m.type, recipient, source, channel, template, locale, address,
		created_at, position, in_directory, sensitive, ` + stateColumns + ` FROM `
)

var (
	insertMessage = &rowQuery{insertedKey: "id", text: `INSERT INTO messages (id, version, ` + fixedColumns + `, ` + stateColumns + `, exception)
		VALUES (?, 1, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`}
	advanceMessage = &rowQuery{text: `UPDATE messages SET version = version + 1, (` + stateColumns + `, exception) = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
		WHERE id = ? AND version = ?`}
)

// isException reports whether a status is rare enough to be worth an index.
func isException(s delivery.Status) bool {
	return slices.Contains([]delivery.Status{
		delivery.RetryReady, delivery.Bounced, delivery.Failed, delivery.Uncertain, delivery.Skipped, delivery.Cancelled,
	}, s)
}

func appendState(args []any, s *delivery.State) []any {
	var exception any
	if isException(s.Status) {
		exception = string(s.Status)
	}
	attempts := ""
	if len(s.Attempts) > 0 {
		attempts = jsonText(s.Attempts)
	}
	return append(args, string(s.Status), s.Reason, s.Detail, s.Provider, s.ProviderMessageID, s.PossibleDuplicate,
		millis(s.UpdatedAt), millis(s.DueAt), attempts, s.Unknowns, s.Deferrals, millis(s.DeferredAt), exception)
}

func scanMessage(rows *sql.Rows) (*delivery.Message, error) {
	row, err := scanNumberedMessage(rows)
	return row.Message, err
}

// numberedMessage has the row's place in the order of insertion.
type numberedMessage struct {
	*delivery.Message
	seq int64
}

func scanNumberedMessage(rows *sql.Rows) (numberedMessage, error) {
	var m delivery.Message
	var seq int64
	var recipient, source string
	err := rows.Scan(&seq, &m.ID, &m.ETag, &m.BusinessUnit, &m.Type, &recipient, &source, (*string)(&m.Channel), &m.Template, &m.Locale,
		&m.Address, timeColumn{&m.CreatedAt}, &m.Position, &m.InDirectory, &m.Sensitive,
		(*string)(&m.Status), &m.Reason, &m.Detail, &m.Provider, &m.ProviderMessageID, &m.PossibleDuplicate,
		timeColumn{&m.UpdatedAt}, timeColumn{&m.DueAt}, jsonColumn{&m.Attempts}, &m.Unknowns, &m.Deferrals, timeColumn{&m.DeferredAt})
	m.Origin = delivery.OriginOf(m.ID)
	m.Recipient, _ = directory.ParseRef(recipient)
	m.Source, _ = content.ParseSource(source)
	return numberedMessage{&m, seq}, err
}

func (s messageStore) Ensure(ctx context.Context, messages []*delivery.Message) ([]string, error) {
	statements := make([]*statement, len(messages))
	for i, m := range messages {
		args := append(make([]any, 0, 26), m.ID, m.BusinessUnit, m.Type, m.Recipient.String(), m.Source.String(), string(m.Channel),
			m.Template, m.Locale, m.Address, millis(m.CreatedAt), m.Position, m.InDirectory, m.Sensitive)
		statements[i] = s.db.row(insertMessage, appendState(args, &m.State)...)
	}
	inserted, err := s.db.execEach(ctx, statements)
	if err != nil {
		return nil, err
	}
	var present, conflicts []string
	for i, m := range messages {
		if inserted[i] {
			m.ETag = "1"
		} else {
			present = append(present, m.ID)
		}
	}
	stored, err := s.Get(ctx, present)
	for _, m := range messages {
		if earlier := stored[m.ID]; earlier != nil && earlier.Identity != m.Identity {
			conflicts = append(conflicts, m.ID)
		}
	}
	return conflicts, err
}

func versionOf(m *delivery.Message) int {
	version, _ := strconv.Atoi(m.ETag) // what is no ETag matches no row
	return version
}

func (s messageStore) Advance(ctx context.Context, messages []*delivery.Message) ([]bool, error) {
	statements := make([]*statement, len(messages))
	for i, m := range messages {
		statements[i] = s.db.row(advanceMessage, append(appendState(make([]any, 0, 15), &m.State), m.ID, versionOf(m))...)
	}
	written, err := s.db.execEach(ctx, statements)
	for i := range written {
		if written[i] {
			messages[i].ETag = strconv.Itoa(versionOf(messages[i]) + 1)
		}
	}
	return written, err
}

func (s messageStore) Get(ctx context.Context, ids []string) (map[string]*delivery.Message, error) {
	found, err := selectWanted(ctx, s.db, scanMessage, selectMessages+`WANTED CROSS JOIN messages m WHERE m.id = wanted.value`, ids)
	return indexBy(found, func(m *delivery.Message) string { return m.ID }), err
}

// The ids that begin with a prefix and a dash all sort before that prefix and a dot.
func (s messageStore) Pending(ctx context.Context, chunks []string) ([]*delivery.Message, error) {
	return selectWanted(ctx, s.db, scanMessage, selectMessages+`WANTED CROSS JOIN messages m
		WHERE m.id > wanted.value || '-' AND m.id < wanted.value || '.' AND status IN ('created', 'sending', 'retry_ready')`, chunks)
}

func (s messageStore) Count(ctx context.Context, id string) ([]delivery.Count, error) {
	return selectAll(ctx, s.db, func(rows *sql.Rows) (c delivery.Count, err error) {
		err = rows.Scan(&c.Channel, &c.Status, &c.Reason, &c.Messages)
		return c, err
	}, `SELECT channel, status, reason, count(*) FROM messages WHERE id > ? AND id < ? GROUP BY 1, 2, 3 ORDER BY 1, 2, 3`, id+"-", id+".")
}
