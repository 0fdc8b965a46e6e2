package sqldb

import (
	"context"
	"errors"

	"github.com/tidings/tidings/internal/notify"
)

type wholeStore struct{ db *DB }

// Wholes returns the store that takes notifications with all that belongs to them.
func (db *DB) Wholes() notify.WholeStore { return wholeStore{db} }

var (
	newNotification = notificationRow.strict()
	newBlob         = blobRow.strict()
	newItem         = itemRow.strict()
	newMessages     = messageInserts{usualMessageRow.strict(), messageRow.strict()}
)

func (s wholeStore) Insert(ctx context.Context, w notify.Whole) (bool, error) {
	messageRows := s.db.messageRows(newMessages, w.Messages)
	statements := make([]*statement, 0, 3*len(w.Notifications)+len(messageRows))
	for _, n := range w.Notifications {
		statements = append(statements, s.db.row(newNotification, notificationValues(n)...))
	}
	for _, chunk := range w.Chunks {
		statements = append(statements, s.db.row(newBlob, chunk.Name, chunk.Content))
	}
	for _, row := range w.Rows {
		statements = append(statements, s.db.row(newItem, itemValues(row)...))
	}

	err := s.db.execWithNotice(ctx, s.db.newestSegment(), append(statements, messageRows...))
	if _, isRefused := errors.AsType[refused](err); isRefused {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	for i, m := range w.Messages {
		m.ETag = etagOf(messageRows[i].seq, 1)
	}
	_ = s.db.giveNotice(ctx, w.Messages) // they may begin a segment, of which the next write gives notice too
	return true, nil
}
