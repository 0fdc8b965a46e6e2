package sqldb

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/message"
	"github.com/tidings/tidings/internal/plan"
)

type messageStore struct{ db *DB }

// Messages returns the record store of messages.
func (db *DB) Messages() message.Store { return messageStore{db} }

const (
	fixedColumns = `business_unit, type, recipient, source, channel, template, locale, address, created_at, position, in_directory, sensitive`
	stateColumns = `status, reason, detail, provider, provider_message_id, possible_duplicate, updated_at, due_at, attempts, unknowns, deferrals, deferred_at`

	// json_each has columns named id and type too.
	selectMessages = `SELECT m.seq, m.id, m.version, business_unit, m.type, recipient, source, channel, template, locale, address,
		created_at, position, in_directory, sensitive, platform, ` + stateColumns + ` FROM `
)

var (
	messageRow = rowInsert{
		table:      "messages",
		columns:    `id, version, ` + fixedColumns + `, ` + stateColumns + `, exception, platform`,
		values:     `?, 1, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?`,
		onConflict: `DO NOTHING`,
		key:        "id",
		numbered:   true,
	}
	advanceMessage = rowUpdate{
		table: "messages",
		set:   `version = version + 1, (` + stateColumns + `, exception) = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		where: `seq = ? AND version = ?`,
	}.query()

	deleteMessage = rowDelete{table: "messages", where: `seq = ?`}.query()

	// A parameter costs more than a constant, and on the usual way most columns are empty.
	usualMessageRow = rowInsert{
		table:      "messages",
		columns:    `id, version, ` + fixedColumns + `, ` + stateColumns + `, exception`,
		values:     `?, 1, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ` + usualState,
		onConflict: `DO NOTHING`,
		key:        "id",
		numbered:   true,
	}
	advanceUsualMessage = rowUpdate{
		table: "messages",
		set:   `version = version + 1, (` + stateColumns + `, exception) = (` + usualState + `)`,
		where: `seq = ? AND version = ?`,
	}.query()
)

const usualState = `?, '', '', ?, ?, false, ?, ?, ?, 0, 0, 0, NULL`

func isUsual(s *message.State) bool {
	return !s.Status.IsException() && s.Reason == "" && s.Detail == "" && !s.PossibleDuplicate && s.Unknowns == 0 &&
		s.Deferrals == 0 &&
		s.DeferredAt.IsZero()
}

func appendState(args []any, s *message.State) []any {
	if isUsual(s) {
		return append(
			args,
			string(s.Status),
			s.Provider,
			s.ProviderMessageID,
			millis(s.UpdatedAt),
			millis(s.DueAt),
			attemptsText(s),
		)
	}
	return appendWholeState(args, s)
}

func appendWholeState(args []any, s *message.State) []any {
	var exception any
	if s.Status.IsException() {
		exception = string(s.Status)
	}
	return append(args, string(s.Status), s.Reason, s.Detail, s.Provider, s.ProviderMessageID, s.PossibleDuplicate,
		millis(s.UpdatedAt), millis(s.DueAt), attemptsText(s), s.Unknowns, s.Deferrals, millis(s.DeferredAt), exception)
}

func scanMessage(rows *sql.Rows) (*message.Message, error) {
	row, err := scanNumberedMessage(rows)
	return row.Message, err
}

// numberedMessage has the row's place in the order of insertion.
type numberedMessage struct {
	*message.Message
	seq int64
}

func scanNumberedMessage(rows *sql.Rows) (numberedMessage, error) {
	var m message.Message
	var seq, version int64
	var recipient, source string
	err := rows.Scan(
		&seq,
		&m.ID,
		&version,
		&m.BusinessUnit,
		&m.Type,
		&recipient,
		&source,
		(*string)(&m.Channel),
		&m.Template,
		&m.Locale,
		&m.Address,
		timeColumn{&m.CreatedAt},
		&m.Position,
		&m.InDirectory,
		&m.Sensitive,
		(*string)(&m.Platform),
		(*string)(&m.Status),
		&m.Reason,
		&m.Detail,
		&m.Provider,
		&m.ProviderMessageID,
		&m.PossibleDuplicate,
		timeColumn{
			&m.UpdatedAt,
		},
		timeColumn{&m.DueAt},
		attemptsColumn{&m.State},
		&m.Unknowns,
		&m.Deferrals,
		timeColumn{&m.DeferredAt},
	)
	m.ETag = etagOf(seq, version)
	m.Origin = message.OriginOf(m.ID)
	m.Recipient, _ = directory.ParseRef(recipient)
	m.Source, _ = plan.ParseSource(source)
	if source == "" {
		m.Source = plan.CampaignSource(m.Campaign)
	}
	return numberedMessage{&m, seq}, err
}

func sourceText(m *message.Message) string {
	if m.Source == plan.CampaignSource(m.Campaign) {
		return ""
	}
	return m.Source.String()
}

// messageInserts has a query for the usual message, and one for any.
type messageInserts struct{ usual, other *rowQuery }

var ensureMessages = messageInserts{usualMessageRow.query(), messageRow.query()}

func (db *DB) messageRows(inserts messageInserts, messages []*message.Message) []*statement {
	var room any = db.engine.room()
	statements := make([]*statement, len(messages))
	for i, m := range messages {
		args := append(
			make([]any, 0, 19),
			m.ID,
			m.BusinessUnit,
			m.Type,
			m.Recipient.String(),
			sourceText(m),
			string(m.Channel),
			m.Template,
			m.Locale,
			m.Address,
			millis(m.CreatedAt),
			m.Position,
			m.InDirectory,
			m.Sensitive,
		)
		if isUsual(&m.State) && m.Platform == "" {
			args = appendState(args, &m.State)
			if m.Status == message.Created && m.Attempts == nil && !m.Channel.IsInbox() {
				args[len(args)-1] = room
			}
			statements[i] = db.row(inserts.usual, args...)
		} else {
			statements[i] = db.row(inserts.other, append(appendWholeState(args, &m.State), string(m.Platform))...)
		}
	}
	return statements
}

func (s messageStore) Ensure(ctx context.Context, messages []*message.Message) ([]string, error) {
	if len(messages) == 0 {
		return nil, nil
	}
	statements := s.db.messageRows(ensureMessages, messages)
	if err := s.db.execWithNotice(ctx, s.db.newestSegment(), statements); err != nil {
		return nil, err
	}

	var present, conflicts []string
	for i, m := range messages {
		if statements[i].affected > 0 {
			m.ETag = etagOf(statements[i].seq, 1)
		} else {
			present = append(present, m.ID)
		}
	}
	stored, err := s.Get(ctx, present)
	if err != nil {
		return nil, err
	}
	for _, m := range messages {
		if earlier := stored[m.ID]; earlier != nil && earlier.Identity != m.Identity {
			conflicts = append(conflicts, m.ID)
		}
	}
	if err := s.db.giveNotice(ctx, messages); err != nil {
		return nil, err
	}
	// Those that were present too, as the call that made them may have failed before its notice.
	return conflicts, s.db.giveNotice(ctx, slices.Collect(maps.Values(stored)))
}

// An ETag also says where the row is, which spares each write a search of the ids.
func etagOf(seq, version int64) string {
	return strconv.FormatInt(seq, 36) + "." + strconv.FormatInt(version, 36)
}

func parseETag(etag string) (seq, version int64) {
	before, after, _ := strings.Cut(etag, ".")
	seq, _ = strconv.ParseInt(before, 36, 64) // what is no ETag matches no row
	version, _ = strconv.ParseInt(after, 36, 64)
	return seq, version
}

func (s messageStore) Advance(ctx context.Context, messages []*message.Message) ([]bool, error) {
	statements := make([]*statement, len(messages))
	for i, m := range messages {
		query := advanceMessage
		if isUsual(&m.State) {
			query = advanceUsualMessage
		}
		seq, version := parseETag(m.ETag)
		statements[i] = s.db.row(query, append(appendState(make([]any, 0, 8), &m.State), seq, version)...)
	}
	segments := segmentsOf(messages)
	if err := s.db.execWithNotice(ctx, segments, statements); err != nil {
		return nil, err
	}
	_ = s.db.notice(ctx, segments) // in case the commit outlasted the first

	written := make([]bool, len(messages))
	for i, m := range messages {
		written[i] = statements[i].affected > 0
		if written[i] {
			seq, version := parseETag(m.ETag)
			m.ETag = etagOf(seq, version+1)
		}
	}
	return written, nil
}

func (s messageStore) Get(ctx context.Context, ids []string) (map[string]*message.Message, error) {
	found, err := selectWanted(
		ctx,
		s.db,
		scanMessage,
		selectMessages+s.db.eachWanted("messages m", `m.id = wanted.value`),
		ids,
	)
	return indexBy(found, func(m *message.Message) string { return m.ID }), err
}

// The ids that begin with a prefix and a dash all sort before that prefix and a dot.
func (s messageStore) Pending(ctx context.Context, chunks []string) ([]*message.Message, error) {
	return selectWanted(
		ctx,
		s.db,
		scanMessage,
		selectMessages+s.db.eachWanted(
			"messages m",
			`m.id > wanted.value || '-' AND m.id < wanted.value || '.' AND status IN ('created', 'sending', 'retry_ready')`,
		),
		chunks,
	)
}

func (s messageStore) Count(ctx context.Context, id string) ([]message.Count, error) {
	return selectAll(ctx, s.db, func(rows *sql.Rows) (c message.Count, err error) {
		err = rows.Scan(&c.Channel, &c.Status, &c.Reason, &c.Messages)
		return c, err
	}, `SELECT channel, status, reason, count(*) FROM messages WHERE id > ? AND id < ? GROUP BY 1, 2, 3 ORDER BY 1, 2, 3`, id+"-", id+".")
}

func (s messageStore) Blank(ctx context.Context, messages []*message.Message) error {
	return execFor(ctx, s.db, messages, func(m *message.Message) *statement {
		return s.db.statement(
			`UPDATE messages SET address = ?, recipient = ?, source = ? WHERE id = ?`,
			m.Address,
			m.Recipient.String(),
			sourceText(m),
			m.ID,
		)
	})
}

// DeleteOf leaves the roll-ups to be counted again.
func (s messageStore) DeleteOf(ctx context.Context, ids []string) error {
	numbers, err := selectWanted(
		ctx,
		s.db,
		scanValue[int64],
		`SELECT m.seq FROM `+
			s.db.eachWanted("messages m", `m.id > wanted.value || '-' AND m.id < wanted.value || '.'`),
		ids,
	)
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(numbers, plan.ChunkSize) {
		segments := make([]segment, len(batch))
		for i, seq := range batch {
			segments[i].number = seq >> segmentBits
		}
		if err := s.db.notice(ctx, segments); err != nil {
			return err
		}
		err := execFor(ctx, s.db, batch, func(seq int64) *statement { return s.db.row(deleteMessage, seq) })
		if err != nil {
			return err
		}
	}
	return nil
}
