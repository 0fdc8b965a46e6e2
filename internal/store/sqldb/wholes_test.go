package sqldb

import (
	"testing"

	"github.com/tidings/tidings/internal/blob"
	"github.com/tidings/tidings/internal/message"
	"github.com/tidings/tidings/internal/notify"
	"github.com/tidings/tidings/internal/work"
)

func wholeIsAtomic(t *testing.T, db *DB) {
	ctx := t.Context()
	insert := func(notification, chunk, messageID, row string) (*message.Message, bool) {
		m := &message.Message{ID: messageID + "-0-m", State: message.State{Status: message.Created}}
		inserted, err := db.Wholes().Insert(ctx, notify.Whole{
			Notifications: []*notify.Notification{{ID: notification}},
			Chunks:        []blob.Blob{{Name: chunk, Content: []byte("{}")}},
			Messages:      []*message.Message{m},
			Rows:          []work.Item{{Key: row}},
		})
		check(t, err)
		return m, inserted
	}
	first, inserted := insert("a", "a", "a", "a")
	written, err := db.Messages().Advance(ctx, []*message.Message{first})
	if !inserted || err != nil || !written[0] {
		t.Fatalf("inserted is %v, and a write under its ETag gave %v, %v", inserted, written, err)
	}
	for taken := range 4 {
		names := []string{"b", "b", "b", "b"}
		names[taken] = "a"
		if _, inserted := insert(names[0], names[1], names[2], names[3]); inserted {
			t.Errorf("%v was inserted", names)
		}
	}
	if _, inserted := insert("b", "b", "b", "b"); !inserted {
		t.Error("a whole that was refused left a part behind")
	}
}
