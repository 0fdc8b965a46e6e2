package sqldb

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/tidings/tidings/internal/directory"
	"github.com/tidings/tidings/internal/lib/page"
	"github.com/tidings/tidings/internal/notify"
	"github.com/tidings/tidings/internal/plan"
)

type notificationStore struct{ db *DB }

// Notifications returns the record store of notifications.
func (db *DB) Notifications() notify.Store { return notificationStore{db} }

var (
	notificationRow = rowInsert{
		table: "notifications",
		columns: `id, business_unit, type, source, cause, input_hash, sensitive, lane, created_at, send_at,
			phase, reason, detail, chunks, messages, named, request`,
		onConflict: `DO NOTHING`,
		key:        "id",
	}
	insertNotification = notificationRow.query()
	moveNotification   = rowUpdate{
		table: "notifications",
		set:   `phase = ?, reason = ?, detail = ?, chunks = ?, messages = ?, named = ?, request = NULL`,
		where: `id = ? AND phase = ?`,
	}.query()
)

const notificationColumns = `n.id, n.business_unit, n.type, n.source, n.cause, n.input_hash, n.sensitive, n.lane, n.created_at, n.send_at,
	n.phase, n.reason, n.detail, n.chunks, n.messages, n.named`

func namedText(refs []directory.Ref) string {
	if len(refs) == 0 {
		return ""
	}
	return jsonText(refs)
}

func scanNotification(rows *sql.Rows) (*notify.Notification, error) {
	var n notify.Notification
	var source, cause string
	err := rows.Scan(
		&n.ID,
		&n.BusinessUnit,
		&n.Type,
		&source,
		&cause,
		&n.InputHash,
		&n.Sensitive,
		&n.Lane,
		microsColumn{&n.CreatedAt},
		timeColumn{&n.SendAt},
		&n.Phase,
		&n.Reason,
		&n.Detail,
		&n.Chunks,
		&n.Messages,
		jsonColumn{&n.Named},
		jsonColumn{&n.Request},
	)
	n.Source, _ = plan.ParseSource(source)
	n.Cause, _ = plan.ParseSource(cause)
	return &n, err
}

func notificationValues(n *notify.Notification) []any {
	var request any
	if n.Request != nil {
		request = jsonText(n.Request)
	}
	return []any{
		n.ID,
		n.BusinessUnit,
		n.Type,
		n.Source.String(),
		n.Cause.String(),
		n.InputHash,
		n.Sensitive,
		int(n.Lane),
		n.CreatedAt.UnixMicro(),
		millis(n.SendAt),
		string(n.Phase),
		n.Reason,
		n.Detail,
		n.Chunks,
		n.Messages,
		namedText(n.Named),
		request,
	}
}

func (s notificationStore) Ensure(ctx context.Context, n *notify.Notification) (*notify.Notification, error) {
	standing, err := s.EnsureAll(ctx, []*notify.Notification{n})
	if err != nil {
		return nil, err
	}
	return standing[0], nil
}

func (s notificationStore) EnsureAll(ctx context.Context, all []*notify.Notification) ([]*notify.Notification, error) {
	statements := make([]*statement, len(all))
	for i, n := range all {
		statements[i] = s.db.row(insertNotification, notificationValues(n)...)
	}
	inserted, err := s.db.execEach(ctx, statements)
	if err != nil {
		return nil, err
	}
	var taken []string
	for i, n := range all {
		if !inserted[i] {
			taken = append(taken, n.ID)
		}
	}
	earlier, err := s.Get(ctx, taken)
	if err != nil {
		return nil, err
	}
	standing := slices.Clone(all)
	for i, n := range all {
		if !inserted[i] {
			standing[i] = earlier[n.ID]
		}
		if standing[i] == nil {
			return nil, fmt.Errorf("notification %s was deleted while it was being ensured", n.ID)
		}
	}
	return standing, nil
}

func (s notificationStore) Get(ctx context.Context, ids []string) (map[string]*notify.Notification, error) {
	found, err := selectWanted(ctx, s.db, scanNotification,
		`SELECT `+notificationColumns+`, n.request FROM `+
			s.db.eachWanted("notifications n", `n.id = wanted.value`), ids)
	return indexBy(found, func(n *notify.Notification) string { return n.ID }), err
}

func (s notificationStore) Move(ctx context.Context, moves []notify.Move) ([]bool, error) {
	statements := make([]*statement, len(moves))
	for i, m := range moves {
		statements[i] = s.db.row(
			moveNotification,
			string(
				m.To.Phase,
			),
			m.To.Reason,
			m.To.Detail,
			m.To.Chunks,
			m.To.Messages,
			namedText(m.To.Named),
			m.ID,
			string(m.From),
		)
	}
	return s.db.execEach(ctx, statements)
}

func (s notificationStore) Unplanned(
	ctx context.Context,
	from, until time.Time,
	limit int,
) ([]*notify.Notification, error) {
	return selectAll(ctx, s.db, scanNotification, `SELECT `+notificationColumns+`, '' FROM notifications n
		WHERE request IS NOT NULL AND created_at >= ? AND created_at < ? ORDER BY created_at LIMIT ?`, from.UnixMicro(), until.UnixMicro(), limit)
}

func (s notificationStore) Unsent(
	ctx context.Context,
	f notify.UnsentFilter,
	p page.Request,
) (page.Of[*notify.Notification], error) {
	conditions, args := equalTo("business_unit", f.BusinessUnit, "source", f.Source)
	position := func(n *notify.Notification) string { return fmt.Sprint(n.CreatedAt.UnixMicro(), " ", n.ID) }
	return selectByTime(
		ctx,
		s.db,
		p,
		scanNotification,
		position,
		`SELECT `+notificationColumns+`, '' FROM notifications n`,
		"created_at DESC",
		append(conditions, `reason <> ''`),
		args,
	)
}

func (s notificationStore) After(ctx context.Context, id string, limit int) ([]*notify.Notification, error) {
	return selectAll(
		ctx,
		s.db,
		scanNotification,
		`SELECT `+notificationColumns+`, '' FROM notifications n WHERE id > ? ORDER BY id LIMIT ?`,
		id,
		limit,
	)
}

func (s notificationStore) Delete(ctx context.Context, ids []string) error {
	return execFor(
		ctx,
		s.db,
		ids,
		func(id string) *statement { return s.db.statement(`DELETE FROM notifications WHERE id = ?`, id) },
	)
}

func (s notificationStore) Rewrite(ctx context.Context, n *notify.Notification) error {
	var request any
	if n.Request != nil {
		request = jsonText(n.Request)
	}
	return s.db.exec(
		ctx,
		s.db.statement(`UPDATE notifications SET source = ?, detail = ?, named = ?, request = ? WHERE id = ? AND phase = ?`,
			n.Source.String(), n.Detail, namedText(n.Named), request, n.ID, string(n.Phase)),
	)
}
